import type { Action } from '../../src/operations/actions.ts';
import { dayAt } from './calendar.ts';
import type { Evidence, History } from './evidence.ts';

const NOTED_EVENTS = new Set(['resent', 'resends_stopped', 'link_accepted', 'link_revoked']);

/** The states that a schedule got to, so that a set of schedules can show what it covers. */
export function* statesIn(evidence: Evidence): Generator<string> {
  for (const { type, data } of evidence.events) {
    if (NOTED_EVENTS.has(type)) yield type;
    const action = type === 'operator_action' ? (data.action as Action).type : '';
    if (action.includes('freeze')) yield action;
    if (type === 'held') yield `held: ${data.hold as string}`;
  }
  for (const history of evidence.histories) {
    const { record, events, cameBack, cents } = history;
    if (record.isRun) {
      yield* statesOfRun(history, evidence);
      continue;
    }
    yield `ended: ${record.reason ?? (record.heldFor ? 'held for an operator' : 'flagged for an operator')}`;
    if (!record.processingAt && record.reason && events.some(({ data }) => data.status === 'scheduled'))
      yield `scheduled, then ${record.reason}`;
    for (const { entry } of cameBack) {
      yield `came back: ${entry.kind === 'return' && entry.cents < cents ? 'part return' : entry.kind}`;
      yield `came back by ${entry.via}`;
    }
  }
  for (const history of evidence.paid) {
    yield* waysPaid(history, evidence);
    if (history.orders.length > 0) for (const way of waysFromAccount(history)) yield `account paid ${way}`;
    if (history.verdicts.length > 0) yield* waysByRelay(history);
  }
}

function* statesOfRun({ record, approvals }: History, { histories }: Evidence) {
  const lines = histories.filter((line) => line.record.runId === record.id);
  const paid = lines.filter(({ payments }) => payments.length > 0);
  yield `run ended: ${record.reason ?? 'left to an operator'}`;
  for (const line of paid) {
    yield 'line paid';
    if (approvals.length > 0) yield 'line paid after approval';
    if (line.record.sends > 1) yield 'line paid after a resend';
  }
  if (paid.length === 0) return;
  for (const line of lines)
    if (!paid.includes(line))
      yield `run partly paid, and a line ${line.record.reason ?? 'left to an operator'}`;
}

function* waysFromAccount({ record, wish, events, requested, released, approvals, signatures }: History) {
  const { by } = signatures.at(-1)!;
  const day = dayAt(released!.at);
  const asked = wish?.executeOn ?? dayAt(requested.at);

  if (day > asked) yield 'after its day';
  else yield day > dayAt(requested.at) ? 'on a later day' : 'at once';
  if (approvals.length > 0) yield 'after approval';
  if (wish?.payee) yield 'to an unlisted payee';
  if (events.some(({ type }) => type === 'resumed')) yield 'after a hold';
  if (record.sends > 1) yield 'after a resend';
  if (by?.principal.id !== record.principalId) yield 'through a link';
  if (by?.name === 'cat') yield 'for a payer who was added';
  const { passkey_id } = signatures.at(-1)!.event.data.confirmation as { passkey_id: string };
  if (passkey_id !== by?.passkeys[0]?.id) yield 'with a new passkey';
}

function* waysByRelay({ record, approvals, cameBack }: History) {
  yield record.runId ? 'relay paid a line' : 'relay paid a transfer';
  if (approvals.length > 0) yield 'relay paid after approval';
  if (record.sends > 1) yield 'relay paid after a resend';
  if (cameBack.some(({ recorded }) => recorded.actor.kind === 'system')) yield 'relay told of a return';
}

function* waysPaid({ record, wish, debt, released, approvals, signatures }: History, evidence: Evidence) {
  const isEarlier = ({ id }: { id: number }) => !!released && id < released.id;
  const cameBackEarlier = ({ cameBack }: History) =>
    cameBack.some(({ entry, recorded }) => entry.kind === 'return' && isEarlier(recorded));

  if (wish?.cardId) yield 'card charged';
  if (approvals.length > 0) yield 'paid after approval';
  if (record.currency !== 'EUR') yield 'paid in a second currency';
  if (signatures.at(-1)?.by?.principal.id !== record.principalId) yield 'paid through a link';
  if (evidence.events.some((event) => event.type === 'unfrozen' && isEarlier(event)))
    yield 'paid after an unfreeze';
  if (wish?.invoice?.instalment) yield 'paid a further instalment';
  if (wish?.repeatOf) yield debt ? 'paid a repeat under its invoice number' : 'paid a repeat';
  if (debt && evidence.paid.some((other) => other.debt === debt && cameBackEarlier(other)))
    yield 'paid again after a return';
}
