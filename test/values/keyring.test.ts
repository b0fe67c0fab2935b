import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { createKeyring, KEY_BYTES } from '../../src/values/keyring.ts';

const [oldKey, newKey] = [randomBytes(KEY_BYTES), randomBytes(KEY_BYTES)];

test('a value opens only for the purpose that it was sealed for', async () => {
  const keyring = createKeyring([oldKey]);
  const sealed = await keyring.seal('sign-in', 'secret', ['row']);

  expect(await keyring.open('provider-secret', sealed, ['row'])).toBeUndefined();
  expect(await keyring.open('sign-in', sealed, ['row'])).toBe('secret');
});

test('a keyring that has sealed under its new key still opens what the old one sealed', async () => {
  const before = await createKeyring([oldKey]).seal('sign-in', 'before', []);
  const keyring = createKeyring([newKey, oldKey]);
  const after = await keyring.seal('sign-in', 'after', []);

  expect(await keyring.open('sign-in', before, [])).toBe('before');
  expect(await createKeyring([oldKey]).open('sign-in', after, [])).toBeUndefined();
});

test('a value that version 0.1.0 stored still opens', async () => {
  const keyring = createKeyring([Buffer.alloc(KEY_BYTES, 7)]);
  const sealed =
    'eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwia2lkIjoiUWZYeHFwYjMifQ.Idl10xd2QEsuHFIP.Z46F30de7w.-7mjXiyf1roVYEobqoAd6Q';

  expect(await keyring.open('provider-secret', sealed, ['cards', 'card_1', 'usr_1'])).toBe('a token');
});
