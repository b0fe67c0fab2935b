import { eq } from 'drizzle-orm';
import { describe, expect, test } from 'vitest';
import { auditEvents } from '../../src/audit/tables.ts';
import { closeDigest } from '../../src/authorizations/digests.ts';
import { summaryOfRun } from '../../src/authorizations/run-summary.ts';
import { talliesOfRun } from '../../src/authorizations/runs.ts';
import { digestItems } from '../../src/authorizations/tables.ts';
import { downloadsOf, findFile } from '../../src/books/files.ts';
import { flagOverdueAtBank } from '../../src/books/overdue.ts';
import { carryOut } from '../../src/cli/admin.ts';
import { cancel } from '../../src/cli/admin/on-scheduled.ts';
import { openProposals } from '../../src/operations/proposals.ts';
import { settlementWarning } from '../../src/operations/settle.ts';
import { freezes } from '../../src/policy/tables.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { newId } from '../../src/values/ids.ts';
import { newOperator } from '../support/operator.ts';
import { openBooks } from './bank.ts';

const { sandbox, core, olga, newFileAccount, timesPaid, releaseDue, stored, advanceClock } =
  await openBooks();

async function voidByTwo(accountId: string, fileId: string) {
  const proposed = await olga.take({ type: 'void_file', account_id: accountId, file_id: fileId });
  if (proposed !== 'done') return proposed;
  expect((await findFile(core.db, fileId))!.voidedAt).toBeNull();
  const { id } = (await openProposals(core.db, core.clock())).at(-1)!;
  expect(await olga.take({ type: 'second', proposal_id: id })).toBe('own_business');
  return (await newOperator(sandbox)).take({ type: 'second', proposal_id: id });
}

test('a payment waits for a file, is paid once by the bank, and completes with the statement', async () => {
  const { lines, sign, makeFile, download, importFile, importStatement, reasons, read, account } =
    await newFileAccount();
  const run = await sign(lines(2));
  advanceClock(3 * DAY_SECONDS);
  await releaseDue();
  expect(await reasons(run.ids)).toEqual(['scheduled', 'scheduled']);

  const report = await sandbox.uploadFile(await download(await makeFile()));
  expect(await importFile(report)).toMatchObject({ reports: 1, accepted: 2 });
  expect(await reasons(run.ids)).toEqual(['processing', 'processing']);

  expect(await importStatement()).toMatchObject({ statements: 1, entries: 2, newMovements: 2, paid: 2 });
  expect(await read(run.ids[0]!)).toMatchObject({ status: 'completed', booking_date: account.day(0) });
  expect([await timesPaid(run.ids), (await read(run.id)).status]).toEqual([[1, 1], 'closed']);
});

test('the person signs the text that the bank gets', async () => {
  const { line, inFile, read, account } = await newFileAccount();
  const { ids, xml } = await inFile([
    line({ payee: { ...account.payee, name: 'Café Zoë' }, reference: 'Crème brûlée' }),
  ]);
  expect(await read(ids[0]!)).toMatchObject({ payee: { name: 'Cafe Zoe' }, reference: 'Creme brulee' });
  expect(xml).toMatch(/>Cafe Zoe<.*>Creme brulee</s);
});

test('a file takes what is due up to its day, and a payment is in one file, ever', async () => {
  const { line, inFile, makeFile, download, reasons, account } = await newFileAccount();
  const later = (days: number) => line({ amount: days, execute_on: account.day(days) });
  const { ids, xml, fileId } = await inFile([line(), later(2), later(9)], account.day(2));
  expect(await reasons(ids)).toEqual(['processing', 'processing', 'scheduled']);
  expect(xml).toContain(account.day(2));
  await expect(makeFile(account.day(2))).rejects.toThrow('nothing_due');
  expect(
    await olga.take({ type: 'make_file', account_id: account.id, file_id: fileId, until: account.day(9) }),
  ).toBe('state_changed');
  await expect(
    core.db.execute(`update authorizations set file_id = null where id = '${ids[0]}'`),
  ).rejects.toThrow('Failed query');

  expect([await download(fileId), (await downloadsOf(core.db, fileId)).length]).toEqual([xml, 2]);
});

test('two approvers at once make one file', async () => {
  const { lines, sign, account } = await newFileAccount();
  await sign(lines(3));
  const ids = [newId('file'), newId('file')];
  const approvers = [olga, await newOperator(sandbox)];
  const signed = await Promise.all(
    ids.map((id, place) =>
      approvers[place]!.sign({
        type: 'make_file',
        account_id: account.id,
        file_id: id,
        until: account.day(0),
      }),
    ),
  );
  await Promise.all(signed.map(({ send }) => send()));
  const files = await Promise.all(ids.map((id) => findFile(core.db, id)));
  expect(files.flatMap((file) => file?.count ?? [])).toEqual([3]);
});

test('making a file is a release: what no longer fits a budget is held, and stays out', async () => {
  const { lines, sign, makeFile, account } = await newFileAccount();
  const { ids } = await sign(lines(2));
  account.setBudget(12);
  expect((await findFile(core.db, await makeFile()))?.count).toBe(1);
  expect(new Set(await Promise.all(ids.map(async (id) => (await stored(id)).heldFor)))).toEqual(
    new Set([null, 'over_limit']),
  );
});

test('a file that nobody has is not handed out after a freeze', async () => {
  const { lines, sign, makeFile, download, payer } = await newFileAccount();
  await sign(lines(1));
  const fileId = await makeFile();
  await olga.take({ type: 'freeze_person', principal_id: payer.id });
  await expect(download(fileId)).rejects.toMatchObject({ code: 'file_stopped' });
});

test('a payment that no statement shows is flagged, and never failed', async () => {
  const { lines, inFile } = await newFileAccount();
  const { ids } = await inFile(lines(1));
  await flagOverdueAtBank(core);
  expect((await stored(ids[0]!)).flaggedAt).toBeNull();
  advanceClock(6 * DAY_SECONDS);
  await flagOverdueAtBank(core);
  expect(await stored(ids[0]!)).toMatchObject({ status: 'processing', flaggedAt: expect.any(Date) });
});

describe('voiding', () => {
  test('takes two operators, ends the payments unpaid, frees their invoices and withholds the file', async () => {
    const { lines, inFile, reasons, download, payer, account } = await newFileAccount();
    const all = lines(2);
    const { ids, fileId } = await inFile(all);
    expect(await voidByTwo(account.id, fileId)).toBe('done');
    expect(await reasons(ids)).toEqual(['file_voided', 'file_voided']);
    expect((await olga.open(`/console/authorizations/${ids[0]}`)).text).toContain('operators’ finding');
    expect((await payer.ask(all[0])).record.status).toBe('pending');
    await expect(download(fileId)).rejects.toMatchObject({ code: 'file_voided' });
  });

  test('while the bank may still pay a voided file, a second payment of its invoice is held', async () => {
    const { line, inFile, importStatement, sign, makeFile, account } = await newFileAccount();
    const [now, later] = [line({ amount: 1 }), line({ amount: 2, execute_on: account.day(9) })];
    const { fileId, xml } = await inFile([now, later], account.day(9));
    await voidByTwo(account.id, fileId);
    await sandbox.uploadFile(xml);
    await importStatement();
    const { ids } = await sign([later, line({ amount: 3 })]);
    await makeFile(account.day(9));
    expect([(await stored(ids[0]!)).heldFor, (await stored(ids[1]!)).status]).toEqual([
      'in_voided_file',
      'processing',
    ]);
  });

  test('is refused once the bank has booked a payment', async () => {
    const { lines, inFile, importStatement, account } = await newFileAccount();
    const { fileId, xml } = await inFile(lines(1));
    await sandbox.uploadFile(xml);
    await importStatement();
    expect(await voidByTwo(account.id, fileId)).toBe('file_booked');
  });

  test('a payment that is booked after all says so, and its invoice is not paid again', async () => {
    const { lines, inFile, importStatement, sign, makeFile, reasons, read, payer, account } =
      await newFileAccount();
    const all = lines(2);
    const { ids, fileId, xml } = await inFile(all);
    await voidByTwo(account.id, fileId);
    const again = await sign([all[0]!]);
    await sandbox.uploadFile(xml);

    expect(await importStatement()).toMatchObject({ bookedLate: 2 });
    expect((await read(ids[1]!)).next_step).toContain('paid after all');
    expect((await payer.person.open(`/confirm/${ids[1]}`)).text).not.toContain('No money moved');
    expect((await payer.ask(all[1])).code).toBe('already_requested');
    await makeFile();
    expect(await reasons(again.ids)).toEqual(['invoice_already_paid']);
  });
});

test('a run whose voided file was booked after all is not called unpaid', async () => {
  const { lines, inFile, importStatement, read, payer, account } = await newFileAccount();
  const { id, fileId, xml } = await inFile(lines(2));
  await voidByTwo(account.id, fileId);
  await sandbox.uploadFile(xml);
  await importStatement();

  const { next_step: nextStep } = await read(id);
  expect(nextStep).toContain('The bank paid 2 after all');
  expect(nextStep).not.toContain('ended unpaid');
  const { text } = await payer.person.open(`/confirm/${id}`);
  expect(text).toContain('2 of 2 payments sent');
  expect(text).not.toMatch(/Nothing was paid|Not paid|did not go/);
  expect(summaryOfRun(await talliesOfRun(core.db, id)).progress).toBe('2 paid after all');
});

test('a file that nobody has is withheld once the voided file that it replaces is booked', async () => {
  const { lines, inFile, importStatement, sign, makeFile, download, account } = await newFileAccount();
  const all = lines(1);
  const { fileId, xml } = await inFile(all);
  await voidByTwo(account.id, fileId);
  await sign(all);
  const replacement = await makeFile();
  await sandbox.uploadFile(xml);
  await importStatement();
  await expect(download(replacement)).rejects.toMatchObject({ code: 'file_stopped' });
});

test.each(['an operator', 'the host', 'its agent', 'its payer', 'its payer, with its run,', 'a freeze'])(
  'a payment that a statement already shows keeps its invoice when %s cancels it',
  async (who) => {
    const { line, inFile, sign, makeFile, importStatement, read, payer } = await newFileAccount();
    const { ids: others, xml } = await inFile([line({ amount: '20.00' })]);
    const invoice = line({ amount: '21.00' });
    const run = await sign([invoice]);
    const id = run.ids[0]!;
    const [theirs, own] = [(await read(others[0]!)).end_to_end_id!, (await read(id)).end_to_end_id!];
    await sandbox.uploadFile(xml.replace(theirs, own).replaceAll('>20.00<', '>21.00<'));
    await importStatement();
    await makeFile();
    expect((await stored(id)).heldFor).toBe('booked_at_bank');
    expect((await read(id)).next_step).toContain('Money may have moved');
    expect((await payer.person.open(`/confirm/${id}`)).text).not.toContain('No money has moved');

    if (who === 'an operator') await olga.take({ type: 'cancel', authorization_id: id });
    else if (who === 'the host') {
      const task = await cancel(core, [id], {}, sandbox.settings);
      expect(await carryOut(core, task, { note: 'Paid.', yes: true })).not.toMatch(/no money/i);
    } else if (who === 'its agent')
      expect((await payer.agent.call('cancel_authorization', { id })).text).toContain('paid after all');
    else if (who === 'a freeze') {
      expect(await olga.take({ type: 'freeze_person', principal_id: payer.id })).toBe('done');
      await core.db.delete(freezes).where(eq(freezes.principalId, payer.id));
    } else if (who === 'its payer')
      expect((await payer.person.decline(`/confirm/${id}`)).text).toContain('It was too late to stop it');
    else await payer.person.decline(`/confirm/${run.id}`);
    expect((await payer.person.open(`/confirm/${id}`)).text).toContain('The bank paid this after all');
    expect((await read(id)).next_step).toContain('paid after all');
    expect((await payer.ask(invoice)).code).toBe('already_requested');
  },
);

test('a request is stopped when a statement shows the cancelled payment that it replaces', async () => {
  const { line, inFile, sign, makeFile, importStatement, read, payer } = await newFileAccount();
  const { ids: others, xml } = await inFile([line({ amount: '20.00' })]);
  const invoice = line({ amount: '21.00' });
  const cancelled = (await sign([invoice])).ids[0]!;
  const [theirs, own] = [(await read(others[0]!)).end_to_end_id!, (await read(cancelled)).end_to_end_id!];
  await sandbox.uploadFile(xml.replace(theirs, own).replaceAll('>20.00<', '>21.00<'));
  await payer.agent.call('cancel_authorization', { id: cancelled });
  const replacement = (await sign([invoice])).ids[0]!;
  await importStatement();
  await makeFile();
  expect(await stored(replacement)).toMatchObject({ reason: 'invoice_already_paid', fileId: null });
});

test('settling a payment of a downloaded file as not paid comes with a warning', async () => {
  const { lines, inFile } = await newFileAccount();
  const { ids } = await inFile(lines(1));
  const action = { type: 'settle', authorization_id: ids[0]!, outcome: 'not_paid' } as const;
  expect(await settlementWarning(core.db, action)).toContain('may still pay it');
});

test('a freeze withholds a file before it has marked its payments', async () => {
  const { lines, sign, makeFile, download, payer } = await newFileAccount();
  await sign(lines(1));
  const fileId = await makeFile();
  await core.db.insert(freezes).values({ id: `of ${payer.id}`, principalId: payer.id, since: core.clock() });
  await expect(download(fileId)).rejects.toMatchObject({ code: 'file_stopped' });
});

test('no mail says that no money moved once the bank has booked the payment', async () => {
  const { lines, inFile, importStatement, payer, account } = await newFileAccount();
  const { id, ids, fileId, xml } = await inFile(lines(1));
  await voidByTwo(account.id, fileId);
  await sandbox.uploadFile(xml);
  await importStatement();
  const events = () => core.db.$count(auditEvents, eq(auditEvents.principalId, payer.id));
  const before = await events();
  await core.db
    .insert(digestItems)
    .values({ authorizationId: ids[0]!, kind: 'not-paid', principalId: payer.id, at: core.clock() })
    .onConflictDoNothing();
  advanceClock(60);
  await closeDigest(core, `not-paid ${payer.id} ${id}`);
  expect(await events()).toBe(before);
});
