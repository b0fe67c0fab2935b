import { randomBytes } from 'node:crypto';
import { eq } from 'drizzle-orm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cards } from '../../src/cards/tables.ts';
import { openSandboxStore } from '../../src/sandbox/store.ts';
import { createKeyring } from '../../src/values/keyring.ts';
import { newUser } from '../support/requests.ts';
import { startTestSandbox, type TestSandbox } from '../support/sandbox.ts';

let sandbox: TestSandbox;
beforeAll(async () => void (sandbox = await startTestSandbox()));
afterAll(() => sandbox.close());

test('a card’s token is stored encrypted, and is useless in another person’s row', async () => {
  const { db } = sandbox.core;
  const [alice, mallory] = [await newUser(sandbox), await newUser(sandbox, 'mallory')];
  const [alices, mallorys] = [await alice.linkCard(), await mallory.linkCard()];

  const tokens = await (await openSandboxStore(db, 'bank')).list<{ jti: string }>('oidc:RefreshToken');
  const stored = await db.select().from(cards);
  expect(tokens).toHaveLength(2);
  for (const { jti } of tokens) expect(JSON.stringify(stored)).not.toContain(jti);

  const { encryptedToken } = stored.find(({ id }) => id === alices.cardId)!;
  await db.update(cards).set({ encryptedToken }).where(eq(cards.id, mallorys.cardId));
  const { id, url } = await mallory.agent.transfer({ card_id: mallorys.cardId });
  await mallory.person.complete(url);
  expect(await mallory.agent.read(id)).toMatchObject({ status: 'failed', reason: 'card_unusable' });
  expect((await sandbox.ledger()).payments).toEqual([]);
});

test('after a rotation old values open, and new ones need the new key', async () => {
  const [oldKey, newKey] = [randomBytes(32), randomBytes(32)];
  const [before, during, after] = [
    createKeyring([oldKey]),
    createKeyring([newKey, oldKey]),
    createKeyring([newKey]),
  ];
  const old = await before.encrypt('provider-secret', 'old', ['row']);
  const fresh = await during.encrypt('provider-secret', 'fresh', ['row']);

  expect(await during.decrypt('provider-secret', old, ['row'])).toBe('old');
  expect(await after.decrypt('provider-secret', fresh, ['row'])).toBe('fresh');
  expect(await after.decrypt('provider-secret', old, ['row'])).toBeUndefined();
  expect(await before.decrypt('request-state', old, ['row'])).toBeUndefined();
  expect(await before.decrypt('provider-secret', old, ['other row'])).toBeUndefined();
});
