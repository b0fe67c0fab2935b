// Asking the bank whether a payee's name fits its account. No change to the directory waits for the answer.
import { and, lte, sql } from 'drizzle-orm';
import { providerDeadline, type Core } from '../../authorizations/core.ts';
import { AWAITS_RELEASE } from '../../authorizations/expressions.ts';
import { authorizations } from '../../authorizations/tables.ts';
import type { Db } from '../../db/database.ts';
import { isMove, type PayeeChange } from '../../payees/changes.ts';
import { saveDraft } from '../../payees/drafts.ts';
import {
  addQuestions,
  dropAbandonedQuestions,
  hasQuestions,
  saveAnswer,
  takeQuestion,
  type Occasion,
} from '../../payees/name-checks.ts';
import type { BankPayee } from '../../payees/payee.ts';
import { nameCheckerOf, type NameChecker } from '../../providers/name-checker.ts';
import { printable } from '../../values/printable.ts';
import { openProposals } from '../proposals.ts';

/** A bank may take only a request a second, and payments need their share. */
const SECONDS_BETWEEN_QUESTIONS = 2;
/** No longer, because a job that waits keeps a new one from being queued. */
const IDLE_SECONDS = 15;
const PREVIEW_WAIT_MS = 5000;
const MAX_HOLDER_LENGTH = 140;

/** Saves the draft and gives its digest. For a single payee it waits a moment, so that the preview has the answer. */
export async function previewChanges(core: Core, changes: PayeeChange[]): Promise<string> {
  const digest = await saveDraft(core.db, changes, core.clock());
  await core.db.transaction((tx) => queueNameChecks(core, tx, changes, { kind: 'previewed', digest }));
  const checker = nameCheckerOf(core);
  const only = changes.length === 1 && changes[0]?.after;
  if (checker && only && !checker.rail.secondsToWait?.()) {
    const payee = await takeQuestion(core.db, core.clock(), only);
    if (payee) await ask(core, checker, payee, AbortSignal.timeout(PREVIEW_WAIT_MS));
  }
  return digest;
}

/** Changed accounts go first. */
export async function queueNameChecks(
  core: Core,
  db: Db,
  changes: PayeeChange[],
  occasion: Occasion,
): Promise<void> {
  if (!nameCheckerOf(core)) return;
  const payees = [...changes.filter(isMove), ...changes].flatMap(({ after }) =>
    after && !('destination' in after) ? after : [],
  );
  if (payees.length === 0) return;
  await addQuestions(db, payees, occasion, core.clock());
  await schedule(core, db, SECONDS_BETWEEN_QUESTIONS);
}

/** The job. It asks one question and queues itself again, so its pace holds for all replicas together. */
export async function checkNextName(core: Core): Promise<void> {
  const checker = nameCheckerOf(core);
  if (!checker) return;
  const { db, clock } = core;
  const proposed = (await openProposals(db, clock())).flatMap(({ action }) =>
    action.type === 'change_payees' ? action.digest : [],
  );
  await dropAbandonedQuestions(db, proposed, clock());
  const mustWait = checker.rail.secondsToWait?.() || (await hasDuePayments(core, checker));
  const payee = mustWait ? undefined : await takeQuestion(db, clock());
  if (payee) await ask(core, checker, payee, providerDeadline(core));
  if (await hasQuestions(db)) await schedule(core, db, payee ? SECONDS_BETWEEN_QUESTIONS : IDLE_SECONDS);
}

/** For questions that were left while no rail checked names. */
export async function resumeNameChecks(core: Core): Promise<void> {
  if (nameCheckerOf(core) && (await hasQuestions(core.db))) await schedule(core, core.db, IDLE_SECONDS);
}

function schedule({ jobs }: Core, db: Db, delaySeconds: number): Promise<void> {
  return jobs.enqueue(db, 'check-name', 'next', delaySeconds);
}

async function hasDuePayments({ db, clock }: Core, { rail }: NameChecker): Promise<boolean> {
  const due = await db
    .select({ id: authorizations.id })
    .from(authorizations)
    .where(and(AWAITS_RELEASE, lte(authorizations.dueAt, clock()), sql`terms ->> 'provider' = ${rail.id}`))
    .limit(1);
  return due.length > 0;
}

async function ask(
  core: Core,
  { rail, from }: NameChecker,
  payee: BankPayee,
  deadline: AbortSignal,
): Promise<void> {
  let check;
  try {
    check = await rail.checkName?.(payee, from, deadline);
  } catch (error) {
    core.log.warn({ err: error, provider: rail.id }, 'a name check got no answer, and will be tried again');
  }
  if (!check) return;
  await saveAnswer(core.db, payee, {
    result: check.result,
    name: payee.name,
    holder: printable(check.holder?.trim().slice(0, MAX_HOLDER_LENGTH) ?? '') || undefined,
    bank: rail.name,
    at: core.clock().toISOString(),
  });
}
