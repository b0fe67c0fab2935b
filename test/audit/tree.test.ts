import canonicalize from 'canonicalize';
import { asc } from 'drizzle-orm';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { asSigned, openCheckpoint, signCheckpoint } from '../../src/audit/checkpoint.ts';
import { leafOf } from '../../src/audit/leaf.ts';
import { append, isIncluded, leafHash, rootOf, treeOf as treeInMemory } from '../../src/audit/merkle.ts';
import { sealBatch } from '../../src/audit/seal.ts';
import { auditEvents } from '../../src/audit/tables.ts';
import { consistencyProof, inclusionProofs } from '../../src/audit/tree.ts';
import { openPglite } from '../../src/db/pglite.ts';
import { signingKeyOf } from '../../src/values/signing-keys.ts';
import { addEvents, audit, newKey, sealingOn, treeOf } from './log.ts';
import { MTH, PATH, PROOF } from './rfc6962.ts';

const SEEDED = { seed: 6962, numRuns: 150 };
const entries = fc.array(
  fc.uint8Array({ maxLength: 8 }).map((bytes) => Buffer.from(bytes)),
  { maxLength: 70, size: 'max' },
);

function rootByAppending(d: Buffer[]): Buffer {
  const frontier = { size: 0, peaks: [] };
  for (const entry of d) append(frontier, leafHash(entry));
  return rootOf(frontier.peaks);
}

test('the root is that of Certificate Transparency’s test vector', () => {
  const d = [
    '',
    '00',
    '10',
    '2021',
    '3031',
    '40414243',
    '5051525354555657',
    '606162636465666768696a6b6c6d6e6f',
  ];
  expect(rootByAppending(d.map((hex) => Buffer.from(hex, 'hex'))).toString('hex')).toBe(
    '5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328',
  );
});

test('appending gives the RFC’s root', async () => {
  await fc.assert(
    fc.property(entries, (d) => rootByAppending(d).equals(MTH(d))),
    SEEDED,
  );
});

test('the RFC’s audit path proves its own leaf at its own place, and nothing else', async () => {
  await fc.assert(
    fc.property(entries, fc.nat(), fc.nat(200), (some, pick, otherIndex) => {
      const d = [...some, Buffer.of()].map((entry, index) => Buffer.concat([Buffer.of(index), entry]));
      const index = pick % d.length;
      const [leaf, path, tree] = [leafHash(d[index]!), PATH(index, d), { size: d.length, root: MTH(d) }];
      expect(isIncluded(leaf, { index, path }, tree)).toBe(true);
      expect(isIncluded(leaf, { index: otherIndex, path }, tree)).toBe(otherIndex === index);
      expect(isIncluded(leafHash(leaf), { index, path }, tree)).toBe(false);
      expect(isIncluded(tree.root, { index, path: [] }, tree)).toBe(d.length === 1);
    }),
    SEEDED,
  );
});

test('a hash of the wrong length proves nothing, though the bytes that are hashed stay the same', () => {
  const d = [Buffer.of(1), Buffer.of(2)];
  const [tree, both] = [{ size: 2, root: MTH(d) }, Buffer.concat(d.map(leafHash))];
  const provesWithCutAt = (cut: number) => [
    isIncluded(both.subarray(0, cut), { index: 0, path: [both.subarray(cut)] }, tree),
    isIncluded(both.subarray(cut), { index: 1, path: [both.subarray(0, cut)] }, tree),
  ];
  expect(provesWithCutAt(32)).toEqual([true, true]);
  for (const cut of [0, 31, 33, 64]) expect(provesWithCutAt(cut)).toEqual([false, false]);
  expect(isIncluded(Buffer.of(), { index: 0, path: [] }, { size: 1, root: Buffer.of() })).toBe(false);
});

test.each([-1, 0.5, NaN])('no leaf is at the index %d', (index) => {
  const leaf = leafHash(Buffer.of(1));
  expect(isIncluded(leaf, { index, path: [] }, { size: 1, root: leaf })).toBe(false);
});

test('a tree in memory has the RFC’s root and audit paths', async () => {
  await fc.assert(
    fc.property(entries, (d) => {
      expect(treeInMemory(d.map(leafHash))).toEqual({ root: MTH(d), paths: d.map((_, m) => PATH(m, d)) });
    }),
    { ...SEEDED, numRuns: 25 },
  );
});

test(
  'a log sealed in uneven batches on PGlite stores the RFC’s roots and proofs',
  { timeout: 180_000 },
  async () => {
    const database = await openPglite();
    onTestFinished(() => database.close());
    await database.migrate();
    const { db } = database;
    const sealing = sealingOn(db);
    const read = async () =>
      (await db.select().from(auditEvents).orderBy(asc(auditEvents.id))).map((event) =>
        Buffer.from(canonicalize(leafOf(event))!),
      );

    for (const count of [0, 1, 1, 2, 3, 9, 1, 47, 1, 70]) {
      if (count > 0) await addEvents(db, count);
      await sealBatch(sealing);
      expect((await treeOf(sealing)).root).toEqual(MTH(await read()));
    }
    const all = await read();
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: all.length }), fc.nat(), async (size, pick) => {
        const [d, index] = [all.slice(0, size), pick % size];
        const proofs = await inclusionProofs(db, [index + 1, size + 1], size);
        expect([...proofs]).toEqual([[index + 1, { index, path: PATH(index, d) }]]);
        expect(await consistencyProof(db, index + 1, size)).toEqual(PROOF(index + 1, d));
      }),
      SEEDED,
    );
    expect(await audit(sealing)).toMatchObject({ findings: [], sealed: all.length });
  },
);

const key = newKey();
const tree = { origin: 'countersign.example/audit', size: 12, root: MTH([]) };
const note = signCheckpoint(tree, key);

test('a key’s id is the one that Go’s note package gives its example key', () => {
  const seed = Buffer.from('AYEKFALVFGyNhPJEMzD1QIDr+Y7hfZx09iUvxdXHKDFz', 'base64').subarray(1);
  const signature = signCheckpoint({ ...tree, origin: 'PeterNeumann' }, signingKeyOf(seed)).split(' ')[2]!;
  expect(Buffer.from(signature, 'base64').toString('hex', 0, 4)).toBe('c74f20a3');
});

test.each([
  ['CRLF', note.replaceAll('\n', '\r\n')],
  ['a byte-order mark', `\ufeff${note}`],
  ['no final newline', note.trimEnd()],
  ['two final newlines', `${note}\n`],
  ['a witness’s signature', `${note}— witness.example ${'A'.repeat(104)}\n`],
])('a checkpoint saved with %s opens', (_, saved) => {
  expect(openCheckpoint(asSigned(saved), [newKey(), key])).toEqual(tree);
});

test.each([
  [note.replace('\n12\n', '\n11\n'), 'has a signature that does not verify'],
  [signCheckpoint(tree, newKey()), 'is signed by none of the trusted keys'],
  [note.slice(0, note.indexOf('—')), 'is not a C2SP checkpoint in UTF-8'],
])('a checkpoint is refused: %#', (text, fault) => {
  expect(openCheckpoint(text, [key])).toBe(fault);
});
