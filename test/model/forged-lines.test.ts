// What someone who can write to the database may do to a run while every trigger stays on.
import { eq } from 'drizzle-orm';
import { describe, expect, test } from 'vitest';
import { eventsOf } from '../../src/audit/events.ts';
import { auditEvents } from '../../src/audit/tables.ts';
import { mandateOf } from '../../src/authorizations/mandate.ts';
import { authorizations } from '../../src/authorizations/tables.ts';
import type { Transfer, TransferTerms } from '../../src/authorizations/terms.ts';
import { verifyOrder } from '../../src/receipts/order.ts';
import { columnsOf } from '../../src/requests/columns.ts';
import { canonicalDigest } from '../../src/values/digest.ts';
import { endToEndId, newId } from '../../src/values/ids.ts';
import { audit, sealingOn } from '../audit/log.ts';
import { openRuns } from '../runs/runs.ts';
import { newPayee } from '../support/requests.ts';

const company = await openRuns();
const { sandbox, core, olga, newRunner, timesPaid, sent, goTo, releaseDue, stored } = company;
const { db } = core;

/** A copy of a line under a new id, with a history that agrees with it. Gives that id. */
async function forge(lineId: string, changes: Partial<TransferTerms> = {}, eventsFrom = lineId) {
  const [row] = await db.select().from(authorizations).where(eq(authorizations.id, lineId));
  const id = newId('auth');
  const terms = { ...(row!.terms as TransferTerms), id, amount: '99.00', external_id: id, ...changes };
  await db.insert(authorizations).values({ ...row!, ...columnsOf(terms), id, terms, runId: terms.run_id });

  const own = await eventsOf(db, lineId);
  for (const [place, { id: _id, ...event }] of (await eventsOf(db, eventsFrom)).entries()) {
    const frozen = event.type === 'requested' && {
      terms_digest: canonicalDigest(terms).toString('base64url'),
    };
    const data = { ...event.data, ...frozen };
    await db.insert(auditEvents).values({ ...event, at: own[place]!.at, authorizationId: id, data });
  }
  return id;
}

/** Of the order that a server would send if it took the row on trust. */
async function verdictOn(id: string) {
  const record = (await stored(id)) as Transfer;
  const { terms, dueAt } = record;
  const order = { type: 'payment.order', id, end_to_end_id: endToEndId(terms), pay_on: terms.execute_on };
  const trusted = { origin: core.origin, payers: 'any', approvers: 'any' } as const;
  return verifyOrder({ ...order, ...(await mandateOf(core, record)) }, trusted, dueAt!);
}

async function findingsOn(...ids: string[]) {
  const { findings } = await audit(sealingOn(db, sandbox.settings.signingKeys));
  return ids.map((id) =>
    findings
      .find((finding) => finding.includes(`Record ${id}: `))
      ?.split(': ')
      .at(-1),
  );
}

const NOT_ITS_LINES = 'its lines are not the ones that its terms cover.';
const NOT_COVERED = expect.stringMatching(/^the signature in event \d+ does not cover it\.$/);

async function twoSignedRuns() {
  const { account, lines, sign } = await newRunner();
  const later = { execute_on: account.day(1) };
  return [await sign(lines(2, later)), await sign(lines(2, later))] as const;
}

type Runs = Awaited<ReturnType<typeof twoSignedRuns>>;

describe('a line that is inserted into a signed run', () => {
  test.each<[string, (runs: Runs) => Promise<string>]>([
    ['with the events of a line of that run', ([run]) => forge(run.ids[0]!)],
    ['with the events of a line of another run', ([run, other]) => forge(run.ids[0]!, {}, other.ids[0])],
    ['as the copy of a line of another run', ([run, other]) => forge(other.ids[0]!, { run_id: run.id })],
  ])('%s is not sent, and neither a backend nor the audit takes it', async (_how, insert) => {
    const runs = await twoSignedRuns();
    const [run, other] = runs;
    const forged = await insert(runs);
    expect(await verdictOn(forged)).toMatchObject({ valid: false, check: 'run' });
    expect(await verdictOn(run.ids[0]!)).toMatchObject({ valid: true });

    const pay = company.spyOnRelay('pay');
    goTo((await stored(forged)).dueAt!);
    await releaseDue();
    expect(await timesPaid([forged, ...run.ids, ...other.ids])).toEqual([0, 1, 1, 1, 1]);
    expect(await findingsOn(forged, run.id, other.id, run.ids[0]!)).toEqual([
      NOT_COVERED,
      NOT_ITS_LINES,
      undefined,
      undefined,
    ]);
    expect(pay.mock.calls.map(([order]) => order.authorizationId)).not.toContain(forged);

    goTo((await stored(forged)).expiresAt);
    await releaseDue();
    expect(await stored(forged)).toMatchObject({ status: 'scheduled', heldFor: 'overdue', sends: 0 });
  });

  test('before the approval is not sent on the approver’s signature alone', async () => {
    const { line, sign } = await newRunner();
    const run = await sign([line(), line({ payee: newPayee() })]);
    const forged = await forge(run.ids[0]!);
    expect(await olga.take({ type: 'approve', authorization_id: run.id })).toBe('done');
    await sent();
    // The approval now covers more than the payer signed, so it holds for no line.
    expect(await timesPaid([forged, ...run.ids])).toEqual([0, 0, 0]);
    expect(await findingsOn(forged, run.id)).toEqual([NOT_COVERED, NOT_COVERED]);
    expect((await stored(forged)).sends).toBe(0);
  });
});

test('the audit notices a line that is inserted before the signature, or into no run', async () => {
  const { lines, request } = await newRunner();
  const run = await request(lines(2));
  expect(await findingsOn(run.id)).toEqual([undefined]);
  await forge(run.ids[0]!);
  const stray = await forge(run.ids[0]!, { run_id: run.ids[1]! });
  expect(await findingsOn(run.id, stray)).toEqual([
    NOT_ITS_LINES,
    'it is a line of a run that does not exist.',
  ]);
});
