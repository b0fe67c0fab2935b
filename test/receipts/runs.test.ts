import { describe, expect, test } from 'vitest';
import { describeVerdict, MAX_RECEIPT_LENGTH, verifyReceipt, type ValidReceipt } from '../../src/index.ts';
import { jwksOf } from '../../src/values/signing-keys.ts';
import { recordExchanges } from '../relay/protocol.ts';
import { openRuns } from '../runs/runs.ts';
import { createPerson, type Person } from '../support/person.ts';
import { agentFor, newPayee } from '../support/requests.ts';
import { newAccount } from '../support/sandbox.ts';
import { download, payloadOf } from './scenes.ts';
import { strangersCheck } from './stranger.ts';

const office = await openRuns();
const { sandbox, core, olga, newRunner, sent, advanceClock } = office;
const jwks = jwksOf(sandbox.settings.signingKeys);

/** Checks that both verifiers accept the receipt, and that its page says what the command does. */
async function receiptOf(id: string, reader: Pick<Person, 'open'>) {
  const jws = await download(office, reader, id);
  const verdict = (await verifyReceipt(jws, jwks)) as ValidReceipt;
  expect(verdict).toMatchObject({ valid: true, seal: { unsealed: [] } });
  expect([payloadOf(jws).version, strangersCheck(jws)]).toEqual([2, 'none']);
  const words = describeVerdict(verdict);
  const page = (await reader.open(`/receipts/${id}/view`)).text.replaceAll('&quot;', '"');
  for (const finding of words.slice(2, -2).filter((line) => !line.startsWith(' ')))
    expect(page).toContain(`<p>${finding}</p>`);
  return { jws, verdict, words: words.join('\n') };
}

const wordsOf = async (id: string, reader: Pick<Person, 'open'>) => (await receiptOf(id, reader)).words;

test('a run that needs no approval, and its line, which came back', async () => {
  const { lines, sign, payer } = await newRunner();
  const run = await sign(lines(2), { label: 'Week 12' });
  await olga.take({ type: 'adjust', authorization_id: run.ids[0]!, kind: 'return', amount: '10.50' });

  const ofRun = await wordsOf(run.id, payer.person);
  expect(ofRun).toContain('A run named "Week 12", requested with 2 payments (22.00 EUR), from the account');
  expect(ofRun).toMatch(
    /signed this run on .*\nThe signature covers 2 payments \(22.00 EUR\).\nIt ended as closed/,
  );
  expect(ofRun).toContain('By the server’s word, 2 payments (22.00 EUR) ended as completed (paid).');
  const ofLine = await wordsOf(run.ids[0]!, payer.person);
  expect(ofLine).toContain(`signed the run ${run.id} on`);
  expect(ofLine).toContain('covers this payment, in a run of 2 payments (22.00 EUR).\nIt ended as completed');
  expect(ofLine).toContain('A return of 10.50 EUR was recorded later.');
});

test('a line has its receipt while its run goes on, and a payment outside a run stays at version 1', async () => {
  const { account, line, sign, payer } = await newRunner();
  const run = await sign([line(), line({ amount: 2, execute_on: account.day(3) })]);
  expect((await receiptOf(run.ids[0]!, payer.person)).verdict.status).toBe('completed');
  expect((await payer.person.open(`/receipts/${run.id}`)).status).toBe(409);
  const alone = await payer.sign({ amount: 3 });
  await sent();
  expect(payloadOf(await download(office, payer.person, alone.id)).version).toBe(1);
});

describe('a run whose lines are dropped before and after signing, rejected and paid', () => {
  const REASON = 'The goods never arrived';

  async function mixedRun() {
    const { line, request, payer, drop } = await newRunner();
    const all = [1, 2, 4, 8, 16].map((amount) =>
      line({ amount, payee: newPayee(), reference: `Order ${amount} of ours` }),
    );
    const run = await request(all);
    const [early, late, rejected, paid] = run.ids as [string, string, string, string];
    await drop(early);
    await payer.person.confirm(run.url);
    await drop(late);
    const action = {
      type: 'approve' as const,
      authorization_id: run.id,
      rejected: [{ id: rejected, reason: REASON }],
    };
    expect(await olga.take(action, 'Seen by accounts')).toBe('done');
    await sent();
    return { all, run, person: payer.person, early, late, rejected, paid };
  }

  test('each receipt says which signatures cover what', async () => {
    const { run, person, early, late, rejected, paid } = await mixedRun();
    const ofRun = await wordsOf(run.id, person);
    expect(ofRun).toContain('requested with 5 payments (31.00 EUR)');
    expect(ofRun).toContain('covers 4 payments (30.00 EUR).\nThe approval covers 2 payments (24.00 EUR).');
    expect(ofRun).toContain(
      '2 payments (24.00 EUR) ended as completed (paid); 2 payments (3.00 EUR) ended as declined (dropped by person); ' +
        '1 payment (4.00 EUR) ended as rejected (rejected by approver).',
    );
    expect(await wordsOf(early, person)).toMatch(
      /but nobody signed[^]*holds no signature for it.\nIt ended as declined \(dropped/,
    );
    const unapproved =
      '4 payments (30.00 EUR).\nIt needed an approval, and none covers this payment.\nIt ended as';
    expect(await wordsOf(late, person)).toContain(`${unapproved} declined (dropped by person)`);
    expect(await wordsOf(rejected, person)).toContain(`${unapproved} rejected (rejected by approver)`);
    expect((await receiptOf(paid, person)).verdict).toMatchObject({
      status: 'completed',
      approver: { principal: { subject: olga.account } },
      run: { id: run.id, signed: { count: 4 }, approved: { count: 2 } },
    });
  });

  test('no line’s receipt or order tells of another line, and nothing tells the approver’s reason', async () => {
    const exchanges = recordExchanges(`${sandbox.bankUrl}/relay`);
    const { all, run, person } = await mixedRun();
    const marks = all.map(({ payee, external_id, ...more }, place) =>
      [
        run.ids[place]!.slice(5),
        payee.name,
        payee.iban,
        external_id,
        (more as { reference?: string }).reference!,
      ].map((text) => text.toLowerCase()),
    );
    const payloadText = async (id: string) => JSON.stringify(payloadOf(await download(office, person, id)));
    const sentOrders = exchanges.filter(({ url }) => url.endsWith('/payments'));

    for (const [place, id] of run.ids.entries()) {
      const orders = sentOrders.map(({ body }) => body).filter((body) => JSON.parse(body).id === id);
      expect(orders).toHaveLength(place < 3 ? 0 : 1);
      for (const text of [await payloadText(id), ...orders]) {
        expect(marks.flat().filter((mark) => text.toLowerCase().includes(mark))).toEqual(marks[place]);
        expect(text).not.toMatch(/never arrived|Seen by accounts/);
      }
    }
    expect(await payloadText(run.id)).not.toMatch(/never arrived|Seen by accounts/);
  });
});

type Runner = Awaited<ReturnType<typeof newRunner>>;
type Ending = [
  reason: string,
  end: (run: { id: string; url: string; ids: string[] }, runner: Runner) => Promise<unknown>,
];

const expire = (seconds: number): Ending => ['timed out', async () => advanceClock(seconds)];
const freeze: Ending = [
  'frozen',
  (_run, { payer }) => olga.take({ type: 'freeze_person', principal_id: payer.id }),
];
const cancel: Ending = [
  'cancelled by agent',
  ({ id }, { payer }) => payer.agent.call('cancel_authorization', { id }),
];
const dropAll: Ending = [
  'dropped by person',
  async ({ ids }, { drop }) => {
    for (const id of ids) await drop(id);
  },
];

test.each<Ending>([
  ['declined by person', ({ url }, { payer }) => payer.person.decline(url)],
  [
    'too many failed assertions',
    async ({ url }, { payer: { person } }) => {
      await person.arrive(url);
      for (let tries = 0; tries < 5; tries++)
        await person.post(`${url}/sign`, { ...(await person.answer(url)), nonce: 'spent' });
    },
  ],
  dropAll,
  cancel,
  freeze,
  expire(core.policy.lifetimes.accountPendingSeconds),
])('a run that ends unsigned, as %s', async (reason, end) => {
  const runner = await newRunner();
  const run = await runner.request(runner.lines(2));
  await end(run, runner);
  await olga.arrive();
  for (const id of [run.id, run.ids[0]!]) {
    const words = await wordsOf(id, olga);
    expect(words).toMatch(
      new RegExp(`^The receipt is valid, but nobody signed[^]*It ended as \\w+ \\(${reason}\\)`),
    );
    expect(words).not.toContain('covers');
  }
});

test.each<Ending>([
  ['rejected by approver', ({ id }) => olga.take({ type: 'reject', authorization_id: id })],
  dropAll,
  cancel,
  freeze,
  expire(Math.max(core.policy.lifetimes.accountPendingSeconds, core.policy.lifetimes.approvalSeconds)),
])('a run that ends signed but not approved, as %s', async (reason, end) => {
  const runner = await newRunner();
  await olga.arrive();
  const run = await runner.sign([runner.line(), runner.line({ payee: newPayee() })]);
  await end(run, runner);
  await olga.arrive();
  for (const id of [run.ids[0]!, run.id])
    expect(await wordsOf(id, olga)).toMatch(
      new RegExp(`It needed an approval, and none covers .*\nIt ended as \\w+ \\(${reason}\\)`),
    );
});

test.each<Ending>([cancel, freeze])('a run whose scheduled lines end as %s', async (reason, end) => {
  const runner = await newRunner();
  await olga.arrive();
  const run = await runner.sign(runner.lines(2, { execute_on: runner.account.day(3) }));
  await end(run, runner);
  expect(await wordsOf(run.id, olga)).toMatch(
    new RegExp(`as closed[^]*2 payments \\(22.00 EUR\\) ended as \\w+ \\(${reason}\\)`),
  );
  expect(await wordsOf(run.ids[0]!, olga)).toMatch(
    new RegExp(`covers this payment.*\nIt ended as \\w+ \\(${reason}\\)`),
  );
});

test('a line that the bank rejects', async () => {
  const { line, sign, payer } = await newRunner();
  await sandbox.fault({ next_payment: 'reject' });
  const run = await sign([line()]);
  for (const id of [run.id, ...run.ids])
    expect(await wordsOf(id, payer.person)).toContain('ended as failed (insufficient funds)');
});

test('a run that is signed through a linked identity', async () => {
  const { account, lines } = await newRunner();
  const [subject, person] = [newAccount('agent-side'), createPerson(sandbox, newAccount('alice'))];
  await person.arrive();
  await Promise.all([olga.arrive(), office.omar.arrive()]);
  await office.together({
    type: 'link',
    principal_id: office.idOf(person.account),
    agent_issuer: sandbox.identityUrl,
    agent_subject: subject,
  });
  await person.post('/account/link/sign', await person.answer('/account/link'));
  const agent = await agentFor(sandbox, subject);
  const { record } = await agent.call('request_payment_run', {
    from_account: account.id,
    payments: lines(2),
  });
  await person.confirm(record.confirm_url!);
  await sent();

  const { verdict, words } = await receiptOf(record.id, person);
  for (const text of [words, await wordsOf(verdict.lines![0]!.terms.id, person)])
    expect(text).toMatch(new RegExp(`"${person.account}" .* signed th.*\nThe signer acts for "${subject}"`));
});

test(
  'a run of 500 lines with the longest texts fits in a receipt, which verifies',
  { timeout: 180_000 },
  async () => {
    const { account, line, payer } = await newRunner({ perDay: 1_000_000, unlistedPayees: 'allow' });
    // Four bytes a character in UTF-8.
    const longest = (length: number) => '𠮷'.repeat(length);
    account.change({
      source: {
        id: account.id,
        name: longest(70),
        holder: longest(70),
        iban: newPayee().iban,
        time_zone: 'Europe/Berlin',
      },
    });
    const address = {
      street: longest(70),
      building: longest(16),
      postcode: longest(16),
      town: longest(35),
      country: 'DE',
    };
    const payments = Array.from({ length: 500 }, (_, place) =>
      line({
        amount: `1.${String(place % 100).padStart(2, '0')}`,
        payee: { ...newPayee(longest(67) + place), bic: 'COBADEFFXXX', address },
        reference: longest(140),
        external_id: longest(97) + place,
        execute_on: account.day(3),
      }),
    );
    const agent = await agentFor(sandbox, payer.account, { clientId: 'c'.repeat(255) });
    const { record, text } = await agent.call('request_payment_run', {
      from_account: account.id,
      payments,
      label: longest(70),
    });
    expect(record?.count, text).toBe(500);
    await payer.person.confirm(record.confirm_url!);
    await agent.call('cancel_authorization', { id: record.id });

    const jws = await download(office, payer.person, record.id);
    const verdict = (await verifyReceipt(jws, jwks)) as ValidReceipt;
    // The page promises room for 2,000 bytes of these, which the run and each line repeat.
    const { principal, client } = verdict.terms;
    const spare = 2000 - (principal.issuer + principal.subject + client).length;
    expect(jws.length + (505 * spare * 4) / 3).toBeLessThan(MAX_RECEIPT_LENGTH);
    expect([verdict.run?.signed?.count, strangersCheck(jws)]).toEqual([500, 'none']);
    expect((await receiptOf(verdict.lines![499]!.terms.id, payer.person)).jws.length).toBeLessThan(64 * 1024);
  },
);
