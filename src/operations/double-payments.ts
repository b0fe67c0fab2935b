import type { Core } from '../authorizations/core.ts';
import { readAuthorizations } from '../authorizations/store.ts';
import { openDoublePayments, resolveDoublePayments } from '../requests/double-payments.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';
import { movedOn, recordOf } from './targets.ts';

const MAX_PAIRS = 100;

export async function planDoubleResolution(core: Core, action: ActionOf<'resolve_double'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  const pairs = await openDoublePayments(core.db, core.policy, { of: record.id, limit: MAX_PAIRS });
  const payments = await readAuthorizations(
    core.db,
    pairs.flatMap((pair) => [pair.authorizationId, pair.otherId]),
  );
  return {
    // Neither payer may close it.
    concerns: [record, ...payments].map(({ principalId }) => principalId),
    authorizationId: record.id,
    async run(tx) {
      if (!(await resolveDoublePayments(tx, record.id, core.clock()))) throw movedOn();
    },
  };
}
