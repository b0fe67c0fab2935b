// Puts beside each exception of a page what was signed, what the bank said, and what an operator can do about it.
import { inArray } from 'drizzle-orm';
import type { Core } from '../../authorizations/core.ts';
import { readAuthorizations } from '../../authorizations/store.ts';
import { isTransfer, moneyOf, type Transfer } from '../../authorizations/terms.ts';
import type { Exception } from '../../books/exceptions/list.ts';
import { payersUnder } from '../../books/lumps.ts';
import type { EntryRow } from '../../books/match.ts';
import { statusesOf, type StatusRow } from '../../books/statuses.ts';
import { suggestDebits, suggestPayments, type Suggestion } from '../../books/suggestions.ts';
import { bankEntries } from '../../books/tables.ts';
import { displayTime } from '../../values/time-zone.ts';
import { displayAccount } from '../../payees/payee.ts';
import { noticesOf } from '../../payments/notices.ts';
import { displayMoney } from '../../values/money.ts';
import { actorInWords } from '../messages/events.ts';
import { consoleBadgeOf } from '../messages/records.ts';
import { loadNames } from '../names.ts';
import { recordPath } from '../paths.ts';
import type { WhyNot } from '../standing.ts';
import { shortDay } from '../zone.ts';
import { entriesOfPayments, entryView } from './entries.ts';
import { gapInWords, missingInWords, statusInWords } from './messages.ts';

const SUGGESTIONS_SHOWN = 5;

export async function itemViews(
  core: Core,
  whyNot: WhyNot,
  exceptions: Exception[],
): Promise<Pick<Exception, 'kind'>[]> {
  const { db } = core;
  const paymentIds = exceptions.flatMap(({ authorizationId }) => authorizationId ?? []);
  const entryIds = exceptions.flatMap(({ entryId }) => entryId ?? []);
  const payments = (await readAuthorizations(db, paymentIds)).filter(isTransfer);
  const booked = await entriesOfPayments(db, paymentIds);
  const loose = await db.select().from(bankEntries).where(inArray(bankEntries.id, entryIds));
  const payers = await payersUnder(db, entryIds);
  const statuses = await statusesOf(db, paymentIds);
  const notices = await noticesOf(db, paymentIds);
  const forPayments = await suggestDebits(core, paymentIds);
  const forEntries = await suggestPayments(
    core,
    loose.filter(({ isDebit, batchOf }) => isDebit && !batchOf),
  );
  const names = await loadNames(
    core,
    exceptions.map(({ explanation }) => explanation?.actor),
  );

  return exceptions.map(({ id, kind, accountId, key, day, authorizationId, entryId, gap, explanation }) => {
    const payment = payments.find((one) => one.id === authorizationId);
    const entry = loose.find((one) => one.id === entryId);
    const suggestions = payment
      ? forPayments.filter((one) => one.payment.id === payment.id)
      : forEntries.filter((one) => one.entry.id === entryId);
    return {
      id,
      kind,
      account: names.account(accountId),
      day: shortDay(day),
      headline: headlineOf(payment, entry),
      signed: payment && signedView(payment),
      entries: (entry ? [entry] : booked.filter((one) => one.authorizationId === authorizationId)).map(
        entryView,
      ),
      reports: [
        ...reportViews(statuses.get(authorizationId ?? '') ?? []),
        ...notices
          .filter((one) => one.authorizationId === authorizationId)
          .map(({ text }) => ({ words: 'Notice', text })),
      ],
      gap: kind === 'list_behind' ? missingInWords(day, key) : gap && gapInWords(gap),
      suggestions: suggestions.slice(0, SUGGESTIONS_SHOWN).map((one) => suggestionView(one, whyNot)),
      moreSuggestions: Math.max(suggestions.length - SUGGESTIONS_SHOWN, 0),
      rule: kind === 'unauthorized' && entry && ruleFor(entry),
      explanation: explanation && {
        note: explanation.note,
        by: actorInWords(explanation.actor, names),
        at: displayTime(new Date(explanation.at)),
      },
      whyNot: whyNot(payment?.principalId, ...(payers.get(entryId ?? '') ?? [])),
    };
  });
}

function headlineOf(payment: Transfer | undefined, entry: EntryRow | undefined): object {
  if (payment)
    return { amount: displayMoney(moneyOf(payment.terms)), direction: 'to', name: payment.terms.payee.name };
  return entry ? entryView(entry) : { amount: 'Statements are missing' };
}

function signedView(payment: Transfer): object {
  const { id, terms, signedAt } = payment;
  return {
    href: recordPath(id),
    heading: signedAt ? 'Signed' : 'Requested, and never signed',
    amount: displayMoney(moneyOf(terms)),
    name: terms.payee.name,
    account: displayAccount(terms.payee),
    text: terms.reference ?? terms.external_id,
    badge: consoleBadgeOf(payment),
  };
}

/** A report that came twice shows once. */
function reportViews(rows: StatusRow[]): object[] {
  const views = rows.map(({ code, reasons, text }) => ({
    words: statusInWords(code),
    codes: [code, ...reasons].join(', '),
    text,
  }));
  return [...new Map(views.map((view) => [`${view.codes} ${view.text}`, view]))]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([, view]) => view);
}

function suggestionView({ entry, payment }: Suggestion, whyNot: WhyNot): object {
  return {
    entry: entryView(entry),
    signed: signedView(payment),
    target: { account_id: entry.accountId, movement: entry.movement, authorization_id: payment.id },
    whyNot: whyNot(payment.principalId),
  };
}

/** As narrow as the debit allows. Whoever orders a payment chooses its words, so they come last. */
function ruleFor({ accountId, category, counterpartyName, counterpartyAccount, text }: EntryRow): object {
  const words = (counterpartyName ?? text).slice(0, 100);
  return {
    accountId,
    label: words,
    category,
    account: counterpartyAccount,
    words: category || counterpartyAccount ? '' : words,
  };
}
