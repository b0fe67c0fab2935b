import { browserSupportsWebAuthn } from '@simplewebauthn/browser';
import { keepDraft } from './drafts.ts';
import { NoAssertion, type Onward } from './passkey.ts';
import { Refused } from './post.ts';

let busy = false;

export function isBusy(): boolean {
  return busy;
}

/** Wires the buttons with `data-action=name`. An action gives where to go next, or nothing to stay. */
export function onAction(
  name: string,
  action: (button: HTMLButtonElement) => Promise<Onward | undefined>,
): void {
  for (const button of document.querySelectorAll<HTMLButtonElement>(`button[data-action="${name}"]`)) {
    button.addEventListener('click', (event) => {
      // Enter in a field presses its form's button, and must not also send the form.
      event.preventDefault();
      void run(button, action);
    });
    button.disabled = false;
  }
}

async function run(
  button: HTMLButtonElement,
  action: (button: HTMLButtonElement) => Promise<Onward | undefined>,
): Promise<void> {
  if (busy) return;
  const area = button.closest('[data-actions]') ?? document.body;
  const problem = area.querySelector('[role=alert]');
  // The buttons beside it too: a Decline that still looked live would promise what it can no longer do.
  const setBusy = (value: boolean): void => {
    busy = value;
    for (const one of area.querySelectorAll('button')) one.ariaDisabled = String(value);
  };
  setBusy(true);
  problem?.replaceChildren();
  try {
    const onward = await action(button);
    if (onward) location.assign(onward.next);
    else setBusy(false);
  } catch (error) {
    if (error instanceof Refused && error.next) {
      if (button.form) keepDraft(button.form);
      return location.reload();
    }
    problem?.replaceChildren(inWords(error));
    if (error instanceof NoAssertion) offerOtherWays(problem);
    setBusy(false);
  }
}

function inWords(error: unknown): string {
  if (error instanceof Refused) return error.message;
  if (!browserSupportsWebAuthn())
    return 'This browser has no passkeys. Open the link in another browser, or on your phone.';
  if (error instanceof NoAssertion)
    return 'The passkey prompt was closed, or this device has no passkey that can sign this. Nothing was confirmed.';
  const name = error instanceof Error ? error.name : '';
  if (name === 'InvalidStateError')
    return 'This device already holds one of your passkeys. Use another device or a security key.';
  if (name === 'TypeError' || name === 'SyntaxError') {
    return 'The server did not answer. Reload this page to see where things stand before you try again.';
  }
  return 'The passkey prompt was closed, so no passkey was made. You can try again.';
}

/** A browser does not tell a closed prompt from a missing passkey, so both get the layout's advice. */
function offerOtherWays(problem: Element | null): void {
  const advice = document.querySelector<HTMLTemplateElement>('#other-ways');
  if (advice) problem?.append(advice.content.cloneNode(true));
}

addEventListener('submit', (event) => busy && event.preventDefault());

// Back from the provider may restore this page as it was left.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());
