import { adapterStateOf } from '../../app/core.ts';
import { railProblem } from '../../config/accounts.ts';
import { findRail } from '../../providers/choose.ts';
import { rehearse } from '../../providers/rehearsal.ts';
import { printable } from '../../values/printable.ts';
import { withDeployment } from '../host.ts';
import { chosenAccounts } from './task.ts';

export function rehearseAccount(typedId: string): Promise<void> {
  return withDeployment(async ({ settings, database }) => {
    const [account] = chosenAccounts(settings, [typedId]);
    if (!account) return;
    const problem = railProblem(settings.providers, account);
    if (problem) throw new Error(`${problem.fault} ${problem.cure}`);
    const rail = findRail(settings.providers, account.provider);
    if (!rail?.rehearsal) {
      throw new Error(
        `The account ${account.source.id} is not at a bank’s sandbox, so nothing was sent. Rehearse with the sandbox’s address and test credentials.`,
      );
    }
    // Only now, and no other adapter, because opening one may send a request with a live key.
    await rail.open?.(adapterStateOf(settings, database.db, rail.id));

    const counts = { passed: 0, FAILED: 0, skipped: 0 };
    const deadline = (): AbortSignal => AbortSignal.timeout(settings.providerDeadlineSeconds * 1000);
    for await (const { verdict, claim, why } of rehearse({
      rail,
      rehearsal: rail.rehearsal,
      account,
      deadline,
    })) {
      counts[verdict] += 1;
      console.log(printable(`${verdict.padEnd(9)}${claim}${why ? ` (${why})` : ''}`));
    }
    console.log(`\n${counts.passed} passed, ${counts.FAILED} failed and ${counts.skipped} were skipped.`);
    if (counts.FAILED > 0) process.exitCode = 1;
  });
}
