import { and, eq, isNotNull, isNull } from 'drizzle-orm';
import { payersOf } from '../../accounts/payers.ts';
import type { ServerSettings } from '../../app/server.ts';
import type { Db } from '../../db/database.ts';
import { people } from '../../identity/tables.ts';
import { passkeys } from '../../passkeys/tables.ts';
import type { Policy } from '../../policy/policy.ts';
import { hasConsent } from '../../providers/choose.ts';
import { counted } from '../../values/counted.ts';
import { note, ok, type Finding } from './finding.ts';

export function checkUnusedRails({ policy, providers }: ServerSettings): Finding[] {
  const accounts = [...policy.accounts.values()];
  return providers
    .filter((adapter) => !hasConsent(adapter) && !accounts.some(({ provider }) => provider === adapter.id))
    .map(({ id }) =>
      note(`provider ${id}`, `No account uses it. Add one to the policy, with provider: ${id}.`),
    );
}

/** Whether anyone can sign and approve each account's payments. A new deployment has nobody yet, which is no fault. */
export async function checkAccountPeople(db: Db, { accounts }: Policy): Promise<Finding[]> {
  const findings: Finding[] = [];
  const canApprove = await hasActiveApprover(db);
  for (const [id, { unlistedPayees }] of accounts) {
    const topic = `account ${id}`;
    const { length: payers } = await payersOf(db, id);
    findings.push(
      payers > 0
        ? ok(topic, `It has ${counted(payers, 'payer')}.`)
        : note(topic, 'It has no payers yet. Add one in the console, or with `countersign admin add-payer`.'),
    );
    if (unlistedPayees === 'approve' && !canApprove) {
      const cure = 'Activate one with `countersign admin activate`.';
      findings.push(
        note(topic, `Unlisted payees need an approver, and none has an activated passkey. ${cure}`),
      );
    }
  }
  return findings;
}

async function hasActiveApprover(db: Db): Promise<boolean> {
  const found = await db
    .select({ id: people.id })
    .from(people)
    .innerJoin(passkeys, eq(passkeys.principalId, people.id))
    .where(and(eq(people.role, 'approver'), isNotNull(passkeys.activatedAt), isNull(passkeys.removedAt)))
    .limit(1);
  return found.length > 0;
}
