import type { Core } from '../../authorizations/core.ts';
import { isStoppable } from '../../authorizations/lifecycle.ts';
import { stands } from '../../authorizations/money-back.ts';
import { linesOf } from '../../authorizations/runs.ts';
import { rootOfLines } from '../../authorizations/signing.ts';
import { moneyOf, type Run, type Transfer } from '../../authorizations/terms.ts';
import { reviewAll } from '../../consent/warnings.ts';
import { whyRunNeedsApproval } from '../../requests/approval-reason.ts';
import { refusedLinesOf, type RefusedLine } from '../../requests/refused-lines.ts';
import { displayDay } from '../../values/calendar-date.ts';
import { groupBy } from '../../values/groups.ts';
import { displayMoney } from '../../values/money.ts';
import { totalsOf } from '../../values/totals.ts';
import { personBadgeOf } from '../badge.ts';
import { operatorNotes } from '../operator-notes.ts';
import { warningMessages } from '../review-view.ts';
import { sectionsToDecide, sectionsToFollow, type PayeeGroup, type Section } from './sections.ts';

const MAX_REFUSED_SHOWN = 50;

/** Why a payment was left out, for a person. The agent gets the whole cause and the remedy. */
const LEFT_OUT: Record<string, string> = {
  already_requested: 'Its invoice is already requested or paid.',
  possible_duplicate: 'It may repeat another payment.',
  over_budget: 'It would pass a budget.',
  over_transfer_cap: 'It is above the limit for one payment.',
  payee_not_allowed: 'Its payee is not in the directory.',
  currency_not_allowed: 'This account does not pay in its currency.',
  recently_declined: 'It was declined a short while ago.',
  invalid_date: 'Its day is past, or too far ahead.',
};

export interface LinesView {
  /** The lines that are paid or still to be paid. */
  count: number;
  totals: string[];
  /** By day before the last signature, and by status after it. */
  breakdown: { label: string; count: number; total: string }[];
  sections: Section[];
  rest: PayeeGroup[];
  /** Before the last signature: the lines that have left the run. */
  gone: Section[];
  refused: { count: number; payments: object[] };
  /** How many ended unpaid by no wish of the payer's. */
  unwanted: number;
  /** These three are for signing, and absent afterwards. */
  shown?: string;
  whyApproval?: string | false;
  warnings?: string[];
}

/** All that the payer's page and the console show of a run's lines. */
export async function linesView(core: Core, run: Run): Promise<LinesView> {
  const [lines, refusals] = await Promise.all([
    linesOf(core.db, run.id, 'all'),
    refusedLinesOf(core.db, run.id),
  ]);
  const ended = lines.filter(({ finishedAt }) => finishedAt);
  const notes = await operatorNotes(core.db, ended);
  const refused = { count: refusals.length, payments: refusals.slice(0, MAX_REFUSED_SHOWN).map(refusedView) };
  const unwanted = ended.filter(
    ({ status, reason, isBookedLate }) =>
      status !== 'completed' && !isBookedLate && !reason?.endsWith('_by_person'),
  ).length;
  if (!isStoppable(run)) {
    const breakdown = totalsBy(lines, (line) => personBadgeOf(line).label);
    const counted = run.status === 'active' || run.status === 'closed' ? lines.filter(stands) : lines;
    return {
      ...totalsView(counted),
      breakdown,
      ...sectionsToFollow(lines, notes),
      gone: [],
      refused,
      unwanted,
    };
  }

  const open = lines.filter(({ finishedAt }) => !finishedAt);
  const reviewOf = await reviewAll(core, run, open);
  const now = core.clock();
  const byDay = open.toSorted((a, b) => Number(a.dueAt) - Number(b.dueAt));
  const needsApproval = run.status === 'awaiting_approval' || open.some((line) => line.needsApproval);
  return {
    ...totalsView(open),
    breakdown: totalsBy(byDay, ({ executeOn, dueAt }) =>
      executeOn && dueAt && dueAt > now ? displayDay(executeOn) : 'At once',
    ),
    ...sectionsToDecide(core, open, reviewOf),
    gone: sectionsToFollow(ended, notes).sections,
    refused,
    unwanted,
    shown: rootOfLines(open),
    whyApproval: needsApproval && (await whyRunNeedsApproval(core, open)),
    warnings: warningMessages(run, reviewOf(run)),
  };
}

function totalsView(lines: Transfer[]): Pick<LinesView, 'count' | 'totals'> {
  const totals = totalsOf(lines.map(({ terms }) => moneyOf(terms)));
  return {
    count: lines.length,
    totals: totals.toSorted((a, b) => a.currency.localeCompare(b.currency)).map(displayMoney),
  };
}

function totalsBy(lines: Transfer[], labelOf: (line: Transfer) => string): LinesView['breakdown'] {
  return [...groupBy(lines, labelOf)].map(([label, group]) => ({
    label,
    count: group.length,
    total: totalsView(group).totals.join(' and '),
  }));
}

function refusedView({ index, code, payment }: RefusedLine): object {
  return {
    ...payment,
    position: index + 1,
    amount: payment && displayMoney(moneyOf(payment)),
    why: LEFT_OUT[code] ?? 'Its details could not be used.',
  };
}
