import { eventsOf, type AuditEvent } from '../../audit/events.ts';
import { linesView } from '../../pages/run/lines-view.ts';
import { adjustmentsOf, leftToComeBack } from '../../payments/adjustments.ts';
import type { Core } from '../../authorizations/core.ts';
import { upToDate } from '../../authorizations/expire.ts';
import { canExpire } from '../../authorizations/lifecycle.ts';
import { HOLD_MESSAGES } from '../../authorizations/messages.ts';
import { bookedLateIn, talliesOfRun } from '../../authorizations/runs.ts';
import { readAuthorization } from '../../authorizations/store.ts';
import { ADJUSTMENT_KINDS, type Authorization } from '../../authorizations/tables.ts';
import { isTransfer, isRun } from '../../authorizations/terms.ts';
import { review, type Review, type Warning } from '../../consent/warnings.ts';
import type { Action } from '../../operations/actions.ts';
import { lastAnswerOf } from '../../operations/ask-provider.ts';
import { displayTime } from '../../values/time-zone.ts';
import { recordView } from '../../pages/record-view.ts';
import { reviewView } from '../../pages/review-view.ts';
import type { Confirmation } from '../../passkeys/assertion.ts';
import { freezesOn } from '../../policy/freezes.ts';
import { isId } from '../../values/ids.ts';
import { decimalAmount, displayMoney } from '../../values/money.ts';
import { Refusal } from '../../values/refusal.ts';
import { bankEntryViews } from '../exceptions/entries.ts';
import { loadNames } from '../names.ts';
import { filePath, LIST_PATH, recordPath, withQuery } from '../paths.ts';
import { code, say, type Phrase } from '../phrase.ts';
import type { WhyNot } from '../standing.ts';
import { eventViews } from '../messages/events.ts';
import { ANSWER_MESSAGES, consoleBadgeOf, HOLD_ADVICE, standingInWords } from '../messages/records.ts';
import { approvalView, newPayeesView } from './approval.ts';
import { freezeViews } from './freezes.ts';
import { proposalViews } from './proposals.ts';
import { doublePaymentViews, relatedViews } from './related.ts';

const MAX_DOUBLES = 20;

export async function recordPageView(
  core: Core,
  whyNot: WhyNot,
  typedId: string,
): Promise<{ lines: unknown } & Record<string, unknown>> {
  const { db } = core;
  const id = typedId.trim().toLowerCase();
  const stored = isId('auth', id) ? await readAuthorization(db, id) : undefined;
  if (!stored)
    throw new Refusal('not_found', 'There is no such record.', 'Check that you copied the whole id.');
  const record = await upToDate(core, stored);
  const { terms, status, heldFor } = record;
  const events = await eventsOf(db, id);
  const reviewed = await reviewOf(core, record, events);

  return {
    record: recordView(core, record),
    lines: isRun(record) && (await linesView(core, record)),
    badge: consoleBadgeOf(record),
    standing: standingInWords(record, isRun(record) ? bookedLateIn(await talliesOfRun(db, id)) : 0),
    isFlagged: status === 'processing' && record.flaggedAt !== null,
    fileHref: record.fileId && filePath(record.fileId),
    expiresAt: canExpire(record) && displayTime(record.expiresAt),
    hold: heldFor && { cause: HOLD_MESSAGES[heldFor], advice: HOLD_ADVICE[heldFor] },
    ...reviewView(record, reviewed),
    related: await relatedViews(core, reviewed.related),
    doubles: await doublePaymentViews(core, { of: id, limit: MAX_DOUBLES }),
    parties: await partiesOf(core, record, events),
    money: terms.kind === 'transfer' && {
      left: decimalAmount({ minor: leftToComeBack(record), currency: terms.currency }),
      currency: terms.currency,
    },
    approval: status === 'awaiting_approval' && isTransfer(record) && (await approvalView(core, record)),
    newPayees: await newPayeesView(core, record),
    answer: status === 'processing' && (await answerInWords(core, id)),
    bankEntries: await bankEntryViews(db, id),
    adjustmentKinds: ADJUSTMENT_KINDS,
    adjustments: (await adjustmentsOf(db, [id])).map((adjustment) => ({
      ...adjustment,
      amount: displayMoney({ minor: adjustment.amountMinor, currency: record.currency ?? '' }),
      recordedAt: displayTime(adjustment.recordedAt),
    })),
    freezes: record.finishedAt ? [] : await freezeViews(core, whyNot, await freezesOn(db, record)),
    proposals: await proposalViews(core, whyNot, id),
    timeline: await eventViews(
      core,
      events.filter((event) => !isRepeatedByItsStep(event)),
    ),
    whyNot: whyNot(record.principalId),
    freezeClientHref: !whyNot() && withQuery('/console/freezes', { client: record.clientId }),
  };
}

async function answerInWords({ db }: Core, id: string): Promise<string | undefined> {
  const last = await lastAnswerOf(db, id);
  const since = last?.isOutdated ? ' The payment has been sent again since.' : '';
  return last && `${ANSWER_MESSAGES[last.answer]} (${displayTime(last.at)}).${since}`;
}

/**
 * All that the person was warned of when they signed, and whatever has come up since. Once a record has ended,
 * only the former: later payments say nothing about it.
 */
async function reviewOf(core: Core, record: Authorization, events: AuditEvent[]): Promise<Review> {
  const shown = events.flatMap(({ type, data }) =>
    type === 'signed' ? ((data.warnings ?? []) as Warning[]) : [],
  );
  const now: Review = record.finishedAt ? { warnings: [], related: [] } : await review(core, record);
  return {
    warnings: [...new Set([...now.warnings, ...shown])],
    related: now.related,
    nameStatus: now.nameStatus,
  };
}

async function partiesOf(
  core: Core,
  record: Authorization,
  events: AuditEvent[],
): Promise<{ label: string; words: Phrase }[]> {
  const signatures = ['signed', 'approved'].flatMap((type) => {
    const { actor, data } = events.findLast((event) => event.type === type) ?? {};
    const passkeyId = (data?.confirmation as Confirmation | undefined)?.passkey_id;
    const label = type === 'signed' ? 'Signed by' : 'Approved by';
    return actor && 'principalId' in actor && passkeyId
      ? { label, signerId: actor.principalId, passkeyId }
      : [];
  });
  const names = await loadNames(core, [
    record.id,
    ...signatures.flatMap(({ signerId, passkeyId }) => [signerId, passkeyId]),
  ]);
  const { id, principalId, clientId, repeatOf, runId, fileId, sourceAccountId } = record;
  const client = { ...names.client(clientId), href: withQuery(LIST_PATH, { client: clientId }) };

  return [
    { label: 'Person', words: names.identity(principalId) },
    {
      label: 'Agent client',
      words: client.text === clientId ? [client] : say`${client} (${code(clientId)})`,
    },
    ...(sourceAccountId ? [{ label: 'Company account', words: [names.account(sourceAccountId)] }] : []),
    ...signatures.map(({ label, signerId, passkeyId }) => ({
      label,
      words: say`${names.person(signerId)}, with the passkey ${names.passkey(passkeyId)}`,
    })),
    ...(runId ? [{ label: 'Run', words: [{ ...code(runId), href: recordPath(runId) }] }] : []),
    ...(fileId ? [{ label: 'Payment file', words: [{ ...code(fileId), href: filePath(fileId) }] }] : []),
    ...(repeatOf ? [{ label: 'Repeats', words: [{ ...code(repeatOf), href: recordPath(repeatOf) }] }] : []),
    { label: 'Record', words: [code(id)] },
  ];
}

/** These are logged as an action and as a step, with the same note. */
function isRepeatedByItsStep({ type, data }: AuditEvent): boolean {
  return (
    type === 'operator_action' &&
    ['approve', 'reject', 'cancel', 'resume'].includes((data.action as Action).type)
  );
}
