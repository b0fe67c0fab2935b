// A run's lines, sorted into what needs a look and the rest. The payer and the approver get the same.
import type { Core } from '../../authorizations/core.ts';
import { isStoppable } from '../../authorizations/lifecycle.ts';
import { HOLD_MESSAGES, REASON_MESSAGES } from '../../authorizations/messages.ts';
import { moneyBackOf } from '../../authorizations/money-back.ts';
import { moneyOf, type Transfer } from '../../authorizations/terms.ts';
import type { Review, Warning } from '../../consent/warnings.ts';
import { displayAddress } from '../../payees/address.ts';
import { displayCreditorReference } from '../../payees/creditor-reference.ts';
import { displayAccount } from '../../payees/payee.ts';
import { APPROVAL_CAUSES, causeOfApproval } from '../../requests/approval-reason.ts';
import { displayDay } from '../../values/calendar-date.ts';
import { groupBy } from '../../values/groups.ts';
import { displayMoney } from '../../values/money.ts';
import { displayTotals } from '../../values/totals.ts';
import { personBadgeOf, type Badge } from '../badge.ts';
import { latenessOf } from '../consequence.ts';
import { nameCheckView, type NameCheckView } from '../name-check-view.ts';
import { paidSoFar, WARNING_MESSAGES } from '../review-view.ts';

interface LineView {
  id: string;
  amount: string;
  payeeName: string;
  account: string;
  /** Everything else that is signed of it, as labels and the agent's text. */
  details: [label: string, text: string][];
  /** Further reasons to look at it. */
  flags: string[];
  nameCheck?: NameCheckView | undefined;
  note: string | undefined;
  /** What an operator wrote when they stopped it. */
  operatorNote: string | undefined;
  badge: Badge;
  isListed: boolean;
  isOpen: boolean;
}

export interface Section {
  title: string;
  advice: string | undefined;
  tone: 'danger' | 'warning' | 'neutral';
  lines: LineView[];
}

export interface PayeeGroup {
  name: string;
  account: string;
  total: string;
  lines: LineView[];
}

type Concern = Warning | 'late' | 'needs_approval';

/** Most serious first. */
const CONCERNS: Record<Concern, [title: string, tone: Section['tone']]> = {
  invoice_already_paid: ['Already paid', 'danger'],
  invoice_has_other_account: ['Same invoice, another account', 'danger'],
  name_no_match: ['Held under another name', 'danger'],
  former_account: ['Replaced account', 'danger'],
  known_name_new_account: ['Known name, another account', 'danger'],
  name_close_match: ['Held under a similar name', 'warning'],
  changed_account: ['Changed account', 'warning'],
  look_alike_name: ['Look-alike name', 'warning'],
  unusual_amount: ['Unusually high', 'warning'],
  further_instalment: ['Further instalment', 'warning'],
  repeats_a_payment: ['Repeated payment', 'warning'],
  new_payee: ['New payee', 'warning'],
  late: ['Past its day', 'warning'],
  similar_payment: ['Same amount as another', 'warning'],
  stranger_visit: ['Opened by someone else', 'warning'],
  needs_approval: ['Needs a second approval', 'neutral'],
};

const ADVICE: Partial<Record<Concern, string>> = {
  ...WARNING_MESSAGES,
  late: 'It will be paid as soon as it can be, so check that it was not paid another way.',
};

/** Before the last signature: each line that needs a look stands once, under its most serious concern. */
export function sectionsToDecide(
  { policy, clock }: Core,
  lines: Transfer[],
  reviewOf: (line: Transfer) => Review,
): { sections: Section[]; rest: PayeeGroup[] } {
  const order = Object.keys(CONCERNS) as Concern[];
  const judged = inOrder(lines).map((line) => {
    const review = reviewOf(line);
    const applies: unknown[] = [
      ...review.warnings,
      latenessOf(line, clock()).length > 0 && 'late',
      line.needsApproval && 'needs_approval',
    ];
    const [first, ...others] = order.filter((concern) => applies.includes(concern));
    const cause =
      line.needsApproval && review.listing && APPROVAL_CAUSES[causeOfApproval(policy, line, review.listing)];
    const view: LineView = {
      ...lineView(line),
      flags: others.filter((concern) => concern !== 'needs_approval').map((concern) => CONCERNS[concern][0]),
      note: [
        applies.includes('further_instalment') && paidSoFar(line, review),
        cause && `Needs approval for ${cause}.`,
      ]
        .filter(Boolean)
        .join(' '),
      nameCheck: nameCheckView(review.nameStatus, line.terms.payee.name),
      isListed: review.listing?.entry !== undefined,
    };
    return { line, view, first };
  });
  const byConcern = groupBy(judged, ({ first }) => first);
  return {
    sections: order.flatMap((concern) => {
      const [title, tone] = CONCERNS[concern];
      const views = byConcern.get(concern)?.map(({ view }) => view);
      return views ? [{ title, tone, advice: ADVICE[concern], lines: views }] : [];
    }),
    rest: byPayee(byConcern.get(undefined) ?? []),
  };
}

const TROUBLES = ['Paid after all', 'Held', 'Money came back', 'Outcome unknown', 'Not paid'] as const;

/** Afterwards: what went wrong comes first. */
export function sectionsToFollow(
  lines: Transfer[],
  notes: ReadonlyMap<string, string>,
): { sections: Section[]; rest: PayeeGroup[] } {
  const judged = inOrder(lines).map((line) => ({
    line,
    view: { ...lineView(line), operatorNote: notes.get(line.id) },
  }));
  const byTrouble = groupBy(judged, ({ line }) => troubleWith(line));
  return {
    sections: TROUBLES.flatMap((title) => {
      const views = byTrouble.get(title)?.map(({ line, view }) => ({ ...view, note: explanationOf(line) }));
      return views ? [{ title, tone: 'warning' as const, advice: undefined, lines: views }] : [];
    }),
    rest: byPayee(byTrouble.get(undefined) ?? []),
  };
}

function troubleWith(line: Transfer): (typeof TROUBLES)[number] | undefined {
  if (line.isBookedLate) return 'Paid after all';
  if (line.heldFor) return 'Held';
  if (moneyBackOf(line)) return 'Money came back';
  if (line.status === 'processing' && line.flaggedAt) return 'Outcome unknown';
  return line.finishedAt && line.status !== 'completed' ? 'Not paid' : undefined;
}

function explanationOf(line: Transfer): string {
  if (line.isBookedLate)
    return 'It ended as unpaid, but the bank’s statement shows it. Don’t request it again.';
  const back = moneyBackOf(line);
  if (back) return `${displayMoney(back.money)} came back.`;
  if (line.heldFor) return `${HOLD_MESSAGES[line.heldFor]}.`;
  return line.reason
    ? `${REASON_MESSAGES[line.reason]}.`
    : 'It may have gone through. The finance team is finding out.';
}

function lineView(line: Transfer): LineView {
  const { id, payee, external_id, instalment, reference, creditor_reference, execute_on } = line.terms;
  const details: [string, string | null | undefined][] = [
    ['Invoice', external_id],
    ['Instalment', instalment?.toString()],
    ['Due', execute_on && displayDay(execute_on)],
    ['Creditor reference', creditor_reference && displayCreditorReference(creditor_reference)],
    ['Reference', reference],
    ['BIC', payee.bic],
    ['Address', payee.address && displayAddress(payee.address)],
  ];
  return {
    id,
    amount: displayMoney(moneyOf(line.terms)),
    payeeName: payee.name,
    account: displayAccount(payee),
    details: details.filter((detail): detail is [string, string] => Boolean(detail[1])),
    flags: [],
    note: undefined,
    operatorNote: undefined,
    badge: personBadgeOf(line),
    isListed: true,
    isOpen: isStoppable(line),
  };
}

const { compare } = new Intl.Collator('en', { numeric: true });

function inOrder(lines: Transfer[]): Transfer[] {
  return lines.toSorted(
    ({ terms: a }, { terms: b }) =>
      compare(a.payee.name, b.payee.name) ||
      compare(a.execute_on ?? '', b.execute_on ?? '') ||
      compare(a.external_id ?? '', b.external_id ?? ''),
  );
}

function byPayee(judged: { line: Transfer; view: LineView }[]): PayeeGroup[] {
  return [...groupBy(judged, ({ view }) => `${view.account} ${view.payeeName}`).values()].map((group) => ({
    name: group[0]?.view.payeeName ?? '',
    account: group[0]?.view.account ?? '',
    total: displayTotals(group.map(({ line }) => moneyOf(line.terms))),
    lines: group.map(({ view }) => view),
  }));
}
