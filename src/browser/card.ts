import { onAction } from './common/actions.ts';
import type { Mount } from './common/card-form.ts';
import type { Onward } from './common/passkey.ts';
import { post, Refused } from './common/post.ts';

const element = document.querySelector<HTMLElement>('[data-card-form]')!;
const form = JSON.parse(element.dataset.cardForm!) as Record<'module' | 'state' | 'action', string> & {
  settings: unknown;
};

try {
  const { mount } = (await import(form.module)) as { mount: Mount<unknown> };
  const collect = await mount(element, form.settings);
  onAction('send-card', async () => {
    const fields = await collect().catch(({ message }: Error) => {
      throw new Refused({ code: 'card_form', message, remedy: 'Nothing was charged.' });
    });
    return post<Onward>(form.action, { ...fields, state: form.state });
  });
} catch (error) {
  // Only the browser learns of a wrong publishable key, for instance, so the page has to say it.
  const cause = error instanceof Error ? error.message : String(error);
  element.hidden = true;
  document.querySelector<HTMLElement>('[data-action=send-card]')!.hidden = true;
  document
    .querySelector('[data-actions] [role=alert]')
    ?.replaceChildren(
      'The card form could not be loaded, and nothing was charged. Check your connection and any content blocker, then reload this page. ',
      `If it happens again, give your administrator this message: ${cause}`,
    );
}
