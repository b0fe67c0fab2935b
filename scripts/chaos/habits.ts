// How everybody in the traffic behaves.
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PageAnswer } from '../../src/crossing/actors/browser.ts';
import type { Person } from '../../src/crossing/actors/person.ts';
import { WORK_HEADER, type Kind } from './work.ts';

const TRIES = 8;

export const chance = (percent: number) => randomInt(100) < percent;

/** Answers any trouble by trying again. Gives up in the end, as people do, and leaves the rest to the server. */
export async function persist<T>(work: () => Promise<T>): Promise<T | undefined> {
  for (let attempt = 1; attempt <= TRIES; attempt++) {
    try {
      return await work();
    } catch {
      await sleep(100 * attempt);
    }
  }
  return undefined;
}

/** Throws at an error page, so that `persist` tries again. */
export function unlessTrouble<Answer extends { status: number }>(answer: Answer): Answer {
  if (answer.status >= 500) throw new Error(`An error page: ${answer.status}`);
  return answer;
}

interface Signing {
  fields?: object;
  work?: Kind | undefined;
  /** Called when the passkey has signed, before the server has the assertion. */
  onAssertion?: () => unknown;
}

/** Signs as the page's script does. Gives nothing if the server refuses. */
export async function signAt(
  person: Person,
  path: string,
  { fields = {}, work, onAssertion }: Signing,
): Promise<PageAnswer | undefined> {
  const prompt = unlessTrouble(await person.post(`${path}/challenge`, fields));
  if (prompt.status !== 200) return undefined;
  const body = {
    ...fields,
    nonce: prompt.json.nonce,
    credential: person.passkey.assert(prompt.json.options),
  };
  onAssertion?.();
  const { status, json } = unlessTrouble(
    await person.post(`${path}/sign`, body, work && { [WORK_HEADER]: work }),
  );
  return status === 200 ? json : undefined;
}
