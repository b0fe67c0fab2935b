// Receipts, relay orders and checkpoints, from the files that the tests keep. A change must never pass with a new meaning.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { asSigned, openCheckpoint } from '../../../src/audit/checkpoint.ts';
import { isIncluded, leafHash, treeOf } from '../../../src/audit/merkle.ts';
import { endToEndId } from '../../../src/values/ids.ts';
import { describeVerdict, fingerprintOf, verifyOrder, verifyReceipt } from '../../../src/index.ts';
import type { Receipt, ValidReceipt } from '../../../src/index.ts';
import { signReceipt } from '../../../src/receipts/envelope.ts';
import { packagePath } from '../../../src/values/package-path.ts';
import { jwksOf, parseJwks, signingKeyOf } from '../../../src/values/signing-keys.ts';
import { edited, editsWith } from '../edits.ts';
import { mutationsOf } from '../mutations.ts';
import { assertOneLine, textsIn, type Target } from '../target.ts';

const fixture = (name: string) => readFileSync(packagePath(`test/receipts/fixtures/${name}`), 'utf8');

/** Stands for a server that lies: it signs any payload, but has no passkey and can't change the sealed log. */
const SERVER_KEY = signingKeyOf(Buffer.alloc(32, 1));
const KEYS = [SERVER_KEY, ...['v1', 'v2'].flatMap((name) => parseJwks(fixture(`${name}.jwks.json`)))];
const JWKS = jwksOf(KEYS);

const RECEIPTS = ['v1.jws', 'v2-run.jws', 'v2-line.jws'].map((name) => fixture(name).trim());
const PAYLOADS = RECEIPTS.map((jws): Receipt =>
  JSON.parse(Buffer.from(jws.split('.')[1]!, 'base64url').toString()),
);
/** With no proofs, a server that lies can change the events too. */
const UNSEALED = PAYLOADS.map((payload) => ({
  ...payload,
  events: payload.events.map((entry) => ({ ...entry, proof: null })),
}));
const VERDICTS = (await Promise.all(RECEIPTS.map((jws) => verifyReceipt(jws, JWKS)))) as ValidReceipt[];

const words =
  '__proto__ constructor toString completed failed closed signed approved adjusted run run_id'.split(' ');

export const receiptBytes: Target = {
  inputs: mutationsOf(RECEIPTS, [...words, '.', '=']),
  async check(input) {
    const saved = textsIn(input).join('~');
    const verdict = await verifyReceipt(saved, JWKS);
    describeVerdict(verdict).forEach(assertOneLine);
    if (verdict.valid) assert(RECEIPTS.includes(saved.replaceAll(/\s/g, '')), 'Only white space may change');
    return verdict.valid;
  },
};

export const receiptMembers: Target = {
  inputs: editsWith(words),
  async check(input) {
    const [original, payload] = edited([...PAYLOADS, ...UNSEALED], input);
    const verdict = await verifyReceipt(await signReceipt(payload, SERVER_KEY), JWKS);
    describeVerdict(verdict).forEach(assertOneLine);
    if (!verdict.valid) return false;
    const genuine = VERDICTS.find((one) => one.terms.id === original.terms.id)!;
    if (verdict.signer) assert.deepEqual(signedIn(verdict), signedIn(genuine));
    if (verdict.seal.unsealed.length === 0) assert.deepEqual(sealedIn(verdict), sealedIn(genuine));
    return true;
  },
};

function signedIn({ origin, terms, run, lines }: ValidReceipt): unknown {
  return [origin, terms, run, lines?.map((line) => [line.terms, line.signed, line.approved])];
}

function sealedIn({
  terms,
  signer,
  approver,
  linked_at,
  status,
  reason,
  result,
  finished_at,
}: ValidReceipt): unknown {
  return [terms, signer, approver, linked_at, status, reason, result, finished_at];
}

const { origin, terms, confirmation, approval } = PAYLOADS[2]!;
const ORDER = {
  type: 'payment.order',
  id: terms.id,
  end_to_end_id: endToEndId(terms),
  pay_on: '2027-01-02',
  terms,
  confirmation: { ...confirmation, signer: terms.principal },
  approval: { ...approval, signer: terms.principal },
};
const TRUSTED = {
  origin,
  payers: { payer: [fingerprintOf(confirmation!.public_key)] },
  approvers: { approver: [fingerprintOf(approval!.public_key)] },
};

export const orders: Target = {
  inputs: editsWith(words),
  check(input) {
    const verdict = verifyOrder(edited([ORDER], input)[1], TRUSTED, new Date('2027-01-02T12:00Z'));
    if (!verdict.valid) return false;
    const { order, payer, approver } = verdict;
    assert.deepEqual(
      [order.id, order.end_to_end_id, order.terms, payer, approver],
      [ORDER.id, ORDER.end_to_end_id, terms, 'payer', 'approver'],
    );
    assert(order.pay_on <= ORDER.pay_on);
    return true;
  },
};

const NOTES = [fixture('v1.checkpoint'), ...PAYLOADS.map(({ checkpoint }) => checkpoint!)];
const TREES = NOTES.map((note) => openCheckpoint(asSigned(note), KEYS));

export const checkpoints: Target = {
  inputs: mutationsOf(
    [...NOTES, `\ufeff${NOTES[0]}— witness.example AAAAAAAA\n`.replaceAll('\n', ' \r\n')],
    ['— ', '\n\n', '='],
  ),
  check(input) {
    const note = asSigned(textsIn(input).join('~'));
    assert.equal(asSigned(note), note);
    const tree = openCheckpoint(note, KEYS);
    if (typeof tree === 'string') return false;
    assert.deepEqual(
      tree,
      TREES.find((one) => typeof one !== 'string' && one.root.equals(tree.root)),
    );
    return true;
  },
};

const PROOFS = [1, 2, 3, 7, 8, 13].flatMap((size) => {
  const leaves = Array.from({ length: size }, (_, index) => leafHash(Buffer.of(index)));
  const { root, paths } = treeOf(leaves);
  const hex = (hash: Buffer) => hash.toString('hex');
  return leaves.map((leaf, index) => ({
    tree: { size, root },
    proof: { leaf: hex(leaf), index, path: paths[index]!.map(hex) },
  }));
});

export const inclusionProofs: Target = {
  inputs: editsWith(['00']),
  check(input) {
    const [original, { leaf, index, path }] = edited(
      PROOFS.map(({ proof }) => proof),
      input,
    );
    if (typeof index !== 'number' || !Array.isArray(path)) return false;
    const { tree } = PROOFS.find(({ proof }) => proof === original)!;
    const bytes = (hex: unknown) => Buffer.from(typeof hex === 'string' ? hex : '', 'hex');
    if (!isIncluded(bytes(leaf), { index, path: path.map(bytes) }, tree)) return false;
    assert.deepEqual(
      [bytes(leaf), index, path.map(bytes)],
      [bytes(original.leaf), original.index, original.path.map(bytes)],
    );
    return true;
  },
};
