import { randomUUID } from 'node:crypto';
import type { Core } from '../../src/authorizations/core.ts';
import { readAuthorizations } from '../../src/authorizations/store.ts';
import { unlinkCard } from '../../src/operations/unlink-card.ts';
import { personActor } from '../../src/identity/principal.ts';
import { sweep } from '../../src/jobs/handlers.ts';
import { operateOnCompany } from './company.ts';
import { errandsOf } from './errands.ts';
import { operateOnFiles } from './files.ts';
import { dueJobs, runJob } from './jobs.ts';
import { among, type Move } from './moves.ts';
import { officeOf } from './office.ts';
import { partnerOf, strangerTo } from './people.ts';
import { operateOnRun } from './runs.ts';
import { moneyBack, moneyBackAndPayAgain, payInvoiceAgain, repeatAndPay } from './second-payments.ts';
import type { World } from './world.ts';

type Opening = Exclude<Move, { kind: 'pass time' | 'land late request' | 'resume' | 'change account' }>;

/** The operation that a move starts. It does nothing if there is nothing yet to act on. */
export async function operate(world: World, core: Core, move: Opening): Promise<unknown> {
  const errands = errandsOf(world, core);
  const office = officeOf(world, core);

  switch (move.kind) {
    case 'request':
    case 'request and sign':
    case 'request and decide':
    case 'link card and pay':
    case 'request and pay': {
      const user = world.user(move.user);
      if (move.kind === 'link card and pay') await errands.linkCard(user);
      const link = await errands.request(user, move.client, {
        amount: move.amount,
        currency: move.currency,
        payeeId: move.payee,
        invoice: move.invoice,
        idempotencyKey: move.key?.toString(),
        cardId: move.byCard ? world.cards.find((card) => card.user === user)?.id : undefined,
      });
      if (move.kind === 'request') return undefined;
      if (move.kind === 'request and sign') return errands.signAs(link);
      if (move.kind === 'request and decide') {
        await errands.signAs(link);
        return office.asOperator({ type: move.type, authorization_id: link.id }, move.by);
      }
      return errands.complete(link);
    }
    case 'retry': {
      const { user, caller, wish } = among(world.links, move.pick) ?? {};
      if (!user || !caller || !wish) return undefined;
      const idempotencyKey = { same: wish.idempotencyKey, new: randomUUID(), none: undefined }[move.key];
      return errands.request(user, caller.clientId, { ...wish, idempotencyKey });
    }
    case 'repeat and pay':
      return repeatAndPay(world, core, move);
    case 'pay invoice again':
      return payInvoiceAgain(world, core, move);
    case 'money back':
      return moneyBack(world, core, move);
    case 'money back and pay again':
      return moneyBackAndPayAgain(world, core, move);
    case 'link card':
      return errands.linkCard(world.user(move.user));
    case 'unlink card': {
      const card = among(world.cards, move.pick);
      return card && unlinkCard(core, card.user.principal.id, card.id, personActor(card.user.principal));
    }
    case 'sign': {
      const link = among(world.links, move.pick);
      if (!link) return undefined;
      const { name } = link.user;
      if (move.by === 'partner') return errands.signAs(link, { visitor: world.user(partnerOf(name)) });
      if (move.by === 'stranger') return errands.signAs(link, { visitor: world.user(strangerTo(name)) });
      if (move.by === 'other key') return errands.signAs(link, { keyOf: world.user(strangerTo(name)) });
      return errands.signAs(link, { visitor: link.user, otherTerms: move.by === 'other terms' });
    }
    case 'return': {
      const redirect = among(world.redirects, move.pick);
      if (!redirect) return undefined;
      const { signer } = redirect;
      const approver = move.denied ? undefined : signer;
      return errands.comeBack(redirect, { approver, signedIn: signer, hasCookie: true });
    }
    case 'cross': {
      const redirect = among(world.redirects, move.pick);
      if (!redirect) return undefined;
      // Always from a stranger's account, so that a crossing that got through shows in the books.
      const approver = world.user(strangerTo(redirect.link.user.name));
      const browser = {
        stranger: { signedIn: approver, hasCookie: false },
        nobody: { hasCookie: false },
        'other browser': { signedIn: redirect.signer, hasCookie: false },
        'other sign-in': { signedIn: approver, hasCookie: true },
      }[move.as];
      return errands.comeBack(redirect, { approver, ...browser });
    }
    case 'stop': {
      const link = among(world.links, move.pick);
      return link && errands.stop(link, move.how);
    }
    case 'decide': {
      const ids = world.links.map(({ id }) => id);
      const stored = new Map((await readAuthorizations(core.db, ids)).map((one) => [one.id, one]));
      const id = among(
        ids.filter((one) => stored.get(one)?.status === 'awaiting_approval'),
        move.pick,
      );
      return id && office.asOperator({ type: move.type, authorization_id: id }, move.by);
    }
    case 'freeze':
      return office.freeze(move.what);
    case 'unfreeze': {
      const freeze = among(await office.freezes(), move.pick);
      return freeze && office.asOperator({ type: 'unfreeze', freeze_id: freeze.id });
    }
    case 'link identities':
      await office.offerLink(move.browser);
      return move.onlyOffered || office.accept(move.browser);
    case 'link identities and both pay':
      await office.offerLink(move.browser);
      await office.accept(move.browser);
      for (const [name, payeeId] of [
        ['ann', 'acme'],
        ['bob', 'muster'],
      ] as const) {
        const wish = { amount: move.amount, currency: 'EUR', payeeId };
        await errands.complete(await errands.request(world.user(name), 'assistant', wish));
      }
      return undefined;
    case 'accept link':
      return office.accept(move.browser);
    case 'revoke link':
      return office.revokeLink();
    case 'run job': {
      const job = among(await dueJobs(core.db, core.clock()), move.pick);
      return job && runJob(core, job);
    }
    case 'sweep':
      return sweep(core);
    case 'request run':
    case 'go on with run':
      return operateOnRun(world, core, move);
    case 'make file':
    case 'upload file':
    case 'void file':
    case 'ask again':
    case 'bank returns':
    case 'bank gives statement':
    case 'import':
      return operateOnFiles(world, core, move);
    default:
      return operateOnCompany(world, core, move);
  }
}
