import type { Session } from '../../identity/sessions.ts';
import type { Core } from '../../authorizations/core.ts';
import { isSignable } from '../../authorizations/lifecycle.ts';
import {
  bookedLateIn,
  countIn,
  talliesOfRun,
  heldIn,
  isToldByLines,
  isUnderWay,
  type Tally,
} from '../../authorizations/runs.ts';
import type { Status } from '../../authorizations/status.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import type { Run } from '../../authorizations/terms.ts';
import type { Visited } from '../../consent/open.ts';
import { counted } from '../../values/counted.ts';
import { signerView, termsView, upNextView } from '../confirm-view.ts';
import { outcomeMessage, type Outcome } from '../outcome.ts';
import { operatorNotes } from '../operator-notes.ts';
import { linesView } from './lines-view.ts';

/** The payer's page of a run, from its request to its end. */
export async function runView(core: Core, session: Session, run: Run & Visited): Promise<object> {
  // Before the lines are read, so that a change in between reloads the page.
  const tallies = await talliesOfRun(core.db, run.id);
  const lines = await linesView(core, run);
  const common = { record: await termsView(core, run), shows: whatRunPageShows(run, tallies), lines };
  if (isSignable(run)) {
    const when = lines.whyApproval ? 'Once it is approved, each payment' : 'Each payment';
    return {
      ...common,
      ...(await signerView(core, session, run)),
      consequence: `Confirming is final. ${when} goes on its day${run.byFile ? ', through a payment file' : ''}.`,
    };
  }
  return {
    ...common,
    ...(await upNextView(core, run)),
    outcome: isToldByLines(run, tallies)
      ? progressMessage(run, tallies, lines.unwanted)
      : outcomeMessage(run),
    approverNote: (await operatorNotes(core.db, [run])).get(run.id),
    withdrawal:
      run.status === 'awaiting_approval'
        ? 'Decline'
        : tallies.some(({ status }) => status === 'scheduled') && 'Cancel what has not been sent',
  };
}

/** As `whatPageShows`, and it also changes when a line does. */
export function whatRunPageShows(run: Authorization, tallies: Tally[]): string {
  const counts = tallies.map(({ status, isStalled, count }) => `${status} ${isStalled} ${count}`).toSorted();
  return [isUnderWay(run, tallies) ? 'in_progress' : run.status, ...counts].join(' ');
}

function progressMessage({ finishedAt, byFile }: Run, tallies: Tally[], failed: number): Outcome {
  const lines = (...statuses: Status[]): number =>
    countIn(tallies.filter((one) => statuses.includes(one.status)));
  const held = heldIn(tallies);
  const late = bookedLateIn(tallies);
  const [paid, sending, scheduled] = [
    lines('completed') + late,
    lines('processing'),
    lines('scheduled') - held,
  ];
  const cameBack = tallies.some(({ adjustedMinor }) => adjustedMinor > 0n);
  const tone = failed > 0 || held > 0 || late > 0 || cameBack ? 'warning' : 'success';
  const trouble = [
    late > 0 && `The bank paid ${counted(late, 'payment')} that had ended as unpaid. Money moved.`,
    failed > 0 && `${counted(failed, 'payment')} did not go. The reasons are below.`,
    held > 0 &&
      `${counted(held, 'payment')} could not go, and now wait${held === 1 ? 's' : ''} for your finance team to send or cancel.`,
    cameBack && 'Some money has come back since.',
  ].filter((line) => line !== false);
  if (finishedAt) {
    const title = paid === 0 ? 'Nothing was paid' : `${paid} of ${counted(countIn(tallies), 'payment')} sent`;
    return {
      tone: paid === 0 && failed === 0 ? 'neutral' : tone,
      title,
      lines: [...trouble, 'Your agent can now see this.'],
    };
  }
  const ahead = [
    sending > 0 &&
      `We don’t have the bank’s last word on ${counted(sending, 'payment')}, so don’t request those again.`,
    scheduled > 0 &&
      (byFile
        ? 'Scheduled payments wait for your finance team to put them in a payment file. You can cancel each until then.'
        : 'Scheduled payments go by themselves, and you can cancel each until its day begins.'),
  ].filter((line) => line !== false);
  return { tone, title: 'This run is signed', lines: [...trouble, ...ahead, 'This page updates by itself.'] };
}
