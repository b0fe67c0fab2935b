import { randomUUID } from 'node:crypto';
import { sql as query } from 'drizzle-orm';
import postgres from 'postgres';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { requestTransfer, type TransferRequest } from '../../src/requests/transfer.ts';
import { batched, field } from '../../src/db/batched.ts';
import { principalOf, type Caller } from '../../src/identity/principal.ts';
import { parsePolicy } from '../../src/policy/file.ts';
import { addFreeze } from '../../src/policy/freezes.ts';
import { Refusal } from '../../src/values/refusal.ts';
import { countBlocked } from '../model/database.ts';
import { IBAN } from '../support/requests.ts';
import { startTestSandbox } from '../support/sandbox.ts';

// These call the step itself: only calls made in one turn of the event loop are sure to share a statement.

const POLICY = 'currencies: { EUR: { per_transfer: 100, per_24_hours: 100, per_30_days: 100 } }';
const sandbox = await startTestSandbox({
  adjust: (settings) => ({ ...settings, policy: parsePolicy(POLICY, 'the test’s policy') }),
});
const { core } = sandbox;
const sql = postgres(sandbox.databaseUrl, { onnotice() {} });
afterAll(() => Promise.all([sql.end(), sandbox.close()]));

function newCallers(count: number): Caller[] {
  return Array.from({ length: count }, () => ({
    principal: principalOf('https://identity.example', randomUUID()),
    clientId: 'agent',
  }));
}

/** The new record's id, `existing` and an id, or the refusal's code. */
async function ask(caller: Caller, amount: string, more: Partial<TransferRequest> = {}) {
  const request = { amount, currency: 'EUR', payee: { name: 'Acme Supplies GmbH', iban: IBAN }, ...more };
  return requestTransfer(core, caller, request).then(
    ({ record, existing }) => (existing ? `existing ${record.id}` : record.id),
    (error: unknown) => (error instanceof Refusal ? error.code : 'error'),
  );
}

const commitsOf = (ids: string[]) =>
  sql`select distinct xmin::text from authorizations where id in ${sql(ids)}`;
const blocked = () => countBlocked(core.db);
const NEW = expect.stringMatching(/^auth_/);

/** Keeps this principal's calls, once judged, from being stored. */
async function holdUp(principalId: string) {
  const holder = await sql.reserve();
  onTestFinished(() => holder.release());
  await holder`begin`;
  await holder`select from admissions where principal_id = ${principalId} for update`;
  return () => holder`rollback`;
}

test('calls that share a commit are each stored under their own principal, with their own event and key', async () => {
  const callers = newCallers(120);
  const ids = await Promise.all(
    callers.map((caller, index) => ask(caller, `0.${10 + (index % 90)}`, { idempotencyKey: `key ${index}` })),
  );

  const stored = await sql`
    select r.principal_id as owner, r.terms #>> '{principal,subject}' as subject, r.amount_minor::integer as cents,
      e.principal_id as about, e.actor ->> 'principalId' as actor, k.principal_id as holder, k.key
    from unnest(${ids}::text[]) with ordinality as asked (id, place)
    join authorizations r using (id)
    join audit_events e on e.authorization_id = r.id
    join idempotency_keys k on k.authorization_id = r.id
    order by place`;
  expect([...stored]).toEqual(
    callers.map(({ principal: { id, subject } }, index) => {
      return {
        owner: id,
        subject,
        cents: 10 + (index % 90),
        about: id,
        actor: id,
        holder: id,
        key: `key ${index}`,
      };
    }),
  );
  expect((await commitsOf(ids)).length).toBeLessThan(10);
});

test('each call in a batch is judged on its own principal’s history', async () => {
  const [spent, retrying, frozen, keyed, invoiced, fresh] = newCallers(6);
  await ask(spent!, '99');
  const open = await ask(retrying!, '5', { externalId: 'INV-1', idempotencyKey: 'other' });
  await ask(keyed!, '1', { idempotencyKey: 'key' });
  await ask(invoiced!, '2', { externalId: 'INV-1' });
  const freeze = { principalId: frozen!.principal.id, clientId: null, note: null, since: new Date() };
  await core.db.transaction((tx) => addFreeze(tx, freeze));

  const answers = await Promise.all(
    [spent, retrying, frozen, fresh, keyed, invoiced].map((caller) =>
      ask(caller!, '5', { externalId: 'INV-1', idempotencyKey: 'key' }),
    ),
  );

  expect(answers).toEqual([
    'over_budget',
    `existing ${open}`,
    'frozen',
    NEW,
    'idempotency_conflict',
    'already_requested',
  ]);
});

test('of one principal’s calls in a batch, one is stored and the rest are judged again', async () => {
  const [eager, other] = newCallers(2);

  const [first, second, third] = await Promise.all([ask(eager!, '60'), ask(eager!, '61'), ask(other!, '62')]);

  expect([first, second, third]).toEqual([NEW, 'over_budget', NEW]);
  expect(await commitsOf([first, third])).toHaveLength(1);
});

test('of one principal’s calls in two batches, judged on the same history, the later is judged again', async () => {
  const [caller] = newCallers(1);
  await ask(caller!, '1');
  const release = await holdUp(caller!.principal.id);

  const first = ask(caller!, '60');
  await expect.poll(blocked).toBe(1);
  const second = ask(caller!, '61');
  await expect.poll(blocked).toBe(2);
  await release();

  expect([await first, await second].toSorted()).toEqual([NEW, 'over_budget']);
});

test('a value that the database refuses fails only the call that brought it', async () => {
  const [before, odd, after] = newCallers(3);

  const answers = await Promise.all([
    ask(before!, '1'),
    ask({ ...odd!, clientId: 'agent\0' }, '1'),
    ask(after!, '1'),
  ]);

  expect(answers).toEqual([NEW, 'error', NEW]);
});

test('a batch takes its principals in the order of their ids, whatever the order of the calls', async () => {
  const callers = newCallers(8).toSorted((a, b) => a.principal.id.localeCompare(b.principal.id));
  await Promise.all(callers.map((caller) => ask(caller, '1')));
  const ids = callers.map(({ principal }) => principal.id);
  const release = await holdUp(ids[4]!);

  const answers = Promise.all(callers.toReversed().map((caller) => ask(caller, '2')));
  await expect.poll(blocked).toBe(1);
  const free = await sql`
    select principal_id from admissions where principal_id in ${sql(ids)} order by 1 for update skip locked`;
  await release();

  expect(free.map((row) => row.principal_id)).toEqual(ids.slice(5));
  expect(await answers).toEqual(callers.map(() => NEW));
});

test('in an outage a batch fails whole, and is not sent again call by call', async () => {
  await sql.unsafe(`
    create sequence tries;
    create function fail(state text) returns integer language plpgsql as $$
    begin
      perform nextval('tries');
      raise using errcode = state;
    end $$`);
  const fail = batched(
    'fail',
    { state: 'text' },
    {},
    (calls) => query`select fail(${field('state')}) from ${calls}`,
  );

  const outcomes = await Promise.allSettled([1, 2, 3].map(() => fail(core.requestPool, { state: '53100' })));

  expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'rejected']);
  expect([...(await sql`select last_value::integer as tries from tries`)]).toEqual([{ tries: 1 }]);
});
