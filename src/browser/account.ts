import { onAction } from './common/actions.ts';
import { createFirstPasskey, signAt } from './common/passkey.ts';

onAction('create-passkey', createFirstPasskey);
onAction('remove-passkey', (button) => signAt(`/account/passkeys/${button.dataset.id}/remove`));
onAction('accept-link', () => signAt('/account/link'));
onAction('unblock-client', (button) => signAt('/account/clients/unblock', { client: button.dataset.id }));

// Creating it takes a second press, because browsers want a gesture for each prompt.
onAction('allow-passkey', async () => {
  await signAt('/account/passkeys/another');
  return { next: '/account/passkeys/new' };
});

onAction('allow-device', async ({ form }) =>
  form?.reportValidity()
    ? signAt('/account/passkeys/device', Object.fromEntries(new FormData(form)))
    : undefined,
);
