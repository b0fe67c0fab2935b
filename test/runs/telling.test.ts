import { createTransport } from 'nodemailer';
import { afterAll, expect, test } from 'vitest';
import type { JobName } from '../../src/db/jobs.ts';
import { HANDLERS, sweep } from '../../src/jobs/handlers.ts';
import { smtpOptions } from '../../src/jobs/mail/smtp.ts';
import type { JobData, JobQueue } from '../../src/jobs/queue.ts';
import { applyUpdate } from '../../src/payments/updates.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { openBooks } from '../books/bank.ts';
import { newWebhookSecret, startReceiver } from '../deployment/receiver.ts';
import { newPayee } from '../support/requests.ts';
import { startSmtp } from '../support/smtp.ts';

const [smtp, receiver] = [await startSmtp(), await startReceiver()];
afterAll(() => smtp.close().then(receiver.close));
const runs = await openBooks((settings) => ({
  ...settings,
  mailer: createTransport(smtpOptions(new URL(smtp.url)), { from: 'payments@example.test' }),
  webhook: { url: receiver.url, secrets: [newWebhookSecret()] },
}));
const { core, olga, newRunner, advanceClock, sent } = runs;
const { boss } = core.jobs as JobQueue;
const LABEL = { label: 'Call evil.example' };

async function work(...names: JobName[]) {
  for (const name of names) {
    for (const { id, data } of await boss.fetch<JobData>(name, { batchSize: 500, ignoreStartAfter: true })) {
      await HANDLERS[name](core, data.subjectId);
      await boss.complete(name, id);
    }
  }
}

/** Lets that much time pass, and sends the mail that is then due. */
async function after(seconds: number) {
  advanceClock(seconds);
  await sweep(core);
  await work('digest', 'mail', 'mail');
}

/** Each as its subject and its body. None may hold what an agent wrote. */
function mailAbout(runId: string, { account }: { account: string }) {
  const mails = smtp.mailTo(`${account}@example.test`).filter(({ body }) => body.includes(runId));
  const texts = mails.map(({ subject, body }) => `${subject}\n${body}`);
  expect(texts.join()).not.toMatch(/evil|undefined/);
  return texts;
}

const messagesAbout = (id: string) =>
  receiver.deliveries.map(({ body }) => JSON.parse(body)).filter(({ data }) => data.id === id);

/** Four lines for 10.50 to 13.50, and one of 70.00 that needs an approval. */
async function weekThatNeedsApproval() {
  const runner = await newRunner();
  const stranger = runner.line({ amount: '70.00', payee: newPayee('evil.example') });
  return { ...runner, run: await runner.request([...runner.lines(4), stranger], LABEL) };
}

test('one mail at each step says what is really in the run', async () => {
  const { payer, run, drop } = await weekThatNeedsApproval();
  await payer.person.arrive();
  await payer.agent.call('cancel_authorization', { id: run.ids[0] });
  await after(180);
  expect(mailAbout(run.id, payer)).toEqual([
    expect.stringMatching(
      /^A payment run is waiting for you\n.*Run: 4 payments for 107.50 EUR\nFrom: Account/s,
    ),
  ]);

  await drop(run.ids[1]!);
  await payer.person.confirm(run.url);
  await after(1);
  expect(mailAbout(run.id, olga)).toEqual([
    expect.stringMatching(/^A payment run is waiting for approval\n.*Run: 3 payments for 96.00 EUR/s),
  ]);

  const rejected = [{ id: run.ids[4]!, reason: 'Unknown to us' }];
  expect(await olga.take({ type: 'approve', authorization_id: run.id, rejected })).toBe('done');
  await sent();
  await after(600);
  expect(mailAbout(run.id, payer).slice(1)).toEqual([
    expect.stringMatching(
      /^Your payment run was approved in part\n.*Run: 2 payments for 26.00 EUR.*Rejected, and not counted above: 1 payment for 70.00 EUR/s,
    ),
  ]);

  // Sent only now, when the lines have long moved on.
  await work('webhook');
  const facts = { kind: 'run', ...LABEL, from_account: run.record.from_account };
  const messages = messagesAbout(run.id).toSorted((a, b) => a.type.localeCompare(b.type));
  expect(messages).toMatchObject([
    {
      type: 'authorization.awaiting_approval',
      data: { ...facts, count: 3, totals: [{ amount: '96.00' }], by_status: { awaiting_approval: 3 } },
    },
    {
      type: 'authorization.closed',
      data: {
        ...facts,
        count: 5,
        totals: [{ amount: '118.00', currency: 'EUR' }],
        completed_totals: [{ amount: '26.00', currency: 'EUR' }],
        by_status: { completed: 2, cancelled: 1, declined: 1, rejected: 1 },
      },
    },
  ]);
  expect(messages.map(({ data }) => data.amount)).toEqual([undefined, undefined]);
  expect(messagesAbout(run.ids[2]!)).toMatchObject([
    { type: 'authorization.completed', data: { kind: 'transfer', run_id: run.id, amount: '12.50' } },
  ]);
});

test('a rejected run makes one mail, without the lines that had left it', async () => {
  const { payer, run, drop } = await weekThatNeedsApproval();
  await drop(run.ids[0]!);
  await payer.person.confirm(run.url);
  expect(await olga.take({ type: 'reject', authorization_id: run.id })).toBe('done');
  await after(60);
  expect(mailAbout(run.id, payer)).toEqual([
    expect.stringMatching(/^Your payment run was not approved\n.*Run: 4 payments for 107.50 EUR/s),
  ]);
});

test('a rejected run is not called unpaid when a statement shows one of its lines', async () => {
  const { payer, line, inFile, sign, read, importStatement } = await runs.newFileAccount();
  const other = await inFile([line({ amount: '20.00' })]);
  const run = await sign([line({ amount: '21.00' }), line({ amount: '70.00', payee: newPayee() })]);
  const [theirs, own] = [await read(other.ids[0]!), await read(run.ids[0]!)];
  await runs.sandbox.uploadFile(
    other.xml.replace(theirs.end_to_end_id!, own.end_to_end_id!).replaceAll('>20.00<', '>21.00<'),
  );
  await importStatement();
  expect(await olga.take({ type: 'reject', authorization_id: run.id })).toBe('done');
  await after(60);

  const mail = mailAbout(run.id, payer).find((text) => text.startsWith('Your payment run was not approved'));
  expect(mail).toContain('shows at least one of its payments as paid');
  const { next_step: nextStep } = await read(run.id);
  expect(nextStep).toContain('The bank paid 1 after all');
  const page = (await payer.person.open(run.url)).text;
  expect(page).toContain('1 of 2 payments sent');
  const inConsole = (await olga.open(`/console/authorizations/${run.id}`)).text;
  expect(inConsole).toContain('The bank booked 1 payment of this run');
  for (const text of [mail, nextStep, page, inConsole]) expect(text).not.toContain('No money moved');
});

test('a signed run that expires makes one mail', async () => {
  const { payer, run } = await weekThatNeedsApproval();
  await payer.person.confirm(run.url);
  await after(10 * DAY_SECONDS);
  await after(5);
  expect(mailAbout(run.id, payer)).toEqual([
    expect.stringMatching(/^5 of your payments were not made\n.*- 5 payments for 118.00 EUR. Expired/s),
  ]);
});

test('a freeze makes one mail, whose sum covers more lines than a mail could list', async () => {
  const { account, payer, sign, lines } = await newRunner();
  const run = await sign(lines(25, { execute_on: account.day(3) }), LABEL);
  await payer.person.arrive();
  await payer.person.post('/account/clients/block', { client: (await runs.stored(run.id)).clientId });
  await after(5);
  await after(600);
  for (const reader of [payer, olga])
    expect(mailAbout(run.id, reader)).toEqual([
      expect.stringContaining('- 25 payments for 562.50 EUR. Stopped by a freeze or a block.'),
    ]);
});

test('lines that the bank rejects minutes apart make one mail, soon after its last answer', async () => {
  const { payer, sign, lines } = await newRunner();
  const accepted = { state: 'accepted', statement: { providerReference: 'PAY-1' } } as const;
  runs.spyOnRelay('pay').mockResolvedValue(accepted);
  const run = await sign(lines(3), LABEL);
  for (const id of run.ids) {
    expect(mailAbout(run.id, payer)).toEqual([]);
    await applyUpdate(core, await runs.stored(id), {
      ...accepted,
      state: 'rejected',
      cause: 'insufficient_funds',
    });
    await after(id === run.ids.at(-1) ? 5 : 600);
  }
  expect(mailAbout(run.id, payer)).toEqual([
    expect.stringContaining('- 3 payments for 34.50 EUR. The provider rejected it for insufficient funds.'),
  ]);
});
