import { isDeepStrictEqual } from 'node:util';
import { canonicalDigestIn } from '../values/digest.ts';

interface Event {
  id: number;
  type: string;
  data: Record<string, unknown>;
}

/** What a record, or its receipt, says of itself. */
export interface Claim {
  terms: object;
  status: string;
  reason: string | null;
  statement: object | null;
  card: object | null;
}

/** The state machine's events name their stage. Others on a record, such as `adjusted`, leave it as it is. */
export function isTransition({ type, data }: Omit<Event, 'id'>): boolean {
  return type === 'requested' || data.stage !== undefined;
}

/** Takes one record's events in the order of their ids. Gives the first disagreement, if there is one. */
export function disagreement(claim: Claim, events: readonly Event[]): string | undefined {
  const [requested, ...steps] = events.filter(isTransition);
  if (requested?.type !== 'requested') return 'its events do not begin with a request';
  if (requested.data.terms_digest !== canonicalDigestIn('base64url', claim.terms)) {
    return `its terms are not the ones that event ${requested.id} froze`;
  }

  // Each step counts up, but for a failed assertion that leaves the record open. So none can be left out.
  let stage = 0;
  for (const { id, type, data } of steps) {
    if (type !== 'assertion_failed' || data.reason) stage += 1;
    if (data.stage !== stage) return `a step is missing or doubled before event ${id}`;
  }

  const last = steps.at(-1) ?? requested;
  if (last.data.status !== claim.status || (last.data.reason ?? null) !== claim.reason) {
    const logged = stateInWords(last.data);
    return `its status is ${stateInWords(claim)}, but event ${last.id} left it ${logged}`;
  }
  for (const name of ['statement', 'card'] as const) {
    const logged = steps.findLast(({ data }) => data[name])?.data[name] ?? null;
    if (!isDeepStrictEqual(claim[name], logged)) return `its ${name} is not the one that its events hold`;
  }
  return undefined;
}

function stateInWords({ status, reason }: { status?: unknown; reason?: unknown }): string {
  return typeof reason === 'string' ? `${String(status)} (${reason})` : String(status);
}
