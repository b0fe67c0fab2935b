import type { Core } from '../../src/authorizations/core.ts';
import { linesOf } from '../../src/authorizations/runs.ts';
import { mustRead } from '../../src/authorizations/store.ts';
import { refusedLinesOf } from '../../src/requests/refused-lines.ts';
import { requestRun } from '../../src/requests/run.ts';
import { companyWish } from './company.ts';
import { errandsOf } from './errands.ts';
import { asTyped, type Wish } from './invoices.ts';
import { among, type MoveOf, type RunMove } from './moves.ts';
import { officeOf } from './office.ts';
import { ACCOUNT_ID } from './policy.ts';
import type { Run, World } from './world.ts';

/** The moves that are about a run as a whole. Its lines are links too, so every other move can meet them. */
export async function operateOnRun(world: World, core: Core, move: RunMove): Promise<void> {
  const run = move.kind === 'request run' ? await request(world, core, move) : among(world.runs, move.pick);
  if (!run) return;
  const errands = errandsOf(world, core);
  const office = officeOf(world, core);

  async function approve(rejections: number[]) {
    if ((await mustRead(core.db, run!.id)).status !== 'awaiting_approval') return;
    const ids = new Set(rejections.map((pick) => among(run!.lines, pick)!.id));
    const rejected = [...ids].map((id) => ({ id, reason: 'Not ordered' }));
    await office.asOperator({ type: 'approve', authorization_id: run!.id, rejected });
  }

  for (const step of move.steps) {
    const line = among(run.lines, move.line)!;
    if (step === 'drop line') await errands.stop(line, 'decline');
    else if (step === 'cancel line') await errands.stop(line, 'cancel');
    else if (step === 'cancel') await errands.stop(run, 'cancel');
    else if (step === 'sign') await errands.signAs(run);
    else if (step === 'reject') await office.asOperator({ type: 'reject', authorization_id: run.id });
    else await approve(move.rejections);
  }
}

async function request(world: World, core: Core, move: MoveOf<'request run'>): Promise<Run> {
  const user = world.user(move.user);
  const caller = { principal: user.principal, clientId: move.client };
  // The reference tells which line a wish became.
  const wishes: Wish[] = move.lines.map((line, place) => ({
    ...companyWish(line, core.clock()),
    reference: `Line ${'abcdef'[place]}`,
  }));
  const ask = (lines: Wish[]) =>
    requestRun(core, caller, { fromAccount: ACCOUNT_ID, lines: lines.map(asTyped) });

  if (move.askedBefore) await ask(wishes.toReversed());
  const { record, existing } = await ask(wishes);
  if (existing) world.note('repeat answered with its run');
  for (const { code } of await refusedLinesOf(core.db, record.id)) world.note(`line refused: ${code}`);

  const stored = await linesOf(core.db, record.id, 'all');
  const lines = wishes.flatMap((wish) => {
    const id = stored.find(({ terms }) => terms.reference === wish.reference)?.id;
    if (id) world.wishes.set(id, wish);
    return id ? [{ id, user, caller, wish }] : [];
  });
  const run = { id: record.id, user, caller, lines };
  world.runs.unshift(run);
  world.links.unshift(run, ...lines);
  return run;
}
