import type { Environment } from './environment.ts';
import { increaseConflicts, increaseSchema } from './increase.ts';
import { relayConflicts } from './relay.ts';
import { stripeConflicts, stripeSchema } from './stripe.ts';

/** Each provider is on when any of its settings is given, and then needs them all. */
export const GROUPS = {
  'the relay': ['RELAY_URL', 'RELAY_SECRETS'],
  Revolut: ['REVOLUT_API_URL'],
  Stripe: Object.keys(stripeSchema.shape),
  Increase: Object.keys(increaseSchema.shape),
  'the bank': ['BANK_ISSUER', 'BANK_API_URL', 'BANK_CLIENT_ID', 'BANK_PRIVATE_KEY'],
};

const WAYS = Object.entries(GROUPS).map(([provider, names]) => `${names.join(', ')} for ${provider}`);

export const NO_PROVIDER = {
  fault: 'No provider is set.',
  cure: `Set ${WAYS.join('; or ')}; or give an account in the policy provider: bank-file.`,
};

export function hasProvider(given: Environment): boolean {
  return Object.values(GROUPS)
    .flat()
    .some((name) => given[name]);
}

export function providerProblems(given: Environment): string[] {
  const inUse = Object.entries(GROUPS).filter(([, names]) => names.some((name) => given[name]));
  const missing = inUse.flatMap(([provider, names]) =>
    names.filter((name) => !given[name]).map((name) => `${name} is not set, and ${provider} needs it`),
  );
  return [...missing, ...relayConflicts(given), ...stripeConflicts(given), ...increaseConflicts(given)];
}
