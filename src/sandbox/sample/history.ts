import type { SandboxStore } from '../store.ts';
import type { Stage } from './cast.ts';

interface SampleState {
  status: 'absent' | 'adding' | 'added' | 'failed';
  /** What could not be played, and why. */
  problems: string[];
}

export interface SampleHistory {
  readonly state: SampleState;
  /** Adds it once. A call during the run joins it, and a later one does nothing. Never rejects. */
  add(): Promise<SampleState>;
  /** Ends a run after its current scene. */
  close(): Promise<void>;
}

export async function openSampleHistory(stage: Stage, store: SandboxStore): Promise<SampleHistory> {
  let state = (await store.get<SampleState>('sample', 'state')) ?? { status: 'absent', problems: [] };
  let running: Promise<SampleState> | undefined;
  let closing = false;

  async function play(): Promise<SampleState> {
    // Loaded only now, so that a plain start pays nothing for it.
    const [{ createCast }, { SCENES }] = await Promise.all([import('./cast.ts'), import('./scenes.ts')]);
    // The cast's passkeys live only for one run, so a run after a broken one needs new accounts.
    const run = ((await store.get<number>('sample', 'runs')) ?? 0) + 1;
    await store.put('sample', 'runs', run);
    const cast = createCast(stage, run === 1 ? '' : `-${run}`);
    await cast.operator.arrive();

    const scenes = Object.entries(SCENES);
    const problems: string[] = [];
    for (const [name, scene] of scenes) {
      if (closing) throw new Error('The sandbox stopped.');
      await scene(cast).catch((error: Error) => problems.push(`Left out ${name}: ${error.message}`));
    }
    if (problems.length === scenes.length) return { status: 'failed', problems: problems.slice(0, 1) };
    const added: SampleState = { status: 'added', problems };
    await store.put('sample', 'state', added);
    return added;
  }

  return {
    get state() {
      return state;
    },
    async add() {
      if (state.status === 'added') return state;
      if (running) return running;
      state = { status: 'adding', problems: [] };
      running = play().catch((error: Error) => ({ status: 'failed', problems: [error.message] }));
      state = await running;
      running = undefined;
      return state;
    },
    async close() {
      closing = true;
      await running;
    },
  };
}
