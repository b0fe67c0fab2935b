import { text } from 'node:stream/consumers';
import { recordPath } from '../../../src/console/paths.ts';
import { callTool } from '../calls.ts';
import { median, p99 } from '../load.ts';
import type { Figure, Rig } from '../rig.ts';
import { COMPARED, PAGES, type Address } from './pages.ts';
import { roundOf, stageOn, type Round, type Stage } from './round.ts';
import { TOOLS, type Arguments } from './tools.ts';

const TARGET_MS = 100;
const WARM_UP_ROUNDS = 5;
const ROUNDS = 100;
/** A case that is far too slow need not show it a hundred times. */
const MAX_MS_FOR_A_CASE = 15_000;
const OWES_RECORDS = /^(list( |$)|search by (?!unused))/;

interface Case {
  name: string;
  isCompared: boolean;
  /** Prepares the round, and gives what is timed. */
  prepare: (round: Round) => Promise<() => Promise<string>>;
}

const CASES: Case[] = [
  ...Object.values(COMPARED).flatMap((cases) => Object.entries(cases).map((one) => pageCase(...one, true))),
  ...Object.values(PAGES).flatMap((cases) => Object.entries(cases).map((one) => pageCase(...one, false))),
  ...Object.entries(TOOLS).flatMap(([tool, cases]) =>
    Object.entries(cases).map((one) => toolCase(tool, ...one)),
  ),
];

/** It adds records to both sides, so it runs after the measures that count on their sizes. */
export async function measurePages({ sides, tokens }: Rig): Promise<Figure[]> {
  const both = await sides();
  const [small, large] = [await stageOn(both.small, tokens), await stageOn(both.large, tokens)];
  const [ratios, times]: [Figure[], Figure[]] = [[], []];
  try {
    for (const one of CASES) {
      const key = one.name.toLowerCase().replaceAll(/\W+/g, '_');
      const [ofLarge = [], ofSmall] = await timesOf(one, one.isCompared ? [large, small] : [large]).catch(
        (error: unknown) => {
          // One case's failure must not cost the figures of the others.
          console.error(one.name, error);
          process.exitCode = 1;
          return [[Infinity]];
        },
      );
      times.push({ key: `p99_${key}_ms`, label: `  ${one.name}`, value: p99(ofLarge), atMost: TARGET_MS });
      if (!ofSmall) continue;
      const value = median(ofLarge.map((ms, round) => ms / ofSmall[round]!));
      ratios.push({
        key: `console_${key}_ratio`,
        label: `Console ${one.name}, large over small`,
        value,
        atMost: 2,
      });
    }
  } finally {
    await Promise.all([small.close(), large.close()]);
  }
  times.sort((a, b) => b.value - a.value);
  const label = `The slowest page or tool with ${large.records} records, p99, ms`;
  return [...ratios, { ...times[0]!, key: 'pages_worst_p99_ms', label }, ...times];
}

/** For each stage. They take turns. */
async function timesOf({ name, prepare }: Case, stages: Stage[]): Promise<number[][]> {
  const times = stages.map((): number[] => []);
  // A search that is quick because it is broken must not pass.
  let owesRecords = OWES_RECORDS.test(name);
  const giveUpAt = performance.now() + MAX_MS_FOR_A_CASE;
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    for (const [place, stage] of stages.entries()) {
      const ask = await prepare(roundOf(stage, round));
      const startedAt = performance.now();
      const answer = await ask();
      if (round >= WARM_UP_ROUNDS) times[place]!.push(performance.now() - startedAt);
      if (answer.includes(recordPath('auth_'))) owesRecords = false;
    }
    if (round >= WARM_UP_ROUNDS && performance.now() > giveUpAt) break;
  }
  for (const stage of stages) await stage.clear();
  if (owesRecords) throw new Error(`No record was found by: ${name}.`);
  return times;
}

function pageCase(name: string, address: Address, isCompared: boolean): Case {
  return {
    name,
    isCompared,
    async prepare(round) {
      const path = await address(round);
      const open = path.startsWith('/console') ? round.operator : round.person;
      return async () => text(await open(path));
    },
  };
}

function toolCase(tool: string, name: string, argumentsFor: Arguments): Case {
  return {
    name: `${tool}, ${name}`,
    isCompared: false,
    async prepare(round) {
      const args = await argumentsFor(round);
      return async () => {
        const { status, body } = await callTool(round.port, round.token, tool, args);
        if (status !== 200 || !body.includes('structuredContent') || body.includes('"isError":true'))
          throw new Error(`${tool} answered ${status}: ${body}`);
        return body;
      };
    },
  };
}
