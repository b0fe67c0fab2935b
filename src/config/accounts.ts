import type { Policy, AccountPolicy } from '../policy/policy.ts';
import { findAnyRail, hasConsent } from '../providers/choose.ts';
import type { Adapter } from '../providers/contract.ts';
import { RELAY_ID } from '../providers/relay/adapter.ts';
import { GROUPS } from './providers.ts';

/** What turns each built-in rail on. */
const SETTINGS_OF = new Map([
  [RELAY_ID, GROUPS['the relay']],
  ['increase', GROUPS.Increase],
  ['revolut', GROUPS.Revolut],
]);

const settingsOf = (id: string): string => new Intl.ListFormat('en-GB').format(SETTINGS_OF.get(id) ?? []);

export interface AccountProblem {
  fault: string;
  cure: string;
}

/** Why an account that names this provider could not pay, if it could not. */
export function railProblem(
  adapters: readonly Adapter[],
  { provider: id, source }: AccountPolicy,
): AccountProblem | undefined {
  const rail = findAnyRail(adapters, id);
  if (rail) {
    const fault = rail.problemWith?.(source);
    return fault ? { fault, cure: 'Mend it in the policy.' } : undefined;
  }
  const rails = adapters.filter((adapter) => !hasConsent(adapter)).map((one) => one.id);
  const useAnother =
    rails.length > 0
      ? `Set its provider to ${rails.join(' or ')}`
      : `Set its provider to ${RELAY_ID}, with ${settingsOf(RELAY_ID)}`;
  if (adapters.some((adapter) => adapter.id === id)) {
    const fault = `Its provider, ${id}, pays only with a person’s consent, so it can’t pay from a company account.`;
    return { fault, cure: `${useAnother}.` };
  }
  return {
    fault: `Its provider, ${id}, is not set up.`,
    cure: SETTINGS_OF.has(id)
      ? `Set ${settingsOf(id)}.`
      : `${useAnother}, or give startCountersign a rail of your own with that id.`,
  };
}

/** One line for each account of the policy that could not pay. */
export function accountProblems({ accounts }: Policy, adapters: readonly Adapter[]): string[] {
  return [...accounts].flatMap(([id, account]) => {
    const problem = railProblem(adapters, account);
    return problem ? [`The policy’s account ${id}: ${problem.fault} ${problem.cure}`] : [];
  });
}
