import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { createKeyring, KEY_BYTES } from '../../src/values/keyring.ts';

const [oldKey, newKey] = [randomBytes(KEY_BYTES), randomBytes(KEY_BYTES)];

test('a value opens only for the purpose that it was encrypted for', async () => {
  const keyring = createKeyring([oldKey]);
  const encrypted = await keyring.encrypt('sign-in', 'secret', ['row']);

  expect(await keyring.decrypt('provider-secret', encrypted, ['row'])).toBeUndefined();
  expect(await keyring.decrypt('sign-in', encrypted, ['row'])).toBe('secret');
});

test('a keyring that has encrypted under its new key still opens what the old one encrypted', async () => {
  const before = await createKeyring([oldKey]).encrypt('sign-in', 'before', []);
  const keyring = createKeyring([newKey, oldKey]);
  const after = await keyring.encrypt('sign-in', 'after', []);

  expect(await keyring.decrypt('sign-in', before, [])).toBe('before');
  expect(await createKeyring([oldKey]).decrypt('sign-in', after, [])).toBeUndefined();
});

test('a value that version 0.1.0 stored still opens', async () => {
  const keyring = createKeyring([Buffer.alloc(KEY_BYTES, 7)]);
  const encrypted =
    'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoiUWZYeHFwYjMifQ.Idl10xd2QEsuHFIP.Z46F30de7w.-7mjXiyf1roVYEobqoAd6Q';

  expect(await keyring.decrypt('provider-secret', encrypted, ['cards', 'card_1', 'usr_1'])).toBe('a token');
});
