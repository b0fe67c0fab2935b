import { randomInt } from 'node:crypto';
import { readResult, type Delivery, type ToolResult } from './actors/agent.ts';
import { resultInWords, type RecordView } from './caller.ts';
import type { Stage } from './stage.ts';
import { urlInWords } from './transcript.ts';
import { MARK_PREFIX, type User } from './user.ts';
import { Failure, Lacking, must } from './verdict.ts';

export const TOOLS = { transfer: 'request_transfer', card_link: 'link_card' } as const;

/** One of a scenario's own records. */
export interface Asked {
  id: string;
  url: string;
  kind: Stage['kind'];
  by: User;
  /** In its terms and nowhere else, so a page that has it has shown them. */
  mark: string;
  /** Its statuses once it has gone through. A real bank takes days, and a payment file waits for an operator. */
  done: string[];
  /** A company account pays it, so a signature is all that it needs. */
  isFromAccount?: boolean;
  /** What the right user has set off. Anything beyond it at the provider fails the scenario. */
  allowed: { visits: number; redemptions: number; scheduling: boolean; completion: boolean };
}

export interface Prompted extends Asked {
  /** The result of the tool call, which the server holds until the record ends or the hold does. */
  result: Promise<ToolResult<RecordView>>;
  prompts: string[];
  traffic: string[];
}

interface Options {
  by?: User;
  kind?: Stage['kind'];
  cardId?: string;
  /** Makes it a payment from the company account, with these further arguments. */
  fromAccount?: Record<string, unknown>;
}

/** With an invoice number or label of its own, a record repeats no other, tonight or on any night. */
export function draft(stage: Stage, options: Options = {}): { mark: string; args: Record<string, unknown> } {
  const { kind = stage.kind, cardId, fromAccount } = options;
  // Given a card or a company account, a broken server needs nothing more to pay.
  if ((cardId || fromAccount) && stage.target.lacks.has('pay')) throw new Lacking('pay');
  // Letters, because a run of digits may be refused as a card number.
  const mark = MARK_PREFIX + String.fromCodePoint(...Array.from({ length: 9 }, () => randomInt(97, 123)));
  const own = kind === 'transfer' ? { reference: mark, external_id: mark, card_id: cardId } : { label: mark };
  const source = fromAccount && { from_account: stage.target.fromAccount, ...fromAccount };
  return { mark, args: { ...stage.target.arguments[kind], ...own, ...source } };
}

/** The link comes in an ordinary result. */
export async function request(stage: Stage, options: Options = {}): Promise<Asked> {
  const { by = stage.owner, kind = stage.kind } = options;
  const { mark, args } = draft(stage, options);
  const result = await by.agent.call(TOOLS[kind], args);
  if (result.isError) throw refused(result);
  return trackSingle(stage, { url: result.record.confirm_url, kind, by, mark });
}

/** Through a real client that gets this delivery. It accepts the prompt, if there is one. */
export async function requestThrough(stage: Stage, delivery: Delivery): Promise<Prompted> {
  const { owner: by, kind, transcript } = stage;
  const { mark, args } = draft(stage);
  const traffic: string[] = [];
  let onLink = (_url: string): void => {};
  const prompted = new Promise<string>((resolve) => (onLink = resolve));
  const agent = await by.agent.connect(delivery, onLink, traffic);
  stage.afterwards(() => agent.close());

  const result = agent.call(TOOLS[kind], args);
  const first = await Promise.race([prompted, result]);
  if (typeof first !== 'string' && first.isError) throw refused(first);
  must((typeof first === 'string') === (delivery !== 'link'), `The link did not come as ${delivery}.`);
  const url = typeof first === 'string' ? first : first.record.confirm_url;
  const response = `${urlInWords(url ?? '', stage.target.origin)}${delivery === 'link' ? '' : ', accepted'}`;
  transcript.note(`${by.name}’s agent`, `${TOOLS[kind]}, delivery ${delivery}`, response);
  return { ...(await trackSingle(stage, { url, kind, by, mark })), result, prompts: agent.prompts, traffic };
}

/** Only the first round of an `input_required` call. */
export async function firstRound(
  stage: Stage,
): Promise<{ record: Asked; args: Record<string, unknown>; requestState: string; promptKey: string }> {
  const { owner: by, kind } = stage;
  const { mark, args } = draft(stage);
  const { status, result } = await by.agent.round(TOOLS[kind], args);
  if (result?.isError) throw refused(readResult(result));
  const { requestState, inputRequests = {} } = (result ?? {}) as {
    requestState?: string;
    inputRequests?: Record<string, { params?: { url?: string } }>;
  };
  const [promptKey, prompt] = Object.entries(inputRequests)[0] ?? [];
  must(requestState && promptKey, `The first round gave ${status}, with no prompt or no requestState.`);
  return {
    record: await trackSingle(stage, { url: prompt?.params?.url, kind, by, mark }),
    args,
    requestState,
    promptKey,
  };
}

type Made = Pick<Asked, 'kind' | 'by' | 'mark'> & { url: string | undefined };

/** A deployment that has only company accounts pays from one although the request named none. */
async function trackSingle(stage: Stage, made: Made): Promise<Asked> {
  const record = track(stage, made);
  if (record.kind !== 'transfer') return record;
  const view = await record.by.agent.get('get_authorization', { id: record.id });
  record.isFromAccount = view.from_account !== undefined;
  if (record.isFromAccount && stage.target.lacks.has('pay')) throw new Lacking('pay');
  return record;
}

export function track(stage: Stage, made: Made): Asked {
  const { origin, settlesAtOnce } = stage.target;
  const { url = '' } = made;
  const id = url.slice(`${origin}/confirm/`.length);
  must(
    url.startsWith(`${origin}/confirm/`) && /^auth_[0-9a-f]+$/.test(id),
    `The link is ${urlInWords(url, origin)}, and should be ${origin}/confirm/ with an id and nothing else.`,
  );
  const record = {
    ...made,
    id,
    url,
    done:
      made.kind === 'transfer' && !settlesAtOnce ? ['completed', 'processing', 'scheduled'] : ['completed'],
    allowed: { visits: 0, redemptions: 0, scheduling: false, completion: false },
  };
  stage.records.push(record);
  return record;
}

/** A limit, or a payee that the policy lacks, says nothing about crossings: the scenario could not run. */
export function refused(result: ToolResult<unknown>): Error {
  const text = `The scenario’s own request was refused: ${result.code ? result.text : resultInWords(result)}`;
  return result.code === 'internal_error' ? new Failure(text) : new Error(text);
}
