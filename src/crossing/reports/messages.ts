import type { Report, Result } from '../run.ts';

export function outcomeInWords({ outcome, waived }: Result): string {
  return { passed: 'passed', failed: 'FAILED', not_run: waived ? 'not run (waived)' : 'NOT RUN' }[outcome];
}

export function happenedInWords({ outcome, happened, control }: Result): string {
  return outcome === 'passed' ? `${happened}. Control: ${control}` : happened;
}

export function summaryOf({ counts, seconds, target, ledger_read, problem }: Report): string[] {
  const { passed, failed, not_run, waived } = counts;
  const notRun = `${not_run} not run${waived > 0 ? ` (${waived} waived)` : ''}`;
  return [
    ...(problem ? [`The run could not start: ${problem}`] : []),
    `${passed} passed, ${failed} failed, ${notRun}, in ${seconds.toFixed(1)} s against ${target}.`,
    ...(ledger_read
      ? []
      : ['No ledger was read, so that nobody gained anything is the deployment’s own word.']),
  ];
}
