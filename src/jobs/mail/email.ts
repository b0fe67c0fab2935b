import { Eta } from 'eta';
import type { AuditEvent } from '../../audit/events.ts';
import type { Notification } from '../../audit/notifications.ts';
import { confirmUrl, type Core } from '../../authorizations/core.ts';
import type { RunDigest } from '../../authorizations/digests.ts';
import { isExpired } from '../../authorizations/lifecycle.ts';
import { HOLD_MESSAGES, REASON_MESSAGES } from '../../authorizations/messages.ts';
import { moneyBackOf } from '../../authorizations/money-back.ts';
import { mustRead, readAuthorization, readAuthorizations } from '../../authorizations/store.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import { isRun, moneyOf, totalsIn } from '../../authorizations/terms.ts';
import { lookUpPayee } from '../../payees/directory.ts';
import { isLinkLike } from '../../payees/look-alike.ts';
import { accountKey, type Payee } from '../../payees/payee.ts';
import { isReversal, type Adjustment } from '../../payments/adjustments.ts';
import { whyApprovalIsNeeded } from '../../requests/approval-reason.ts';
import { displayDay } from '../../values/calendar-date.ts';
import { displayMoney, parseMoney } from '../../values/money.ts';
import { packagePath } from '../../values/package-path.ts';
import type { Recipient } from './recipients.ts';
import { paymentsInWords, runFacts } from './run-facts.ts';

const templates = new Eta({
  views: packagePath('templates/mail'),
  autoEscape: false,
  autoTrim: false,
  cache: true,
});

export interface Email {
  subject: string;
  text: string;
}

/**
 * Mail cannot mark text as someone else's, and clients make links of anything like a domain or a phone
 * number. So a template is never given what an agent or a user wrote: no name, reference, label or note.
 * Gives nothing when the notification no longer calls for anything.
 */
export async function writeEmail(
  core: Core,
  notification: Notification,
  event: AuditEvent,
  { isOperator }: Pick<Recipient, 'isOperator'>,
): Promise<Email | undefined> {
  const record = event.authorizationId ? await readAuthorization(core.db, event.authorizationId) : undefined;
  const waitsAs = record && !isExpired(record, core.clock()) ? record.status : undefined;
  if (notification === 'approval-waiting' && waitsAs !== 'awaiting_approval') return undefined;

  const page = templates.render(notification, {
    when: inUtc(event.at),
    accountUrl: `${core.origin}/account`,
    isOperator,
    isCorrection: event.data.kind === 'payee_correction',
    isChangedAtBank: event.data.kind === 'changed_at_bank',
    isPending: waitsAs === 'pending',
    accountName:
      core.policy.accounts.get(String(event.data.account_id))?.source.name ?? event.data.account_id,
    ...(event.type === 'digest' && (await digestFacts(core, notification, event, isOperator))),
    ...(record && (await factsOf(core, notification, record))),
    ...(notification === 'approval-waiting' && record && { reason: await whyApprovalIsNeeded(core, record) }),
    ...(record && event.type === 'adjusted' && adjustmentFacts(record, event)),
  });
  // A template's first line is the subject.
  const [subject = '', ...lines] = page.split('\n');
  return { subject, text: `${lines.join('\n').trim()}\n\n${templates.render('footer', {})}` };
}

async function digestFacts(
  core: Core,
  notification: Notification,
  { data }: AuditEvent,
  isOperator: boolean,
): Promise<object> {
  const { ids, count, of_run: run } = data as { ids: string[]; count: number; of_run?: RunDigest };
  if (run) return { count, run: await runDigestFacts(core, run) };
  const records = (await readAuthorizations(core.db, ids)).toSorted(
    (a, b) => ids.indexOf(a.id) - ids.indexOf(b.id),
  );
  return {
    count,
    items: await Promise.all(records.map((record) => factsOf(core, notification, record))),
    moreUrl: core.origin + (isOperator ? '/console' : '/account'),
  };
}

async function runDigestFacts(core: Core, { id, causes }: RunDigest): Promise<object> {
  const { terms } = await mustRead(core.db, id);
  return {
    ...linksTo(core, id),
    from: terms.kind === 'run' && terms.from_account.name,
    causes: causes.map((cause) => ({
      payments: paymentsInWords(cause.count, totalsIn(cause)),
      why: whyOf(cause),
    })),
  };
}

function linksTo(core: Core, id: string): object {
  return { confirmUrl: confirmUrl(core, id), consoleUrl: `${core.origin}/console/authorizations/${id}` };
}

function whyOf({ reason, heldFor }: Pick<Authorization, 'reason' | 'heldFor'>): string | null {
  return reason ? REASON_MESSAGES[reason] : heldFor && HOLD_MESSAGES[heldFor];
}

async function factsOf(core: Core, notification: Notification, record: Authorization): Promise<object> {
  const { id, terms, status, expiresAt, linkedCard } = record;
  return {
    ...linksTo(core, id),
    status,
    isBookedLate: record.isBookedLate,
    ...(isRun(record) && (await runFacts(core.db, notification, record))),
    why: whyOf(record),
    deadline: inUtc(expiresAt),
    last4: linkedCard?.last4,
    ...(terms.kind === 'transfer' && {
      amount: displayMoney(moneyOf(terms)),
      payee: await payeeInOurWords(core, terms.payee),
      from: terms.from_account?.name,
      day: terms.execute_on && displayDay(terms.execute_on),
    }),
  };
}

/** The adjustment as it was recorded, and where the payment stands as the mail is sent. */
function adjustmentFacts(record: Authorization, { data }: AuditEvent): object {
  const { kind, amount, currency } = data as { kind: Adjustment['kind']; amount: string; currency: string };
  const back = moneyBackOf(record);
  return {
    adjustment: `${kind.replace('_', ' ')} of ${displayMoney(parseMoney(amount, currency))}`,
    isReversal: isReversal(kind),
    back: back && { extent: back.extent, amount: displayMoney(back.money) },
  };
}

async function payeeInOurWords({ db, policy }: Core, payee: Payee): Promise<string> {
  const account = accountKey(payee);
  const listed = (await lookUpPayee(db, policy.payees, payee)).entry?.payee;
  const ending =
    'destination' in payee
      ? `account at ${payee.destination.provider}`
      : `account ending ${account.slice(-4)}`;
  if (!listed) return `an ${ending}, which is not in the payee directory`;
  // An approval can list a name that an agent wrote.
  return `${isLinkLike(listed.name) ? 'a listed payee' : listed.name}, ${ending}`;
}

function inUtc(time: Date): string {
  return `${time.toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}
