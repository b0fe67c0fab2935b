import { is, Placeholder } from 'drizzle-orm';
import postgres from 'postgres';
import { afterAll, expect, test, vi } from 'vitest';
import { expireOverdue } from '../../src/authorizations/expire.ts';
import { openAuthorizations } from '../../src/authorizations/read.ts';
import { requestTransfer } from '../../src/requests/transfer.ts';
import { principalOf } from '../../src/identity/principal.ts';
import { startTestSandbox } from '../support/sandbox.ts';

const sandbox = await startTestSandbox();
const sql = postgres(sandbox.databaseUrl, { max: 1, onnotice() {} });
afterAll(() => Promise.all([sql.end(), sandbox.close()]));

const addOthers = (count: number, status: 'pending' | 'expired') => sql`
  insert into authorizations (id, principal_id, client_id, terms, created_at, fingerprint, needs_approval, status,
    reason, stage, failed_assertions, sends, expires_at, finished_at)
  select ${status} || n, 'other ' || n % 200, 'agent', '{}', now(), '', false, ${status},
    ${status === 'expired' ? 'any' : null}, 0, 0, 0, now() + interval '1 hour',
    case when ${status === 'expired'} then now() - n % 365 * interval '1 day' end
  from generate_series(1, ${count}) as n`;

test('one principal’s calls read nobody else’s records, although statistics date from a time when none was open', async () => {
  await sql`alter table authorizations set (autovacuum_enabled = false)`;
  await addOthers(20_000, 'expired');
  await sql`vacuum analyze authorizations`;
  await addOthers(1000, 'pending');
  // Through one pool, so that one spy sees all, and the server's jobs are on the other.
  const core = { ...sandbox.core, db: sandbox.core.requestPool };
  const sent = vi.spyOn(core.db._.session, 'prepareQuery');
  const caller = { principal: principalOf('https://identity.example', 'alice'), clientId: 'agent' };
  const request = { amount: '5', currency: 'EUR', payeeId: 'acme' };

  await requestTransfer(core, caller, request);
  await requestTransfer(core, caller, request);
  await openAuthorizations(core.db, caller.principal.id);
  await expireOverdue({ ...core, clock: () => new Date(Date.now() + 2 * 3600_000) }, 'nobody');

  const reads = sent.mock.calls
    .map(([query]) => query)
    .filter(
      ({ sql: text, params }) => text.startsWith('select') && !params.some((param) => is(param, Placeholder)),
    );
  expect(reads).toHaveLength(5);
  for (const { sql: text, params } of reads) {
    const plan = (await sql.unsafe(`explain analyze ${text}`, params as string[]).values()).join('\n');
    expect(plan).not.toMatch(/Rows Removed by Filter: \d\d/);
  }
});
