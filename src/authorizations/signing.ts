// What a payer or an approver signs for a record, and the steps that the signature brings about.
import type { Db, Tx } from '../db/database.ts';
import { Refusal } from '../values/refusal.ts';
import type { Core } from './core.ts';
import { coveringLines, type LineProof } from './run-terms.ts';
import { linesOf } from './runs.ts';
import { transitionAll, type Cause, type Moved } from './store.ts';
import type { Authorization } from './tables.ts';
import { isRun, type Terms, type Transfer } from './terms.ts';

export interface Signable {
  record: Authorization;
  /** The record's frozen terms. For a run, they are narrowed to `lines`. */
  terms: Terms;
  lines: Transfer[];
  proofs: ReadonlyMap<string, LineProof>;
}

/**
 * A run's signature covers its open lines, less those that the signer leaves out. `shown` is the root that the
 * signer's page was drawn from: nobody signs other totals than they saw.
 */
export async function signableOf(
  db: Db,
  record: Authorization,
  { shown, without = [] }: { shown?: string | undefined; without?: readonly string[] } = {},
): Promise<Signable> {
  if (!isRun(record)) return { record, terms: record.terms, lines: [], proofs: new Map() };
  const open = await linesOf(db, record.id, 'open');
  const lines = open.filter(({ id }) => !without.includes(id));
  const { covering, proofs } = coveringLines(lines.map(({ terms }) => terms));
  const isAsShown = !shown || shown === (without.length > 0 ? rootOfLines(open) : covering.lines_root);
  if (!isAsShown || lines.length + without.length !== open.length)
    throw new Refusal(
      'run_changed',
      'A payment has left this run since the page was loaded, so nothing was signed.',
      'Reload the page to see the new totals.',
    );
  return { record, terms: { ...record.terms, ...covering }, lines, proofs };
}

export function rootOfLines(lines: readonly Transfer[]): string {
  return coveringLines(lines.map(({ terms }) => terms)).covering.lines_root;
}

/**
 * Each line's event holds the whole assertion and its own proof. So from here on a line stands alone: its release,
 * its order and its receipt read nothing of the run.
 */
export async function takeSignature(
  core: Core,
  tx: Tx,
  { record, terms, lines, proofs }: Signable,
  signing: { type: 'signed' | 'approved'; validUntil: Date },
  causeFor: (record: Authorization) => Cause,
): Promise<Moved> {
  const event = { ...signing, run: terms.kind === 'run' ? terms : undefined };
  const steps = [record, ...lines].map((from) => {
    const { actor, evidence } = causeFor(from);
    const run = event.run && { terms, ...proofs.get(from.id) };
    return { from, event, cause: { actor, evidence: { ...evidence, run } } };
  });
  const [own = { record }, ...ofLines] = await transitionAll(core, tx, steps);
  if (ofLines.some(({ error }) => Boolean(error) !== Boolean(own.error)))
    throw new Error('A run and its lines are signed together');
  // In case this process dies while it releases the lines that are due.
  if (own.record.status === 'active' && !record.byFile)
    await core.jobs.enqueue(tx, 'release', record.id, RELEASE_BACKSTOP_SECONDS, record.terms.provider);
  return own;
}

const RELEASE_BACKSTOP_SECONDS = 15;
