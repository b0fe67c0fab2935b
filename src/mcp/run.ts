// What an agent is told of a run. Its lines are read with `list_authorizations`.
import { z } from 'zod';
import { countsByStatus } from '../authorizations/run-summary.ts';
import {
  bookedLateIn,
  countIn,
  paidIn,
  heldIn,
  isToldByLines,
  isUnderWay,
  type Tally,
} from '../authorizations/runs.ts';
import type { Status } from '../authorizations/status.ts';
import type { Run } from '../authorizations/terms.ts';
import { counted } from '../values/counted.ts';
import { decimalAmount } from '../values/money.ts';
import { quoted } from './messages.ts';
import { nextStep } from './next-step.ts';
import { refusedFields } from './refused-lines.ts';

const totals = z.array(z.object({ amount: z.string(), currency: z.string() }));

export const runFields = {
  label: z.string().optional(),
  count: z.number().optional(),
  totals: totals.optional(),
  paid_totals: totals.optional(),
  by_status: z.record(z.string(), z.number()).optional(),
  ...refusedFields,
};

type RunFacts = z.infer<z.ZodObject<typeof runFields>>;

export function runFacts({ terms }: Run, tallies: Tally[]): RunFacts & { from_account: string } {
  return {
    from_account: terms.from_account.id,
    label: terms.label ?? undefined,
    count: terms.count,
    totals: terms.totals,
    paid_totals: paidIn(tallies).map((money) => ({ amount: decimalAmount(money), currency: money.currency })),
    by_status: countsByStatus(tallies),
  };
}

export function runInWords({
  label,
  count = 0,
  totals: all = [],
  paid_totals: paid = [],
  by_status = {},
}: RunFacts): string {
  const inWords = (sums: typeof all): string =>
    sums.map(({ amount, currency }) => `${amount} ${currency}`).join(' and ');
  const statuses = Object.entries(by_status).map(([status, lines]) => `${lines} ${status}`);
  const name = label ? ` ${quoted(label)}` : '';
  return `run${name} of ${counted(count, 'payment')} for ${inWords(all)} (${statuses.join(', ')}), paid so far: ${inWords(paid) || 'nothing'}`;
}

export function nextStepOfRun(run: Run, tallies: Tally[]): string {
  if (!isToldByLines(run, tallies)) return nextStep(run);
  const lines = (...statuses: Status[]): number =>
    countIn(tallies.filter(({ status }) => statuses.includes(status)));
  const held = heldIn(tallies);
  const late = bookedLateIn(tallies);
  const unpaid = lines('declined', 'cancelled', 'expired', 'rejected', 'failed') - late;
  return [
    `${lines('completed')} of its ${counted(run.terms.count, 'payment')} completed.`,
    tallies.some(({ adjustedMinor }) => adjustedMinor > 0n) &&
      'Money has come back from some of those: see adjusted_amount on the lines.',
    lines('processing') > 0 &&
      `${lines('processing')} may have gone through: report those neither as paid nor as failed.`,
    lines('scheduled') > held &&
      `${lines('scheduled') - held} have not been sent, and ${run.byFile ? 'wait for a payment file' : 'go by themselves when due'}.`,
    held > 0 && `${held} are held, unpaid, until the finance team sends or cancels them.`,
    late > 0 &&
      `The bank paid ${late} after all, whatever their status says, and paid_totals leaves those out. Tell the user, and do not request them again.`,
    unpaid > 0 &&
      `${unpaid} ended unpaid. Read why, and request again only those that the user still wants, without the others.`,
    run.status === 'active' &&
      (isUnderWay(run, tallies)
        ? 'Call get_authorization with wait_seconds: 30 for the outcome.'
        : 'The rest can take days: tell the user, and look later.'),
    'list_authorizations with run_id gives each line. Do not request this run again.',
  ]
    .filter(Boolean)
    .join(' ');
}
