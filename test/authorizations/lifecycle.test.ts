import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { advance, begin, isExpired, type State, type Event } from '../../src/authorizations/lifecycle.ts';
import { isFinal } from '../../src/authorizations/status.ts';

const at = (minute: number) => new Date(Date.UTC(2027, 0, 1, 0, minute));

const STEPS = {
  sign: () => ({ type: 'signed', validUntil: at(15) }),
  approve: () => ({ type: 'approved', validUntil: at(90) }),
  reject: () => ({ type: 'stopped', reason: 'rejected_by_approver' }),
  fail: () => ({ type: 'assertion_failed' }),
  send: ({ stage }) => ({ type: 'sent_to_provider', fromStage: stage }),
  return: ({ stage }) => ({ type: 'returned', fromStage: stage }),
  staleReturn: ({ stage }) => ({ type: 'returned', fromStage: stage - 1 }),
  onward: ({ stage }) => ({ type: 'sent_onward', fromStage: stage, validUntil: at(12) }),
  commit: ({ stage }) => ({ type: 'committed', fromStage: stage }),
  cancel: () => ({ type: 'stopped', reason: 'cancelled_by_agent' }),
  clientDecline: () => ({ type: 'stopped', reason: 'declined_in_client' }),
  expire: () => ({ type: 'expired' }),
  accept: () => ({ type: 'accepted' }),
  resend: () => ({ type: 'resent' }),
  stopResends: () => ({ type: 'resends_stopped' }),
  flag: () => ({ type: 'flagged' }),
  notTaken: () => ({ type: 'not_taken' }),
  paid: () => ({ type: 'concluded', reason: 'paid' }),
} satisfies Record<string, (progress: State) => Event>;
type Name = keyof typeof STEPS;

/** Takes the steps at minute 5, the last one at `lastMinute`. Gives the status, or the error. */
function run(path: string, lastMinute = 5, needsApproval = false) {
  const names = path.split(' ') as Name[];
  let progress = begin(at(10), needsApproval);
  for (const [index, name] of names.entries()) {
    const change = advance(progress, STEPS[name](progress), at(index === names.length - 1 ? lastMinute : 5));
    if (typeof change === 'string') return `${name}: ${change}`;
    progress = { ...progress, ...change };
  }
  return progress.status;
}

test.each([
  ['sign send return commit paid', 'completed'],
  ['sign commit paid', 'completed'],
  ['sign send sign send return commit', 'processing'],
  ['send', 'send: not_signed'],
  ['commit', 'commit: not_signed'],
  ['sign return', 'return: not_at_provider'],
  ['sign send commit', 'commit: not_returned'],
  ['sign send staleReturn', 'staleReturn: stage_passed'],
  ['sign send return return', 'return: already_returned'],
  ['sign send return sign', 'sign: not_signable'],
  ['sign send return fail', 'fail: not_signable'],
  ['sign send return cancel', 'cancelled'],
  ['sign send send', 'send: not_signed'],
  ['sign send onward', 'onward: not_returned'],
  ['sign send return onward commit', 'commit: not_returned'],
  ['sign send return onward return commit', 'processing'],
  ['clientDecline', 'declined'],
  ['sign clientDecline', 'clientDecline: already_signed'],
  ['fail fail fail fail', 'pending'],
  ['fail fail fail fail fail', 'rejected'],
  ['paid', 'paid: not_processing'],
  ['sign commit cancel', 'cancel: already_processing'],
  ['sign commit notTaken', 'failed'],
  ['sign commit resend notTaken', 'notTaken: earlier_send_unknown'],
  ['sign commit flag accept paid', 'completed'],
  ['cancel sign', 'sign: already_final'],
])('%s gives %s', (path, result) => {
  expect(run(path)).toBe(result);
});

test.each([
  ['expire', 9, 'expire: not_yet_expired'],
  ['expire', 10, 'expired'],
  ['sign', 10, 'sign: past_expiry'],
  ['sign send return', 14, 'at_provider'],
  ['sign send return commit', 15, 'commit: past_expiry'],
  ['sign commit expire', 9999, 'expire: already_processing'],
  ['sign commit paid', 9999, 'completed'],
])('%s, the last at minute %i, gives %s', (path, minute, result) => {
  expect(run(path, minute)).toBe(result);
});

test.each([
  ['sign', 'awaiting_approval'],
  ['sign send', 'send: not_signed'],
  ['sign commit', 'commit: not_approved'],
  ['sign sign', 'sign: not_signable'],
  ['approve', 'approve: not_awaiting_approval'],
  ['sign approve approve', 'approve: not_awaiting_approval'],
  ['sign reject', 'rejected'],
  ['sign approve reject', 'reject: not_awaiting_approval'],
  ['sign approve sign send return commit paid', 'completed'],
])('with a second approval, %s gives %s', (path, result) => {
  expect(run(path, 5, true)).toBe(result);
});

test('a record begins with nothing done, and no approval needed', () => {
  expect(begin(at(10))).toMatchObject({ needsApproval: false, status: 'pending', stage: 0, sends: 0 });
});

const NOW = at(5);
const signed = { signedAt: at(1) };
const atProvider = { ...signed, status: 'at_provider', visitedAt: at(2), expiresAt: at(90) } as const;
const processing = { ...signed, status: 'processing', sends: 1, flaggedAt: at(3) } as const;

test.each<[Name, Partial<State>, Partial<State>]>([
  ['sign', {}, { status: 'pending', signedAt: NOW, expiresAt: at(15) }],
  ['sign', atProvider, { status: 'pending', signedAt: NOW, expiresAt: at(90) }],
  ['approve', { status: 'awaiting_approval' }, { status: 'pending', approvedAt: NOW, expiresAt: at(90) }],
  ['fail', {}, { stage: 7, failedAssertions: 1 }],
  ['send', signed, { status: 'at_provider', visitedAt: NOW }],
  ['return', atProvider, { callbackAt: NOW }],
  ['onward', { ...atProvider, callbackAt: at(3) }, { callbackAt: null, expiresAt: at(12) }],
  ['commit', signed, { status: 'processing', processingAt: NOW, sends: 1, lastSentAt: NOW }],
  ['expire', { expiresAt: NOW }, { status: 'expired', reason: 'timed_out', finishedAt: NOW }],
  ['accept', processing, { flaggedAt: null }],
  ['resend', processing, { sends: 2, lastSentAt: NOW }],
  ['stopResends', processing, {}],
  ['flag', processing, { flaggedAt: NOW }],
  ['paid', processing, { status: 'completed', reason: 'paid', finishedAt: NOW }],
])('%s changes exactly its own fields (%#)', (name, given, change) => {
  const from = { ...begin(at(10)), stage: 7, ...given };
  expect({ stage: from.stage, ...(advance(from, STEPS[name](from), NOW) as object) }).toEqual({
    stage: 8,
    ...change,
  });
});

test.each(['accept', 'resend', 'stopResends', 'flag', 'notTaken'])('%s needs a committed payment', (name) => {
  expect(run(`sign ${name}`)).toBe(`${name}: not_processing`);
});

test.each(['sign', 'approve', 'fail', 'send', 'return', 'onward', 'commit'])(
  '%s is too late once a payment is committed',
  (name) => {
    expect(run(`sign commit ${name}`)).toBe(`${name}: already_processing`);
  },
);

test.each([
  ['pending', true],
  ['processing', false],
  ['completed', false],
] as const)('past its expiry, a %s record is due: %s', (status, due) => {
  expect(isExpired({ ...begin(at(10)), status }, at(11))).toBe(due);
});

test('on any path, processing is entered once, after a signature and in time, and final is final', async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...(Object.keys(STEPS) as Name[])), fc.nat(2)), {
    size: 'large',
  });
  const property = fc.property(steps, (path) => {
    let [progress, minute] = [begin(at(10)), 0];
    for (const [name, wait] of path) {
      const now = at((minute += wait));
      const change = advance(progress, STEPS[name](progress), now);
      if (typeof change === 'string') continue;
      expect(isFinal(progress.status)).toBe(false);
      if (change.status === 'processing') {
        expect(progress).toMatchObject({ processingAt: null, signedAt: expect.any(Date) });
        expect(now < progress.expiresAt).toBe(true);
      }
      progress = { ...progress, ...change };
      if (progress.processingAt) expect(['processing', 'completed', 'failed']).toContain(progress.status);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
