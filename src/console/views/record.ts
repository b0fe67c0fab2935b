import { eventsOf, type AuditEvent } from '../../audit/events.ts';
import { adjustmentsOf } from '../../payments/adjustments.ts';
import type { Core } from '../../authorizations/core.ts';
import { upToDate } from '../../authorizations/expire.ts';
import { isStoppable } from '../../authorizations/lifecycle.ts';
import { readAuthorization } from '../../authorizations/store.ts';
import { ADJUSTMENT_KINDS, type Authorization } from '../../authorizations/tables.ts';
import { warningsForApprover, type Warning } from '../../consent/warnings.ts';
import type { Action } from '../../operations/actions.ts';
import { displayTime, recordView } from '../../pages/record-view.ts';
import { WARNING_MESSAGES } from '../../pages/messages.ts';
import type { Confirmation } from '../../passkeys/assertion.ts';
import { freezesOn } from '../../policy/freezes.ts';
import { isId } from '../../values/ids.ts';
import { displayMoney } from '../../values/money.ts';
import { Refusal } from '../../values/refusal.ts';
import { loadNames } from '../names.ts';
import { LIST_PATH, recordPath, withQuery } from '../paths.ts';
import { code, say, type Phrase } from '../phrase.ts';
import type { WhyNot } from '../standing.ts';
import { eventViews } from '../messages/events.ts';
import { standingInWords, STATUS_LABELS } from '../messages/records.ts';
import { freezeViews } from './freezes.ts';
import { proposalViews } from './proposals.ts';

export async function recordPageView(core: Core, whyNot: WhyNot, typedId: string): Promise<object> {
  const { db } = core;
  const id = typedId.trim().toLowerCase();
  const stored = isId('auth', id) ? await readAuthorization(db, id) : undefined;
  if (!stored)
    throw new Refusal('not_found', 'There is no such record.', 'Check that you copied the whole id.');
  const record = await upToDate(core, stored);
  const { terms, status } = record;
  const events = await eventsOf(db, id);

  return {
    record: recordView(core, record),
    statusLabel: STATUS_LABELS[status],
    standing: standingInWords(record),
    isFlagged: status === 'processing' && record.flaggedAt !== null,
    expiresAt: isStoppable(record) && displayTime(record.expiresAt),
    warnings: (await warningsOf(core, record, events)).map((warning) => WARNING_MESSAGES[warning]),
    parties: await partiesOf(core, record, events),
    money: terms.kind === 'transfer' && { amount: terms.amount, currency: terms.currency },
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

/** Once a record has ended, only what the person was warned of: later payments say nothing about it. */
async function warningsOf(core: Core, record: Authorization, events: AuditEvent[]): Promise<Warning[]> {
  if (!record.finishedAt) return warningsForApprover(core, record);
  return [
    ...new Set(
      events.flatMap(({ type, data }) => (type === 'signed' ? ((data.warnings ?? []) as Warning[]) : [])),
    ),
  ];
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
  const { id, principalId, clientId, repeatOf } = record;
  const client = { ...names.client(clientId), href: withQuery(LIST_PATH, { client: clientId }) };

  return [
    { label: 'Person', words: names.identity(principalId) },
    {
      label: 'Agent client',
      words: client.text === clientId ? [client] : say`${client} (${code(clientId)})`,
    },
    ...signatures.map(({ label, signerId, passkeyId }) => ({
      label,
      words: say`${names.person(signerId)}, with the passkey ${names.passkey(passkeyId)}`,
    })),
    ...(repeatOf ? [{ label: 'Repeats', words: [{ ...code(repeatOf), href: recordPath(repeatOf) }] }] : []),
    { label: 'Record', words: [code(id)] },
  ];
}

/** An approval or a rejection is logged as an action and as a step, with the same note and signature. */
function isRepeatedByItsStep({ type, data }: AuditEvent): boolean {
  return type === 'operator_action' && ['approve', 'reject'].includes((data.action as Action).type);
}
