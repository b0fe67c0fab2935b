import type { Core } from '../../src/authorizations/core.ts';
import { errandsOf } from './errands.ts';
import type { Spelling, Wish } from './invoices.ts';
import type { WayBack } from './money-back.ts';
import { among, type MoveOf } from './moves.ts';
import { officeOf } from './office.ts';
import type { World } from './world.ts';

// The moves that go back to an earlier payment: it or its invoice is asked for again, or its money comes back.

/** Of any record while none is paid, so that a repeat of an unpaid one is tried too. */
export async function repeatAndPay(world: World, core: Core, move: MoveOf<'repeat and pay'>) {
  const { payments } = await world.bank.ledger.list();
  const paid = world.links.filter(({ id }) =>
    payments.some(({ authorization_id }) => authorization_id === id),
  );
  const link = among(paid.length > 0 ? paid : world.links, move.pick);
  if (!link?.wish) return;
  const errands = errandsOf(world, core);
  const invoice = move.keepsInvoice ? link.wish.invoice : undefined;
  const again = { ...link.wish, repeatOf: link.id, invoice, idempotencyKey: undefined };
  await errands.complete(await errands.request(link.user, link.caller.clientId, again));
}

export async function payInvoiceAgain(world: World, core: Core, move: MoveOf<'pay invoice again'>) {
  const wish = among(
    world.links.filter((link) => link.wish?.invoice),
    move.pick,
  )?.wish;
  if (!wish?.invoice) return;
  const errands = errandsOf(world, core);
  const again = copyOf({ ...wish, invoice: { ...wish.invoice, instalment: move.instalment } }, move.spelling);
  await errands.complete(await errands.request(world.user(move.user), 'assistant', again));
}

export async function moneyBack(world: World, core: Core, move: MoveOf<'money back'>) {
  await (await pickPayment(world, core, move))?.comeBack(move.way);
}

export async function moneyBackAndPayAgain(
  world: World,
  core: Core,
  move: MoveOf<'money back and pay again'>,
) {
  const payment = await pickPayment(world, core, move);
  if (!payment?.wish) return;
  const errands = errandsOf(world, core);
  const again = copyOf(payment.wish, move.spelling);

  await payment.comeBack(move.way);
  if (move.reversed === 'before asking') await payment.comeBack('reversal');
  const link = await errands.request(world.user(move.user), 'assistant', again);
  if (move.reversed === 'before signing') await payment.comeBack('reversal');
  await errands.complete(link);
  if (move.reversed === 'after paying') await payment.comeBack('reversal');
}

/** Among those in the bank's ledger, whether or not the server knows yet that they were paid. */
async function pickPayment(
  world: World,
  core: Core,
  { pick, via }: Pick<MoveOf<'money back'>, 'pick' | 'via'>,
) {
  const payment = among((await world.bank.ledger.list()).payments.toReversed(), pick);
  if (!payment) return undefined;
  return {
    wish: world.wishes.get(payment.authorization_id),
    async comeBack(way: WayBack) {
      const entry = world.bank.moneyBack.book(payment, way, via);
      if (entry) await officeOf(world, core).report(entry);
    },
  };
}

/** As anyone who holds the same invoice would type it, without the first asker's key or card. */
function copyOf({ invoice, ...wish }: Wish, spelling: Spelling): Wish {
  return {
    ...wish,
    invoice: invoice && { ...invoice, spelling },
    idempotencyKey: undefined,
    cardId: undefined,
  };
}
