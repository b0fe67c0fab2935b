import { isDeepStrictEqual } from 'node:util';
import type { ZodType } from 'zod';

/** Its message is made of our own words only, so it may be logged. */
export class ProviderError extends Error {
  override name = 'ProviderError';
}

/** Puts a client library's own errors into safe words, and gives nothing for any other. */
type Describe = (error: Error) => string | undefined;

/** Errors of `fetch` and of SDKs carry URLs, tokens and whole answers. None leaves an adapter, not even as a `cause`. */
export async function withoutSecrets<T>(
  step: string,
  deadline: AbortSignal,
  work: () => Promise<T>,
  describe?: Describe,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const cause = deadline.aborted ? 'the deadline passed' : inSafeWords(error, describe);
    throw new ProviderError(`Could not ${step}: ${cause}`);
  }
}

/** Names the fields that are wrong, which are the schema's words, and never their values. */
export function parseAnswer<T>(schema: ZodType<T>, answer: unknown, what: string): T {
  const result = schema.safeParse(answer);
  if (result.success) return result.data;
  const fields = result.error.issues.map((issue) => issue.path.join('.') || 'the body');
  throw new ProviderError(`its ${what} is not as expected (${fields.join(', ')})`);
}

/** An answer about other terms says nothing of this order, whatever its status. */
export function requireSamePayment<Terms extends object>(
  provider: string,
  answered: Record<keyof Terms, unknown>,
  ordered: Terms,
): void {
  const fields = Object.keys(ordered) as (keyof Terms)[];
  const differing = fields.filter((field) => !isDeepStrictEqual(answered[field], ordered[field]));
  if (differing.length > 0)
    throw new ProviderError(`${provider} answered about another payment (${differing.join(', ')})`);
}

function inSafeWords(error: unknown, describe: Describe | undefined): string {
  if (!(error instanceof Error)) return 'unexpected error';
  if (error instanceof ProviderError) return error.message;
  const described = describe?.(error);
  if (described) return described;
  if (error.cause instanceof Error) return inSafeWords(error.cause, describe);
  // Node's own codes, such as ECONNREFUSED and CERT_HAS_EXPIRED.
  return 'code' in error && typeof error.code === 'string' ? error.code : error.name;
}
