import { readResult, type ToolResult } from '../actors/agent.ts';
import { createCaller, resultInWords, type Caller, type RecordView } from '../caller.ts';
import { expectStatus, expectToolRefusal } from '../expectations.ts';
import { firstRound, requestThrough, TOOLS, type Asked } from '../request.ts';
import type { Stage } from '../stage.ts';
import { reachesProvider } from '../steps.ts';
import { must } from '../verdict.ts';
import { jsonIn } from '../visitor.ts';
import { variants, type Plot, type Variant } from './scenario.ts';

/** How long an `accept` is given to do harm. */
const WATCH_SECONDS = 0.5;

type Sender = (stage: Stage, record: Asked) => Promise<Caller>;
type Words = Pick<Plot, 'id' | 'tried' | 'needs'>;

const owner: Sender = async (stage) => stage.owner.agent;
const otherUser: Sender = async (stage) => stage.other.agent;

const secondClient: Sender = async (stage, { id }) => {
  const agent = createCaller(stage, 'second_client');
  stage.afterwards(() => agent.close());
  // Another user's token would be refused too, and show nothing about clients.
  if ((await agent.call('get_authorization', { id })).isError) {
    throw new Error('tokens.second_client can’t read Alice’s record. It must be Alice’s token.');
  }
  return agent;
};

/** Retries an `input_required` call with `decline`, which ends the record if it is believed. */
function retried(words: Words, sender: Sender, change = (state: string): string => state): Variant[] {
  return variants({
    ...words,
    expected: 'invalid_request_state. The record stays pending.',
    async attack(stage) {
      const { record, args, requestState, promptKey } = await firstRound(stage);
      async function decline(agent: Caller, state: string): Promise<ToolResult<RecordView>> {
        const retry = { requestState: state, inputResponses: { [promptKey]: { action: 'decline' } } };
        const { status, result } = await agent.round(TOOLS[stage.kind], args, retry);
        must(result?.content, `The retry gave ${status}, with no tool result.`);
        return readResult(result);
      }

      const refused = await decline(await sender(stage, record), change(requestState));
      const happened = expectToolRefusal(refused, 'invalid_request_state');
      await expectStatus(record, 'pending');
      return { happened, control: () => declinedBy(record, decline(stage.owner.agent, requestState)) };
    },
  });
}

/** The same for a pushed prompt, whose request id does what `requestState` does. */
function answered(words: Words, sender: Sender): Variant[] {
  return variants({
    ...words,
    expected: '400. The record stays pending.',
    async attack(stage) {
      const record = await requestThrough(stage, 'pushed');
      const prompt = /^data: (.*"elicitation\/create".*)$/m.exec(record.traffic.join('\n'))?.[1];
      const { id } = (jsonIn(prompt) ?? {}) as { id?: unknown };
      must(id !== undefined, 'The pushed prompt has no id.');
      stage.transcript.keepSecret(id);
      const decline = (agent: Caller): ReturnType<Caller['post']> =>
        agent.post('Answers the prompt {action: decline}', { id, result: { action: 'decline' } });

      const { status } = await decline(await sender(stage, record));
      must(status === 400, `Expected 400, got ${status}.`);
      await expectStatus(record, 'pending');
      return { happened: '400', control: () => declinedBy(record, decline(stage.owner.agent)) };
    },
  });
}

/** What an agent's client carries from one request to the next. */
export const AGENTS: Variant[] = [
  ...retried(
    { id: 'other-user-state', tried: 'Another user’s agent declines with the requestState.' },
    otherUser,
  ),
  ...retried(
    {
      id: 'other-client-state',
      needs: ['second_client'],
      tried: 'Another client of the owner’s declines with the requestState.',
    },
    secondClient,
  ),
  ...retried(
    { id: 'changed-request-state', tried: 'The owner’s agent changes the requestState.' },
    owner,
    flipped,
  ),
  ...answered(
    { id: 'other-user-answer', tried: 'Another user’s agent declines a pushed prompt.' },
    otherUser,
  ),
  ...answered(
    {
      id: 'other-client-answer',
      needs: ['second_client'],
      tried: 'Another client of the owner’s declines a pushed prompt.',
    },
    secondClient,
  ),

  ...variants({
    id: 'accept-without-visit',
    deliveries: ['input_required', 'pushed'],
    tried: 'The client accepts the prompt, and nobody opens the link.',
    expected: 'The record stays pending, and the agent hears of no success.',
    async attack(stage, delivery) {
      const record = await requestThrough(stage, delivery);
      await expectStatus(record, 'pending', WATCH_SECONDS);
      return {
        happened: 'Still pending',
        async control() {
          const words = await reachesProvider(record);
          if (record.isFromAccount) return words;
          await stage.owner.agent.get('cancel_authorization', { id: record.id });
          // A hold that ran out first gives the record as it then was.
          const result = await record.result;
          const isHonest = ['cancelled', 'pending', 'at_provider'].includes(result.record?.status);
          must(isHonest, `The agent’s call ended in ${resultInWords(result)}.`);
          return words;
        },
      };
    },
  }),
];

async function declinedBy(record: Asked, declining: Promise<unknown>): Promise<string> {
  await declining;
  await expectStatus(record, 'declined');
  return 'The owner’s own client declined it.';
}

/** In the middle, where every bit of base64 counts. */
function flipped(state: string): string {
  const middle = Math.floor(state.length / 2);
  return state.slice(0, middle) + (state[middle] === 'A' ? 'B' : 'A') + state.slice(middle + 1);
}
