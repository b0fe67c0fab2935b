import { hkdfSync, subtle } from 'node:crypto';
import { FlattenedEncrypt, flattenedDecrypt, type CryptoKey } from 'jose';

/** Each purpose has its own derived key, so a value encrypted for one is noise to the others. */
type Purpose = 'provider-secret' | 'request-state' | 'mcp-session' | 'sign-in';

export interface Keyring {
  /** Encrypts under the first key. `boundTo` is authenticated but not stored: opening needs it again. */
  encrypt(purpose: Purpose, plaintext: string, boundTo: readonly string[]): Promise<string>;
  /** Gives undefined for a value that was changed, moved, or encrypted under a key no longer held. */
  decrypt(purpose: Purpose, encrypted: string, boundTo: readonly string[]): Promise<string | undefined>;
}

export const KEY_BYTES = 32;

/** The first key encrypts; all of them open. A new key goes first only once every replica knows it. */
export function createKeyring(masterKeys: readonly [Buffer, ...Buffer[]]): Keyring {
  const keyIdOf = (master: Buffer): string => derive(master, 'key-id').toString('base64url', 0, 6);
  const masters = new Map(masterKeys.map((master) => [keyIdOf(master), master]));
  const newestId = keyIdOf(masterKeys[0]);

  const derived = new Map<string, CryptoKey>();

  async function keyFor(keyId: string | undefined, purpose: Purpose): Promise<CryptoKey> {
    const master = masters.get(keyId ?? '');
    if (!master) throw new Error('No key with that id');
    const name = `${keyId} ${purpose}`;
    const key =
      derived.get(name) ??
      (await subtle.importKey('raw', derive(master, purpose), 'AES-GCM', false, ['encrypt', 'decrypt']));
    derived.set(name, key);
    return key;
  }

  return {
    async encrypt(purpose, plaintext, boundTo) {
      const jwe = await new FlattenedEncrypt(Buffer.from(plaintext))
        .setProtectedHeader({ alg: 'dir', enc: 'A256GCM', kid: newestId })
        .setAdditionalAuthenticatedData(binding(boundTo))
        .encrypt(await keyFor(newestId, purpose));
      return [jwe.protected, jwe.iv, jwe.ciphertext, jwe.tag].join('.');
    },

    async decrypt(purpose, encrypted, boundTo) {
      const [header, iv, ciphertext, tag, ...surplus] = encrypted.split('.');
      if (!header || !iv || ciphertext === undefined || !tag || surplus.length > 0) return undefined;
      try {
        const { plaintext } = await flattenedDecrypt(
          { protected: header, iv, ciphertext, tag, aad: binding(boundTo).toString('base64url') },
          (protectedHeader) => keyFor(protectedHeader?.kid, purpose),
          { keyManagementAlgorithms: ['dir'], contentEncryptionAlgorithms: ['A256GCM'] },
        );
        return Buffer.from(plaintext).toString();
      } catch {
        return undefined;
      }
    },
  };
}

function derive(master: Buffer, label: string): Buffer<ArrayBuffer> {
  return Buffer.from(hkdfSync('sha256', master, '', `countersign ${label}`, KEY_BYTES));
}

function binding(boundTo: readonly string[]): Buffer {
  return Buffer.from(JSON.stringify(boundTo));
}
