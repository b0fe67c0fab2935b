import { expect, test } from 'vitest';
import { button, checkPage, heading, leaveBy, press, shows } from '../support/browser.ts';
import { agentFor, IBAN, newUser } from '../support/requests.ts';
import { newAccount } from '../support/sandbox.ts';
import { openDesk } from './desk.ts';

const { sandbox, seat, awaitingApproval, stored, payments, events } = await openDesk();

/** What the page's script would post, sent from a page that offers no such button. */
function tryToApprove({ page }: Awaited<ReturnType<typeof seat>>, id: string) {
  const body = JSON.stringify({ action: { type: 'approve', authorization_id: id } });
  return page.evaluate(`fetch('/console/actions/challenge', {
    method: 'POST',
    headers: {
      accept: 'application/json',
      'content-type': 'application/json',
      'csrf-token': document.querySelector('meta[name=csrf-token]').content,
    },
    body: ${JSON.stringify(body)},
  }).then(async (response) => [response.status, (await response.json()).code])`);
}

test('a large payment goes from request, through approval, to payment', async () => {
  const [alice, approver] = [await seat('alice'), await seat('operator')];
  const agent = await agentFor(sandbox, alice.account);
  const payee = { name: 'Example Hosting Ltd', iban: IBAN };
  const { id, url } = await agent.transfer({ amount: '4800', payee, reference: 'Servers, first quarter' });
  await alice.page.goto(url);
  const warning = await alice.page.locator('.notice.warning').innerText();
  await press(alice.page, 'Confirm with passkey');
  expect(await heading(alice.page)).toBe('Waiting for approval');

  await approver.go('/console');
  await leaveBy(approver.page.locator('#approvals').getByRole('link', { name: /4\s800.00 EUR/ }));
  expect(await approver.page.locator('.notice.warning').innerText()).toBe(warning);
  expect(await approver.page.locator('main button').allInnerTexts()).toEqual(['Approve', 'Reject']);
  await checkPage(approver.page, 'record-awaiting');
  await press(approver.page, 'Approve');
  expect(await approver.text()).toContain('Approved, and waiting for the person');
  expect(await payments(id)).toEqual([]);

  await shows(alice.page, 'Confirm this payment');
  await press(alice.page, 'Confirm with passkey');
  await alice.approveAtBank();
  expect(await heading(alice.page)).toBe('Payment sent');
  expect(await payments(id)).toMatchObject([{ amount: '4800.00', currency: 'EUR' }]);

  await approver.goToRecord(id);
  const text = await approver.text();
  expect(text).toContain((await stored(id)).statement!.providerReference);
  expect(text).toMatch(
    new RegExp(`Signed by\\s+${alice.account}.* key_\\w+\\s+Approved by\\s+${approver.account}`),
  );
  expect(text).toMatch(
    /Requested.*Signed the terms.*Approved the same.*Signed the terms.*settled the payment/s,
  );
  const { signature } = (await events('approved')).at(-1)!.data.confirmation as { signature: string };
  expect(await approver.page.content()).not.toContain(signature);
});

test('a rejection needs a reason, which the person reads', async () => {
  const [user, approver] = [await newUser(sandbox), await seat('operator')];
  const { id, url } = await awaitingApproval(user);
  await approver.goToRecord(id);
  expect(await approver.refused('Reject', { Note: '' })).toContain('needs a reason');
  await approver.act('Reject', { Note: 'No order <b>number</b>' });
  expect(await approver.text()).toContain('No order <b>number</b>');
  expect((await user.person.open(url)).text).toContain('No order &lt;b&gt;number');
});

test('nobody approves their own request, even through a linked identity', async () => {
  const [self, first, second] = [await seat('operator'), await seat('operator'), await seat('operator')];
  const subject = newAccount('agent-side');
  await first.go(`/console/people/${self.id}`);
  expect(await first.page.getByLabel('Issuer of').inputValue()).toBe(sandbox.identityUrl);
  await first.act('Propose link', { Subject: subject });
  await second.go('/console');
  expect(await second.text()).toContain(`agents that sign in as ${subject} at ${sandbox.identityUrl}`);
  await second.act('Second');
  await self.go('/account');
  await press(self.page, 'Accept with passkey');

  for (const [account, why] of [
    [self.account, 'This is your own, so'],
    [subject, 'This is your own, through an identity link'],
  ] as const) {
    const { id, url } = await (await agentFor(sandbox, account)).transfer({ amount: '1500' });
    await self.page.goto(url);
    await press(self.page, 'Confirm with passkey');
    await self.goToRecord(id);
    expect(await self.text()).toContain(why);
    expect(await self.controls()).toBe(0);
    expect(await tryToApprove(self, id)).toEqual([403, 'own_business']);
    expect((await stored(id)).status).toBe('awaiting_approval');
  }

  await first.go(`/console/people/${self.id}`);
  expect(await first.text()).toContain(`confirms for ${subject}`);
  await first.act('Revoke link');
  expect(await first.text()).toContain('Identity link revoked');
});

test('a viewer sees everything and can do nothing, and a non-operator sees nothing', async () => {
  const [viewer, outsider] = [await seat('operator-viewer'), await seat('mallory')];
  const { id } = await awaitingApproval(await newUser(sandbox));
  const { principalId } = await stored(id);

  for (const path of ['', `/authorizations/${id}`, `/people/${principalId}`, '/freezes']) {
    await viewer.go(`/console${path}`);
    expect(await viewer.text()).toContain('You are a viewer');
    expect(await viewer.controls()).toBe(0);
    expect((await outsider.go(`/console${path}`))!.status()).toBe(403);
    expect(await heading(outsider.page)).toBe('The console is for the finance team');
  }
  await checkPage(outsider.page, 'not-an-operator');
  expect(await tryToApprove(viewer, id)).toEqual([403, 'not_an_approver']);
  expect(await tryToApprove(outsider, id)).toEqual([403, 'not_an_operator']);
});

test('of two approvers who decide at once, one wins and the other is told', async () => {
  const [one, other] = [await seat('operator'), await seat('operator')];
  const { id } = await awaitingApproval(await newUser(sandbox));
  // Both have signed before either assertion reaches the server.
  const { promise: bothSigned, resolve } = Promise.withResolvers<void>();
  let signed = 0;
  const answers = await Promise.all(
    (
      [
        [one, 'Approve'],
        [other, 'Reject'],
      ] as const
    ).map(async ([{ page, goToRecord }, name]) => {
      await goToRecord(id);
      await page.route('**/actions/sign', async (route) => {
        if (++signed === 2) resolve();
        await bothSigned;
        await route.continue();
      });
      await page.getByLabel('Note').fill('Mine');
      await button(page, name).click();
      return page.locator('[role=status], [role=alert]:not(:empty)').innerText();
    }),
  );

  const isApproved = (await stored(id)).status === 'pending';
  const told = expect.stringContaining('no longer in a state for this');
  expect(answers).toEqual(
    isApproved ? [expect.stringMatching(/^Approved/), told] : [told, expect.stringMatching(/^Rejected/)],
  );
  expect((await events('operator_action')).filter((event) => event.authorizationId === id)).toHaveLength(1);
});
