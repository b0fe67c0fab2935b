import { afterAll, expect, test } from 'vitest';
import type { JobQueue } from '../../src/jobs/queue.ts';
import { startWorkers } from '../../src/jobs/workers.ts';
import { countUndelivered } from '../../src/webhooks/undelivered.ts';
import { newWebhookSecret, startReceiver } from '../deployment/receiver.ts';
import { button, checkPage, leaveBy, press } from '../support/browser.ts';
import { newPayee, newUser } from '../support/requests.ts';
import { openDesk } from './desk.ts';

const receiver = await startReceiver();
afterAll(receiver.close);
const webhook = { url: `${receiver.url}?key=hush`, secrets: [newWebhookSecret()] };
const { core, sandbox, seat } = await openDesk((settings) => ({ ...settings, webhook }));
await startWorkers((core.jobs as JobQueue).boss, core);

test('an operator sees why the ledger hears nothing, and has it catch up', async () => {
  const { agent, person } = await newUser(sandbox);
  receiver.nextAnswers.push((response) => response.writeHead(410).end());
  const ids: string[] = [];
  for (const name of ['Acme Supplies GmbH', '<b>Bold</b> & Co']) {
    const { id, url } = await agent.transfer({ payee: newPayee(name) });
    await person.complete(url);
    ids.push(id);
    await expect.poll(() => countUndelivered(core.db)).toBe(ids.length);
  }

  const viewer = await seat('operator-viewer');
  await viewer.go('/console/webhooks');
  expect([await viewer.text(), await viewer.controls()]).toEqual([expect.stringContaining(ids[0]!), 0]);

  const operator = await seat('operator');
  const { page } = operator;
  await operator.go('/console');
  expect(await operator.text()).toContain('Your ledger lacks 2 webhooks');
  await checkPage(page, 'webhooks-overview');
  await leaveBy(page.getByRole('link', { name: 'See why' }));
  expect(await operator.text()).toMatch(/410 Gone.*Not delivered: 2 messages.*<b>Bold<\/b> & Co/s);
  expect(await page.content()).not.toContain('hush');
  await checkPage(page, 'webhooks-gone');

  await operator.act('Send again');
  await Promise.all([receiver.received(ids[0]!, 2), receiver.received(ids[1]!)]);
  await expect.poll(() => countUndelivered(core.db)).toBe(0);
  await page.reload();
  expect(await operator.text()).toContain('No delivery is failing.');

  expect(await operator.refused('Send period', { 'First day': 'yesterday' })).toContain('is not a date');
  await operator.fillIn('Send period', { 'First day': ' 1 Jan 2020' });
  await button(page, 'Send period').click();
  await page.getByText('This sends 2 messages').waitFor();
  await checkPage(page, 'webhooks-period');
  await page.getByLabel('Go ahead anyway').check();
  await press(page, 'Send period');
  await Promise.all([receiver.received(ids[0]!, 3), receiver.received(ids[1]!, 2)]);

  await operator.go('/console/activity');
  expect(await operator.text()).toMatch(/webhooks from 1 Jan 2020.*undelivered webhooks sent again/s);

  core.webhook = undefined;
  await operator.go('/console/webhooks');
  expect([await operator.text(), await operator.controls()]).toEqual([expect.stringContaining('are off'), 0]);
  await checkPage(page, 'webhooks-off');
});
