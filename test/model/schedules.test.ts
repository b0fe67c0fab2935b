import { expect, onTestFinished, test } from 'vitest';
import { explore, type Reached } from './explore.ts';
import type { Move } from './moves.ts';
import { play } from './play.ts';
import { openStage } from './stage.ts';

/** Fixed, so that a red build is the change's doing. `npm run schedules` tries new ones. */
const SEEDS = Array.from({ length: 220 }, (_, index) => index + 1);

/** A set that stopped reaching these would pass without showing anything. */
const MUST_REACH = [
  'ended: paid',
  'ended: card_linked',
  'ended: cancelled_by_agent',
  'ended: timed_out',
  'ended: returned_in_other_browser',
  'ended: return_interrupted',
  'ended: payment_not_taken',
  'ended: flagged for an operator',
  'ended: rejected_by_approver',
  'ended: frozen',
  'ended: identity_link_changed',
  'card charged',
  'paid after approval',
  'paid in a second currency',
  'paid through a link',
  'paid after an unfreeze',
  'paid a further instalment',
  'paid a repeat',
  'paid a repeat under its invoice number',
  'paid again after a return',
  'came back: return',
  'came back: part return',
  'came back: refund',
  'came back: reversed_return',
  'came back by operator',
  'came back by provider',
  'freeze_all',
  'freeze_person',
  'freeze_client',
  'link_revoked',
  'resends_stopped',
  'resent',
  'late request',
  'queued behind a lock',
  'repeat answered with its record',
  'refused: already_requested',
  'refused: frozen',
  'refused: over_budget',
  'refused: own_business',
  'refused: wrong_account',
  'crash before commit',
  'crash after commit',
  'crash after redeem',
  'crash before pay',
  'crash after pay',
  'account paid at once',
  'account paid on a later day',
  'account paid after its day',
  'account paid after approval',
  'account paid after a hold',
  'account paid after a resend',
  'account paid to an unlisted payee',
  'account paid with a new passkey',
  'held: overdue',
  'held: over_limit',
  'held: account_changed',
  'ended: held for an operator',
  'scheduled, then cancelled_by_agent',
  'scheduled, then cancelled_by_operator',
  'scheduled, then payer_removed',
  'scheduled, then account_recovered',
  'scheduled, then passkey_removed',
  'scheduled, then frozen',
  'two releases at once',
  'refused: unknown_account',
  'refused: invalid_date',
  'line paid',
  'line paid after approval',
  'line refused: already_requested',
  'line refused: over_budget',
  'repeat answered with its run',
  'run ended: all_lines_ended',
  'run ended: dropped_by_person',
  'run ended: frozen',
  'run ended: timed_out',
  'run partly paid, and a line cancelled_by_agent',
  'run partly paid, and a line dropped_by_person',
  'run partly paid, and a line frozen',
  'run partly paid, and a line rejected_by_approver',
  'relay paid a transfer',
  'relay paid a line',
  'relay paid after approval',
  'relay paid after a resend',
  'relay told of a return',
  'kept from a file: frozen',
  'kept from a file: payer_removed',
  'in a file, then paid',
  'in a file, then payee_account_invalid',
  'in a file, then file_voided',
  'paid by a batch booking',
  'returned by statement',
  'file uploaded twice',
  'booked after its file was voided',
  'invoice paid twice, and marked',
  'refused: file_booked',
];

test('money moves once for each invoice, as signed and approved, and within budget, on every schedule', async () => {
  const stage = await openStage(process.env.TEST_POSTGRES_URL!);
  onTestFinished(() => stage.close());
  const reached: Reached = {};
  for (const seed of SEEDS) await explore(stage, seed, reached);
  expect(MUST_REACH.filter((what) => !reached[what])).toEqual([]);
}, 600_000);

async function reachedBy(moves: object[]) {
  const stage = await openStage(process.env.TEST_POSTGRES_URL!);
  onTestFinished(() => stage.close());
  const reached: string[] = [];
  await play(stage, { provider: 'relay', moves: moves as Move[] }, (what) => reached.push(what));
  return reached;
}

const toAcme = { user: 'ann', client: 'assistant', payee: 'acme', weather: {} };

test('a look-up at the relay that outlasts its deadline is made again, and the return is recorded', async () => {
  const stop = { at: 'before adjustments', skip: 0, fate: 'wait' };
  const reached = await reachedBy([
    { kind: 'pay from account', ...toAcme, amount: 10, upTo: 'end' },
    { kind: 'money back', pick: 0, way: 'return', via: 'provider', stop },
    { kind: 'pass time', seconds: 60 },
  ]);
  expect(reached).toContain('relay told of a return');
});

test('a payment from an account that has left the policy still counts towards the approval threshold', async () => {
  const reached = await reachedBy([
    { kind: 'pay from account', ...toAcme, amount: 10, upTo: 'end' },
    { kind: 'change account', to: 'closed' },
    { kind: 'request and pay', ...toAcme, amount: 50, currency: 'EUR' },
  ]);
  expect(reached).toContain('paid after approval');
});

test('a card is not linked on the word of a passkey whose removal crashed halfway', async () => {
  const reached = await reachedBy([
    { kind: 'link card', user: 'ann', weather: {}, stop: { at: 'before redeem', skip: 0, fate: 'wait' } },
    { kind: 'replace passkey', user: 'ann', stop: { at: 'after commit', skip: 0, fate: 'crash' } },
  ]);
  expect(reached).toContain('ended: passkey_removed');
});

test('of two approvals of one run at the same moment, the second is told that it has moved on', async () => {
  const run = { line: 0, rejections: [], weather: {} };
  const reached = await reachedBy([
    {
      kind: 'request run',
      ...run,
      user: 'ann',
      client: 'assistant',
      lines: [{ amount: 1, payee: 'unlisted' }],
      steps: ['sign', 'approve'],
      stop: { at: 'before commit', skip: 2, fate: 'wait' },
    },
    { kind: 'go on with run', ...run, pick: 0, steps: ['approve'] },
  ]);
  expect(reached).toEqual(expect.arrayContaining(['queued behind a lock', 'refused: state_changed']));
});
