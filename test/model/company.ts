import type { Core } from '../../src/authorizations/core.ts';
import { readAuthorizations } from '../../src/authorizations/store.ts';
import { releaseAllDue } from '../../src/payments/due.ts';
import { dayAt, daysAfter } from './calendar.ts';
import { errandsOf } from './errands.ts';
import type { Wish } from './invoices.ts';
import { among, type CompanyMove, type CompanyPayment } from './moves.ts';
import { officeOf } from './office.ts';
import { addPasskey, dropPasskey, enrolAgain, type Name } from './people.ts';
import { ACCOUNT_ID, UNLISTED_PAYEE } from './policy.ts';
import type { World } from './world.ts';

export function companyWish({ amount, payee, invoice, inDays }: CompanyPayment, now: Date): Wish {
  return {
    amount,
    currency: 'EUR',
    ...(payee === 'unlisted' ? { payee: UNLISTED_PAYEE } : { payeeId: payee }),
    invoice,
    fromAccount: ACCOUNT_ID,
    executeOn: inDays === undefined ? undefined : daysAfter(dayAt(now), inDays),
  };
}

/** The moves that pay from the company's account, and those that come between a signature and its release. */
export async function operateOnCompany(
  world: World,
  core: Core,
  move: Exclude<CompanyMove, { kind: 'change account' }>,
): Promise<unknown> {
  const errands = errandsOf(world, core);
  const office = officeOf(world, core);
  const membershipOf = (name: Name) => ({
    principal_id: world.user(name).principal.id,
    account_id: ACCOUNT_ID,
  });

  switch (move.kind) {
    case 'pay from account': {
      const link = await errands.request(world.user(move.user), move.client, companyWish(move, core.clock()));
      if (move.upTo === 'request') return undefined;
      return move.upTo === 'signature' ? errands.signAs(link) : errands.complete(link);
    }
    case 'release':
      return releaseAllDue(core);
    case 'decide on scheduled': {
      const ids = world.links.map(({ id }) => id);
      const records = await readAuthorizations(core.db, ids);
      const scheduled = records
        .filter(({ status }) => status === 'scheduled')
        .toSorted((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
      const held = scheduled.filter(({ heldFor }) => heldFor);
      // One that is not held too, which no operator may send early.
      const record = among(move.type === 'resume' && held.length > 0 ? held : scheduled, move.pick);
      return record && office.asOperator({ type: move.type, authorization_id: record.id });
    }
    case 'add payer':
      return office.asHost({ type: 'add_payer', ...membershipOf(move.user) });
    case 'remove payer':
      await office.asOperator({ type: 'remove_payer', ...membershipOf(move.user) });
      return move.addedAgain && office.asHost({ type: 'add_payer', ...membershipOf(move.user) });
    case 'recover': {
      const user = world.user(move.user);
      await office.asHost({ type: 'recover', principal_id: user.principal.id });
      if (move.user === 'ann' || move.user === 'bob') world.signers.clear();
      await enrolAgain(world.base, user);
      return move.addedAgain && office.asHost({ type: 'add_payer', ...membershipOf(move.user) });
    }
    case 'replace passkey': {
      const user = world.user(move.user);
      const old = await addPasskey(world.base, user);
      return old && dropPasskey(core, user, old);
    }
  }
}
