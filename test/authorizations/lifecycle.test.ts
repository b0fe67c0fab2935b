import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  advance,
  begin,
  endsAWait,
  isDue,
  isExpired,
  type State,
  type Event,
} from '../../src/authorizations/lifecycle.ts';
import { isFinal } from '../../src/authorizations/status.ts';

const at = (minute: number) => new Date(Date.UTC(2027, 0, 1, 0, minute));
const TWO_DAYS = 2 * 24 * 60;

const STEPS = {
  sign: () => ({ type: 'signed', validUntil: at(15) }),
  approve: () => ({ type: 'approved', validUntil: at(90) }),
  signRun: () => ({ type: 'signed', validUntil: at(15), run: { second_approval: false } }),
  signRunForApproval: () => ({ type: 'signed', validUntil: at(15), run: { second_approval: true } }),
  approveRun: () => ({ type: 'approved', validUntil: at(90), run: { second_approval: true } }),
  close: () => ({ type: 'closed' }),
  drop: () => ({ type: 'stopped', reason: 'dropped_by_person' }),
  reject: () => ({ type: 'stopped', reason: 'rejected_by_approver' }),
  fail: () => ({ type: 'assertion_failed' }),
  send: ({ stage }) => ({ type: 'sent_to_provider', fromStage: stage }),
  return: ({ stage }) => ({ type: 'returned', fromStage: stage }),
  staleReturn: ({ stage }) => ({ type: 'returned', fromStage: stage - 1 }),
  onward: ({ stage }) => ({ type: 'sent_onward', fromStage: stage, validUntil: at(12) }),
  hold: () => ({ type: 'held', hold: 'over_limit' }),
  resume: () => ({ type: 'resumed' }),
  commit: ({ stage }) => ({ type: 'committed', fromStage: stage }),
  cancel: () => ({ type: 'stopped', reason: 'cancelled_by_agent' }),
  clientDecline: () => ({ type: 'stopped', reason: 'declined_in_client' }),
  expire: () => ({ type: 'expired' }),
  accept: () => ({ type: 'accepted' }),
  resend: () => ({ type: 'resent' }),
  stopResends: () => ({ type: 'resends_stopped' }),
  flag: () => ({ type: 'flagged' }),
  notTaken: () => ({ type: 'not_taken' }),
  void: () => ({ type: 'concluded', reason: 'file_voided' }),
  paid: () => ({ type: 'concluded', reason: 'paid' }),
} satisfies Record<string, (progress: State) => Event>;
type Name = keyof typeof STEPS;

type Part = Partial<Pick<State, 'isRun' | 'runId' | 'byFile'>>;
const RUN: Part = { isRun: true, runId: null };
const LINE: Part = { isRun: false, runId: 'auth_run' };

/** Takes the steps at minute 5, the last one at `lastMinute`. Gives the status, `held`, or the error. */
function run(path: string, lastMinute = 5, needsApproval = false, dueAt: Date | null = null, part?: Part) {
  const names = path.split(' ') as Name[];
  let progress = begin(at(10), needsApproval, dueAt, part);
  for (const [index, name] of names.entries()) {
    const change = advance(progress, STEPS[name](progress), at(index === names.length - 1 ? lastMinute : 5));
    if (typeof change === 'string') return `${name}: ${change}`;
    progress = { ...progress, ...change };
  }
  return progress.heldFor ? 'held' : progress.status;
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
  ['sign hold', 'hold: not_due'],
  ['sign resume', 'resume: not_held'],
  ['sign close', 'close: not_active'],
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

test.each([
  ['sign', 'scheduled'],
  ['sign commit paid', 'completed'],
  ['commit', 'commit: not_due'],
  ['hold', 'hold: not_due'],
  ['sign sign', 'sign: not_signable'],
  ['sign fail', 'fail: not_signable'],
  ['sign send', 'send: not_signed'],
  ['sign approve', 'approve: not_awaiting_approval'],
  ['sign cancel', 'cancelled'],
  ['sign clientDecline', 'clientDecline: already_signed'],
  ['sign resume', 'resume: not_held'],
  ['sign hold', 'held'],
  ['sign hold hold', 'hold: not_due'],
  ['sign hold commit', 'commit: not_due'],
  ['sign hold cancel', 'cancelled'],
  ['sign hold resume', 'scheduled'],
  ['sign hold resume hold', 'held'],
  ['sign hold resume commit', 'processing'],
  ['sign hold cancel resume', 'resume: already_final'],
])('from a company account and due at once, %s gives %s', (path, result) => {
  expect(run(path, 5, false, at(0))).toBe(result);
});

test.each([
  ['sign commit', 59, 'commit: not_due'],
  ['sign commit', 60, 'processing'],
  ['sign commit', 59 + TWO_DAYS, 'processing'],
  ['sign commit', 60 + TWO_DAYS, 'commit: past_expiry'],
  ['sign hold', 59, 'hold: not_due'],
  ['sign hold', 60, 'held'],
  ['sign hold', 9999, 'held'],
  ['sign resume', 59, 'resume: not_held'],
  ['sign expire', 9999, 'expire: not_yet_expired'],
  ['sign cancel', 9999, 'cancelled'],
  ['expire', 10, 'expired'],
])('due at minute 60, %s, the last at minute %i, gives %s', (path, minute, result) => {
  expect(run(path, minute, false, at(60))).toBe(result);
});

test.each([
  ['sign', 'awaiting_approval'],
  ['sign commit', 'commit: not_due'],
  ['sign hold', 'hold: not_due'],
  ['sign approve', 'scheduled'],
  ['sign approve sign', 'sign: not_signable'],
  ['sign approve reject', 'reject: not_awaiting_approval'],
  ['sign approve commit paid', 'completed'],
])('from a company account with a second approval, %s gives %s', (path, result) => {
  expect(run(path, 5, true, at(0))).toBe(result);
});

test.each([
  ['sign', 'sign: not_with_its_run'],
  ['signRun', 'active'],
  ['signRun close', 'closed'],
  ['signRun close close', 'close: already_final'],
  ['close', 'close: not_active'],
  ['commit', 'commit: not_due'],
  ['cancel', 'cancelled'],
  ['fail fail fail fail fail', 'rejected'],
  ['signRunForApproval', 'awaiting_approval'],
  ['signRunForApproval close', 'close: not_active'],
  ['signRunForApproval approve', 'approve: not_with_its_run'],
  ['signRunForApproval approveRun', 'active'],
  ['signRunForApproval reject', 'rejected'],
])('for a run, %s gives %s', (path, result) => {
  expect(run(path, 5, false, at(0), RUN)).toBe(result);
});

test.each(Object.keys(STEPS).filter((name) => name !== 'close'))(
  'an active run takes no %s, however late',
  (name) => {
    expect(run(`signRun ${name}`, 9999, false, at(0), RUN)).toBe(`${name}: already_active`);
  },
);

test.each(['expire', 'signRunForApproval expire'])('a run that is not yet active ends by %s', (path) => {
  expect(run(path, 15, false, at(0), RUN)).toBe('expired');
});

test.each([
  ['sign', false, 'sign: not_with_its_run'],
  ['fail', false, 'fail: not_signable'],
  ['drop', false, 'declined'],
  ['drop signRun', false, 'signRun: already_final'],
  ['signRun', false, 'scheduled'],
  ['signRun', true, 'awaiting_approval'],
  ['signRun close', false, 'close: not_active'],
  ['signRun cancel', false, 'cancelled'],
  ['signRun commit paid', false, 'completed'],
  ['signRunForApproval', false, 'awaiting_approval'],
  ['signRunForApproval commit', false, 'commit: not_due'],
  ['signRunForApproval reject', false, 'rejected'],
  ['signRunForApproval approve', true, 'approve: not_with_its_run'],
  ['signRunForApproval approveRun commit paid', true, 'completed'],
])('for a line, %s, with a need of its own for approval %s, gives %s', (path, needsApproval, result) => {
  expect(run(path, 5, needsApproval, at(0), LINE)).toBe(result);
});

test.each([
  ['commit', 5, 'commit: not_due'],
  ['sign commit', 5, 'processing'],
  ['sign commit', 60 + TWO_DAYS, 'processing'],
  ['sign expire', 9999, 'expire: not_yet_expired'],
  ['sign hold', 5, 'held'],
  ['sign hold commit', 5, 'commit: not_due'],
  ['sign void', 5, 'void: not_processing'],
  ['sign commit cancel', 5, 'cancel: already_processing'],
  ['sign commit flag paid', 9999, 'completed'],
  ['sign commit void', 5, 'failed'],
  ['sign commit void commit', 5, 'commit: already_final'],
  ['sign commit void paid', 5, 'paid: already_final'],
  ['sign commit paid void', 5, 'void: already_final'],
])('by file and due at minute 60, %s, the last at minute %i, gives %s', (path, minute, result) => {
  expect(run(path, minute, false, at(60), { byFile: true })).toBe(result);
});

test('a record begins with nothing done, and no approval needed', () => {
  expect(begin(at(10))).toMatchObject({ needsApproval: false, status: 'pending', stage: 0, sends: 0 });
});

const NOW = at(5);
const signed = { signedAt: at(1) };
const atProvider = { ...signed, status: 'at_provider', visitedAt: at(2), expiresAt: at(90) } as const;
const processing = { ...signed, status: 'processing', sends: 1, flaggedAt: at(3) } as const;
const scheduled = { ...signed, status: 'scheduled', dueAt: at(2) } as const;
const held = { ...scheduled, heldFor: 'overdue' } as const;
const scheduledFor = (minute: number) =>
  ({ status: 'scheduled', dueAt: at(minute), heldFor: null, expiresAt: at(minute + TWO_DAYS) }) as const;

test.each<[Name, Partial<State>, Partial<State>]>([
  ['sign', {}, { status: 'pending', signedAt: NOW, expiresAt: at(15) }],
  ['sign', atProvider, { status: 'pending', signedAt: NOW, expiresAt: at(90) }],
  ['approve', { status: 'awaiting_approval' }, { status: 'pending', approvedAt: NOW, expiresAt: at(90) }],
  ['sign', { dueAt: at(60) }, { signedAt: NOW, ...scheduledFor(60) }],
  ['sign', { dueAt: at(0) }, { signedAt: NOW, ...scheduledFor(5) }],
  ['approve', { status: 'awaiting_approval', dueAt: at(60) }, { approvedAt: NOW, ...scheduledFor(60) }],
  ['approve', { status: 'awaiting_approval', dueAt: at(0) }, { approvedAt: NOW, ...scheduledFor(5) }],
  ['hold', scheduled, { heldFor: 'over_limit' }],
  ['resume', held, scheduledFor(5)],
  ['resume', { ...held, dueAt: at(60) }, scheduledFor(60)],
  ['cancel', held, { status: 'cancelled', reason: 'cancelled_by_agent', heldFor: null, finishedAt: NOW }],
  ['signRun', { ...RUN, dueAt: at(60) }, { signedAt: NOW, ...scheduledFor(60), status: 'active' }],
  [
    'close',
    { ...RUN, status: 'active' },
    { status: 'closed', reason: 'all_lines_ended', heldFor: null, finishedAt: NOW },
  ],
  ['fail', {}, { stage: 7, failedAssertions: 1 }],
  ['send', signed, { status: 'at_provider', visitedAt: NOW }],
  ['return', atProvider, { callbackAt: NOW }],
  ['onward', { ...atProvider, callbackAt: at(3) }, { callbackAt: null, expiresAt: at(12) }],
  ['commit', signed, { status: 'processing', processingAt: NOW, sends: 1, lastSentAt: NOW }],
  ['expire', { expiresAt: NOW }, { status: 'expired', reason: 'timed_out', heldFor: null, finishedAt: NOW }],
  ['accept', processing, { flaggedAt: null }],
  ['resend', processing, { sends: 2, lastSentAt: NOW }],
  ['stopResends', processing, { resendsStoppedAt: NOW }],
  ['flag', processing, { flaggedAt: NOW }],
  ['paid', processing, { status: 'completed', reason: 'paid', heldFor: null, finishedAt: NOW }],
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

test.each(['sign', 'approve', 'fail', 'send', 'return', 'onward', 'hold', 'resume', 'commit', 'close'])(
  '%s is too late once a payment is committed',
  (name) => {
    expect(run(`sign commit ${name}`)).toBe(`${name}: already_processing`);
  },
);

test.each([
  ['pending', true],
  ['scheduled', false],
  ['active', false],
  ['processing', false],
  ['completed', false],
] as const)('past its expiry, a %s record is expired: %s', (status, expired) => {
  expect(isExpired({ ...begin(at(10)), status }, at(11))).toBe(expired);
});

test.each<[string, Partial<State>, boolean, boolean]>([
  ['unsigned', { dueAt: at(2) }, false, false],
  ['signed for now', { ...scheduled, signedAt: at(2) }, true, false],
  ['approved for now', { ...scheduled, approvedAt: at(2) }, true, false],
  ['signed for a day that has come', scheduled, true, true],
  ['signed for a later day', { ...scheduled, dueAt: at(6) }, false, true],
  ['a run for now', { ...scheduled, status: 'active', signedAt: at(2) }, false, false],
  ['a run with a later line', { ...scheduled, status: 'active', dueAt: at(6) }, false, true],
  ['waiting for a file', { ...scheduled, signedAt: at(2), byFile: true }, true, true],
  ['waiting for a file and a later day', { ...scheduled, dueAt: at(6), byFile: true }, true, true],
  ['held', { ...held, signedAt: at(2) }, false, true],
  ['waiting for approval', { status: 'awaiting_approval' }, false, true],
  ['cancelled', { status: 'cancelled' }, false, true],
])(
  'a company payment that is %s knows whether it is due, and whether it ends a wait',
  (_case, given, due, ends) => {
    const state = { ...begin(at(10)), ...given };
    expect([isDue(state, NOW), endsAWait(state)]).toEqual([due, ends]);
  },
);

test('on any path, processing is entered once, signed, approved, due and in time, and final is final', async () => {
  // Most paths would otherwise end before they get anywhere.
  const onward = fc.constantFrom<Name>('sign', 'approve', 'hold', 'resume', 'commit');
  const ofTransfers = (Object.keys(STEPS) as Name[]).filter((step) => !step.includes('Run'));
  const name = fc.oneof(onward, fc.constantFrom(...ofTransfers));
  const wait = fc.oneof({ weight: 15, arbitrary: fc.nat(2) }, fc.constant(TWO_DAYS));
  const steps = fc.array(fc.tuple(name, wait), { size: 'large' });
  const firstDueAt = fc.option(fc.nat(30).map(at), { freq: 2 });
  const committed = new Set<string>();

  const property = fc.property(steps, fc.boolean(), firstDueAt, (path, needsApproval, dueAt) => {
    let [progress, minute, wasHeld] = [begin(at(10), needsApproval, dueAt), 0, false];
    for (const [step, minutes] of path) {
      const now = at((minute += minutes));
      const change = advance(progress, STEPS[step](progress), now);
      if (typeof change === 'string') continue;
      expect(isFinal(progress.status)).toBe(false);
      if (change.status === 'processing') {
        expect(progress).toMatchObject({ processingAt: null, heldFor: null, signedAt: expect.any(Date) });
        expect(progress.approvedAt !== null).toBe(needsApproval);
        expect(progress.status === 'scheduled').toBe(dueAt !== null);
        expect(now >= (dueAt ?? now) && now < progress.expiresAt).toBe(true);
        committed.add(wasHeld ? 'after a hold' : progress.status);
      }
      if (progress.status === 'scheduled') expect(change.status).not.toBe('expired');
      if (change.dueAt) expect(change.dueAt >= progress.dueAt!).toBe(true);
      progress = { ...progress, ...change };
      wasHeld ||= progress.heldFor !== null;
      if (progress.heldFor) expect(progress.status).toBe('scheduled');
      if (progress.processingAt) expect(['processing', 'completed', 'failed']).toContain(progress.status);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
  expect([...committed]).toEqual(expect.arrayContaining(['pending', 'scheduled', 'after a hold']));
});
