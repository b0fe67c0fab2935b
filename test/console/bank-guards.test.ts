import { expect, test } from 'vitest';
import { downloadsOf } from '../../src/books/files.ts';
import { bankImports } from '../../src/books/tables.ts';
import { unknownOutcomes } from '../../src/console/queries/records.ts';
import { readFromDatabase } from '../../src/app/metrics-from-database.ts';
import type { JobQueue } from '../../src/jobs/queue.ts';
import { HOUR_SECONDS } from '../../src/values/clock.ts';
import { openBooks } from '../books/bank.ts';
import { newOperator } from '../support/operator.ts';
import { createPerson } from '../support/person.ts';
import { newAccount } from '../support/sandbox.ts';

const { sandbox, core, olga, omar, newFileAccount, advanceClock, events, audited } = await openBooks();

async function newFile() {
  const books = await newFileAccount();
  await books.sign(books.lines(2));
  const id = await books.makeFile();
  return { ...books, id, path: `/console/files/${id}/download` };
}

async function ask(person: Pick<typeof olga, 'jar'>, path: string, init: RequestInit = {}) {
  const cookie = await person.jar.getCookieString(sandbox.origin);
  const headers = { ...(init.headers as Record<string, string>), cookie };
  const response = await fetch(sandbox.origin + path, { ...init, headers, redirect: 'manual' });
  return { status: response.status, text: await response.text() };
}

test('HEAD, a prefetch and another site’s link download nothing, and each real download is audited', async () => {
  const { id, path } = await newFile();
  expect((await ask(olga, path, { method: 'HEAD' })).status).toBe(404);
  for (const [name, value] of [
    ['sec-purpose', 'prefetch;prerender'],
    ['purpose', 'prefetch'],
    ['sec-fetch-site', 'cross-site'],
  ] as const)
    expect((await ask(olga, path, { headers: { [name]: value } })).status).toBe(403);
  expect(await downloadsOf(core.db, id)).toEqual([]);

  const first = await ask(olga, path);
  expect([first.text, await ask(olga, path)]).toEqual([expect.stringContaining('pain.001'), first]);
  expect((await events('file_downloaded')).filter(({ data }) => data.file_id === id)).toHaveLength(2);
});

test('nobody downloads a file unaware that another has it', async () => {
  const { id, path } = await newFile();
  await ask(olga, path);
  expect((await ask(omar, `${path}?seen=0`)).status).toBe(303);
  expect(await downloadsOf(core.db, id)).toHaveLength(1);
  expect((await ask(omar, `${path}?seen=1`)).text).toContain('pain.001');
});

test('a viewer, an approver with no passkey and a frozen one can neither download nor upload', async () => {
  const { id, path, account, iban } = await newFile();
  const [viewer, frozen] = [await newOperator(sandbox, 'operator-viewer'), await newOperator(sandbox)];
  await audited(olga, { type: 'freeze_person', principal_id: frozen.id });
  const newcomer = createPerson(sandbox, newAccount('operator'));
  const body = await sandbox.statement(iban);

  for (const person of [viewer, frozen, newcomer]) {
    const { text } = await person.open(`/console/files/${id}`);
    expect(text).toMatch(/Nobody has this file yet/);
    expect(text).not.toContain('/download');
    expect((await ask(person, path)).status).toBe(403);
    const headers = {
      origin: sandbox.origin,
      accept: 'application/json',
      'content-type': 'application/octet-stream',
      'csrf-token': /name="csrf-token" content="([^"]+)"/.exec(text)![1]!,
    };
    const upload = await ask(person, `/console/accounts/${account.id}/uploads`, {
      method: 'POST',
      headers,
      body,
    });
    expect(JSON.parse(upload.text).code).toBe('not_an_approver');
  }
  expect([await downloadsOf(core.db, id), await core.db.$count(bankImports)]).toEqual([[], 0]);
});

test('a payment in a file is no unknown outcome while the bank has time', async () => {
  await newFile();
  advanceClock(HOUR_SECONDS);
  expect(await unknownOutcomes(core.db, core.clock(), 9)).toEqual([]);
  const registry = await readFromDatabase(core, (core.jobs as JobQueue).boss);
  expect(await registry.metrics()).toContain('countersign_oldest_unknown_outcome_seconds 0\n');
});
