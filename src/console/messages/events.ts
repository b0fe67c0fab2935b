import type { Actor, AuditEvent } from '../../audit/events.ts';
import type { Digest } from '../../audit/notifications.ts';
import type { Core } from '../../authorizations/core.ts';
import type { Hold, Reason } from '../../authorizations/status.ts';
import type { BankFile } from '../../books/files.ts';
import type { ImportSummary } from '../../books/tables.ts';
import type { Action } from '../../operations/actions.ts';
import type { Answer } from '../../payments/reconcile.ts';
import { counted } from '../../values/counted.ts';
import { contentsInWords, summaryInWords } from '../bank/messages.ts';
import { loadNames, type Names } from '../names.ts';
import { filePath, importPath } from '../paths.ts';
import { code, say, type Phrase } from '../phrase.ts';
import { findProposals } from '../queries/events.ts';
import { exactTime } from '../zone.ts';
import { actionInWords, frozenInWords } from './actions.ts';
import { HOLD_MESSAGES, REASON_MESSAGES } from '../../authorizations/messages.ts';
import { ANSWER_MESSAGES } from './records.ts';

export interface EventView {
  time: string;
  title: Phrase;
  actor: Phrase;
  /** The record, for lists of many records' events. */
  record: Phrase | undefined;
  details: Phrase[];
  note: string | undefined;
}

/** All that is read of an event's data. Assertions and keys are never picked, so never shown. */
interface Data {
  action?: Action;
  note?: string;
  reason?: Reason | null;
  hold?: Hold;
  account_id?: string;
  count?: number;
  file_id?: string;
  totals?: BankFile['totals'];
  import_id?: string;
  summary?: ImportSummary;
  confirmation?: { passkey_id: string };
  passkey_id?: string;
  client_id?: string | null;
  link_id?: string;
  link?: { agent: { issuer: string; subject: string } };
  statement?: { providerReference?: string; bookingDate?: string };
  answer?: Answer;
  warning?: string;
  warnings?: string[];
  fault?: string;
  text?: string;
  kind?: string;
  amount?: string;
  currency?: string;
  format?: string;
  filter?: Record<string, string>;
}

const TITLES: Record<string, string> = {
  requested: 'Requested',
  signed: 'Signed the terms',
  approved: 'Approved the same terms',
  assertion_failed: 'A passkey check failed',
  sent_to_provider: 'Went to the provider',
  sent_onward: 'Went on to the card’s bank, to authenticate',
  returned: 'Came back from the provider',
  held: 'Held for an operator',
  resumed: 'The hold was lifted, so that it is sent now',
  committed: 'Passed the last checks, and began processing',
  accepted: 'The provider accepted the payment',
  resent: 'Sent again, under the same key',
  resends_stopped: 'Will not be sent again',
  flagged: 'Flagged for an operator',
  provider_notice: 'The provider sent a notice',
  paid_twice: 'Its invoice is now paid twice',
  stranger_visit: 'Another person opened the link, and saw nothing',
  grant_revoked: 'The provider revoked the grant',
  card_unlinked: 'The card was unlinked',
  passkey_enrolled: 'Passkey added',
  passkey_addition_allowed: 'Allowed another passkey to be added',
  passkey_removed: 'Passkey removed',
  passkey_renamed: 'Passkey renamed',
  passkey_counter_fell: 'A synced passkey signed with a counter that had not risen',
  passkey_activated: 'Passkey activated for the console',
  account_recovered: 'Account recovered',
  client_blocked: 'Blocked an agent client',
  client_unblocked: 'Unblocked an agent client',
  link_offered: 'Identity link offered',
  link_accepted: 'Identity link accepted',
  link_revoked: 'Identity link revoked',
};

const DIGEST_TOPICS: Record<Digest, string> = {
  unopened: 'that nobody had opened',
  held: 'on hold',
  flagged: 'that had no outcome yet',
  'not-paid': 'that ended unpaid',
};

export async function eventViews(core: Core, events: AuditEvent[]): Promise<EventView[]> {
  const actions = events.flatMap(({ data }) => (data as Data).action ?? []);
  const found = await findProposals(
    core.db,
    actions.flatMap((action) => ('proposal_id' in action ? action.proposal_id : [])),
  );
  const proposals = new Map(found.map(({ id, action }) => [id, action]));
  const names = await loadNames(core, [
    ...[...actions, ...proposals.values()].flatMap((action) => Object.values(action)),
    ...events.flatMap(({ principalId, authorizationId, actor, data }) => [
      principalId,
      authorizationId,
      actor,
      data.passkey_id,
      (data as Data).confirmation?.passkey_id,
    ]),
  ]);

  return events.map((event) => {
    const { at, actor, authorizationId, principalId } = event;
    const data: Data = event.data;
    const setting = { names, proposals, isAlone: actor.kind === 'host' };
    return {
      time: exactTime(at),
      title: data.action ? actionInWords(data.action, setting) : titleOf(event, data, names),
      actor: actorInWords(actor, names),
      record:
        authorizationId && principalId
          ? say`${names.record(authorizationId)}, for ${names.person(principalId)}`
          : undefined,
      details: detailsOf(event, data, names),
      note: data.note,
    };
  });
}

function titleOf({ type, principalId }: AuditEvent, data: Data, names: Names): Phrase {
  if (data.reason && data.reason in REASON_MESSAGES) return [REASON_MESSAGES[data.reason]];
  if (data.answer) return [ANSWER_MESSAGES[data.answer]];
  const file = { text: 'payment file', href: data.file_id && filePath(data.file_id) };
  const account = names.account(data.account_id ?? '');
  if (type === 'file_made') return say`Made a ${file} for ${account}`;
  if (type === 'file_downloaded') return say`Downloaded a ${file} of ${account}`;
  if (type === 'file_voided') return say`Voided a ${file}, and ended its payments as unpaid`;
  if (type === 'bank_file_imported')
    return say`Imported a ${{ text: 'bank file', href: importPath(data.import_id ?? '') }} for ${account}`;
  if (type === 'adjusted' && data.kind === 'late_booking')
    return say`The bank booked ${data.amount} ${data.currency}, although the payment had ended as unpaid`;
  if (type === 'adjusted')
    return say`A ${spaced(data.kind ?? '')} of ${data.amount} ${data.currency} was added`;
  if (type === 'payer_added') return say`Became a payer of ${account}`;
  if (type === 'payer_removed') return say`No longer a payer of ${account}`;
  if (type === 'digest')
    return say`Mailed about ${counted(data.count ?? 0, 'payment')} ${DIGEST_TOPICS[data.kind as Digest]}`;
  if (type === 'exported') return say`Exported ${data.format === 'csv' ? 'CSV' : 'JSON Lines'}`;
  if (type === 'unfrozen')
    return say`The freeze on ${frozenInWords({ principalId, clientId: data.client_id ?? null }, names)} ended`;
  return [TITLES[type] ?? spaced(type)];
}

function detailsOf({ type }: AuditEvent, data: Data, names: Names): Phrase[] {
  const { confirmation, link, statement, warnings = [], filter } = data;
  const conditions = Object.entries(filter ?? {}).flatMap(
    ([field, text], index) => say`${index > 0 ? ', ' : ''}${spaced(field)} “${{ text }}”`,
  );
  const details = [
    data.passkey_id && names.passkey(data.passkey_id),
    confirmation && say`Signed with ${names.passkey(confirmation.passkey_id)}`,
    type === 'file_made' && [contentsInWords({ count: data.count ?? 0, totals: data.totals ?? [] })],
    type === 'bank_file_imported' && data.summary && [summaryInWords(data.summary).join(' ')],
    data.link_id && say`Through an identity link`,
    warnings.length > 0 && say`Warned of: ${warnings.map(spaced).join(', ')}`,
    type === 'provider_notice' && data.text && [{ text: data.text }],
    data.hold && [HOLD_MESSAGES[data.hold]],
    data.fault && say`Cause: ${spaced(data.fault)}`,
    data.warning && say`Went ahead after this warning: ${data.warning}`,
    statement?.providerReference && say`Provider’s reference ${code(statement.providerReference)}`,
    statement?.bookingDate && say`Booked on ${statement.bookingDate}`,
    type.startsWith('client_') && data.client_id && [names.client(data.client_id)],
    link && say`Agents that sign in as ${code(link.agent.subject)} at ${code(link.agent.issuer)}`,
    filter && (conditions.length > 0 ? say`Filter: ${conditions}` : say`All records`),
  ];
  return details.filter((detail) => Array.isArray(detail));
}

export function actorInWords(actor: Actor, names: Names): Phrase {
  switch (actor.kind) {
    case 'agent':
      return say`${names.client(actor.clientId)} for ${names.person(actor.principalId)}`;
    case 'person':
      return [names.person(actor.principalId)];
    case 'operator':
      return say`Operator ${names.person(actor.principalId)}`;
    case 'host':
      return say`Host user ${{ text: actor.user }}`;
    case 'anonymous':
      return say`A browser that was not signed in`;
    case 'system':
      return say`Countersign`;
  }
}

function spaced(name: string): string {
  return name.replaceAll('_', ' ');
}
