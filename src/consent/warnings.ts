import { and, eq, gt, isNull, ne, or, sql } from 'drizzle-orm';
import { eventsOf } from '../audit/events.ts';
import { auditEvents } from '../audit/tables.ts';
import { prepared, slot } from '../db/prepared.ts';
import { mixesLookAlikeScripts } from '../payees/look-alike.ts';
import { accountKey, nameKey } from '../payees/payee.ts';
import { addSeconds } from '../values/clock.ts';
import type { Core } from '../authorizations/core.ts';
import { DUPLICATE_WINDOW_SECONDS } from '../requests/duplicates.ts';
import { authorizations, type Authorization } from '../authorizations/tables.ts';
import { STRANGER_VISIT } from './open.ts';

export type Warning =
  'known_name_new_account' | 'look_alike_name' | 'repeats_a_payment' | 'similar_payment' | 'stranger_visit';

type Reader = Pick<Core, 'db' | 'policy'>;

// One statement, since every confirmation asks twice: for the page, and for the evidence of what it showed.
const selectHistory = prepared('payee_history', (db) => {
  const { principalId, id, payeeAccount, payeeNameKey, amountMinor, currency, status, finishedAt } =
    authorizations;
  const paidUnderName = and(eq(status, 'completed'), eq(payeeNameKey, slot('payeeNameKey')));
  const toAccount = eq(payeeAccount, slot('payeeAccount'));
  const twin = and(
    ne(id, slot('id')),
    toAccount,
    eq(amountMinor, slot('amountMinor')),
    eq(currency, slot('currency')),
    or(isNull(finishedAt), and(eq(status, 'completed'), gt(finishedAt, slot('since')))),
  );
  const visits = and(eq(auditEvents.authorizationId, slot('id')), eq(auditEvents.type, STRANGER_VISIT));
  return db
    .select({
      paidName: sql<boolean | null>`bool_or(${paidUnderName})`,
      paidNameAndAccount: sql<boolean | null>`bool_or(${and(paidUnderName, toAccount)})`,
      hasTwin: sql<boolean | null>`bool_or(${twin})`,
      hadStranger: sql<boolean>`exists (select from ${auditEvents} where ${visits})`,
    })
    .from(authorizations)
    .where(eq(principalId, slot('principalId')));
});

/** What a careful person should know before signing, most serious first. */
export async function warningsFor({ db, policy }: Reader, record: Authorization): Promise<Warning[]> {
  const { terms, ...columns } = record;
  const [history] = await selectHistory(db, {
    ...columns,
    since: addSeconds(record.createdAt, -DUPLICATE_WINDOW_SECONDS),
  });
  const warnings: Warning[] = [];
  if (terms.kind === 'transfer') {
    const listed = [...policy.payees.values()].filter(({ name }) => nameKey(name) === record.payeeNameKey);
    const knowsName = history?.paidName || listed.length > 0;
    const knowsAccount =
      history?.paidNameAndAccount || listed.some((payee) => accountKey(payee) === record.payeeAccount);
    if (knowsName && !knowsAccount) warnings.push('known_name_new_account');
    if (mixesLookAlikeScripts(terms.payee.name)) warnings.push('look_alike_name');
    if (terms.repeat_of) warnings.push('repeats_a_payment');
    // Two invoice numbers let a second payment through, and a model may merely have reworded one.
    else if (history?.hasTwin) warnings.push('similar_payment');
  }
  if (history?.hadStranger) warnings.push('stranger_visit');
  return warnings;
}

/** For the approver: all that the person was warned of when they signed, and whatever has come up since. */
export async function warningsForApprover(core: Core, record: Authorization): Promise<Warning[]> {
  const signatures = await eventsOf(core.db, record.id, 'signed');
  const shown = signatures.flatMap(({ data }) => data.warnings as Warning[]);
  return [...new Set([...shown, ...(await warningsFor(core, record))])];
}
