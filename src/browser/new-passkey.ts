import { onAction } from './common/actions.ts';
import { reloadOnChange } from './common/follow.ts';
import { register, type Onward, type RegistrationPrompt } from './common/passkey.ts';
import { canConfirmPayments } from './common/secure-payment.ts';

const { next = '', shows, prompt = '' } = document.querySelector<HTMLElement>('[data-shows]')?.dataset ?? {};

function create({ form }: HTMLButtonElement, forPayments: boolean): Promise<Onward> {
  const label = form?.querySelector('input')?.value;
  return register(JSON.parse(prompt) as RegistrationPrompt, { next, label, forPayments });
}

onAction('register-passkey', (button) => create(button, false));
onAction('register-for-payments', (button) => create(button, true));
reloadOnChange('/account/passkeys/new/status', shows, { isUrgent: shows === 'code' });
if (await canConfirmPayments()) document.querySelector('#payment-dialog')?.removeAttribute('hidden');
