import connect from 'postgres';
import { openPostgres } from '../../../src/db/postgres.ts';
import { principalOf } from '../../../src/identity/principal.ts';
import { saveDraft } from '../../../src/payees/drafts.ts';
import { newId } from '../../../src/values/ids.ts';
import { newTransfer, recordFrom } from '../calls.ts';
import { BUSIEST, idOf, payeeOf, PAYEES } from '../history/cast.ts';
import type { Side } from '../history/sides.ts';
import { RUN_EVERY } from '../history/stories.ts';
import { operatorAt, visitorAt } from '../history/visitor.ts';

const LINES = 20;

/** What the cases need of one side. The person is the busiest one, and the payee too unless a case names another. */
export async function stageOn(side: Side, tokens: string[]) {
  const { records, server, environment, databaseUrl } = side;
  const token = tokens[BUSIEST]!;
  const personId = (number: number) => principalOf(environment.OIDC_ISSUER!, `user-${number}`).id;
  const sql = connect(databaseUrl, { max: 1 });
  const database = openPostgres(databaseUrl, 1);
  const paid = await sql<{ id: string }[]>`
    select id from authorizations where principal_id = ${personId(BUSIEST)} and status = 'completed'
      and id not in (select authorization_id from cards) order by id limit 1000`;
  const [{ size } = { size: '0' }] = await sql`select max(size) as size from audit_checkpoints`;
  const idsIn = async (table: string) =>
    (await sql<{ id: string }[]>`select id from ${sql(table)}`).map(({ id }) => id);
  const call = (name: string, args: object) => recordFrom(server.port, token, name, args);

  const transfer = (more: object = {}) => ({
    ...newTransfer(),
    payee: payeeOf(BUSIEST),
    wait: false,
    ...more,
  });
  const run = () => ({
    from_account: 'main',
    wait: false,
    payments: Array.from({ length: LINES }, (_, place) => {
      const { idempotency_key: _key, ...line } = newTransfer();
      return { ...line, payee: payeeOf(place) };
    }),
  });

  return {
    records,
    principals: tokens.length,
    events: Number(size),
    port: server.port,
    token,
    operator: await operatorAt(side),
    person: await visitorAt(side, `user-${BUSIEST}`),
    personId,
    /** Some of the person's completed payments. */
    paid: paid.map(({ id }) => id),
    files: await idsIn('bank_files'),
    imports: await idsIn('bank_imports'),
    transfer,
    run,
    pending: async (more?: object) => (await call('request_transfer', transfer(more))).id,
    pendingRun: async () => (await call('request_payment_run', run())).id,
    /** Its token is filler, which is enough to show it and to unlink it. */
    card: async () => {
      const id = newId('card');
      await sql`
        insert into cards (id, principal_id, authorization_id, provider, brand, last4, expiry_month, expiry_year, sealed_token, linked_at)
        select ${id}, principal_id, id, 'bank', 'visa', '4242', 12, 2099, '', now() from authorizations
        where principal_id = ${personId(BUSIEST)} and id not in (select authorization_id from cards) limit 1`;
      return id;
    },
    draft: (number: number) =>
      saveDraft(
        database.db,
        [{ id: `new-${number}`, version: 0, isListed: false, before: null, after: payeeOf(PAYEES + number) }],
        new Date(),
      ),
    /** Leaves the next case no open request and no card of this one's. */
    clear: async () => {
      const open =
        await sql`select id from authorizations where finished_at is null and status = 'pending' and run_id is null`;
      for (const { id } of open) await call('cancel_authorization', { id });
      await sql`delete from cards`;
    },
    close: () => Promise.all([sql.end(), database.close()]),
  };
}

export type Stage = Awaited<ReturnType<typeof stageOn>>;

export function roundOf(stage: Stage, round: number) {
  // Multiples of the golden ratio spread evenly.
  const pick = (below: number) => Math.floor(((round * 0.618034) % 1) * below);
  return {
    ...stage,
    /** Another number below its argument in each round, so that no round finds the last one's rows cached. */
    pick,
    anyRecord: idOf('auth', 1 + pick(stage.records)),
    anyRun: idOf('auth', 1 + RUN_EVERY * pick(Math.floor(stage.records / RUN_EVERY))),
    ownPayment: stage.paid[pick(stage.paid.length)]!,
  };
}

export type Round = ReturnType<typeof roundOf>;
