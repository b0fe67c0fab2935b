// The operator who carries files between the console and the bank.
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Person } from '../../src/crossing/actors/person.ts';
import { SETTLEMENT_SECONDS } from '../../src/sandbox/bank/booking.ts';
import type { Cluster } from '../../test/support/cluster.ts';
import { FILES, WITH_STATEMENTS, type BankAccount } from './accounts.ts';
import { chance, persist, signAt, unlessTrouble } from './habits.ts';
import { openOnlineBanking } from './online-banking.ts';
import type { Witness } from './witness.ts';

export function createClerk(cluster: Cluster, witness: Witness, person: Person) {
  const bank = openOnlineBanking(cluster.bankUrl);
  const [uploadedFiles, importedReports] = [new Set<string>(), new Set<string>()];
  const pageOf = async ({ id }: BankAccount) =>
    unlessTrouble(await person.open(`/console/accounts/${id}`)).text;

  async function makeFile(): Promise<void> {
    const page = await pageOf(FILES);
    const [fileId, until] = [valueIn(page, 'file_id'), valueIn(page, 'until')];
    const action = { type: 'make_file', account_id: FILES.id, file_id: fileId, until };
    if (fileId) await signAt(person, '/console/actions', { fields: { action }, work: 'file' });
  }

  /** Goes by the account's page, which also lists a file whose making gave no answer. */
  async function uploadNewFiles(): Promise<void> {
    for (const path of (await pageOf(FILES)).match(/\/console\/files\/file_\w+/g) ?? []) {
      if (uploadedFiles.has(path)) continue;
      const { status, text } = await person.send(`${path}/download`);
      if (status !== 200) throw new Error('No download');
      await bank.upload(text);
      uploadedFiles.add(path);
    }
  }

  /** Says whether the console began it. */
  async function importFile(
    account: BankAccount,
    work: 'report' | 'statement',
    body: string,
  ): Promise<boolean> {
    const begun = await persist(async () => {
      const headers = {
        origin: cluster.origin,
        accept: 'application/json',
        'content-type': 'application/octet-stream',
        'csrf-token': valueIn(await pageOf(account), 'csrf-token') ?? '',
      };
      const uploads = `/console/accounts/${account.id}/uploads`;
      const answer = JSON.parse(
        unlessTrouble(await person.send(uploads, { method: 'POST', headers, body })).text,
      );
      return answer.action ? signAt(person, '/console/actions', { fields: answer, work }) : answer;
    });
    const [id] = /import_[0-9a-f]+/.exec(begun?.next ?? '') ?? [];
    if (id) witness.imports.add(id);
    return id !== undefined;
  }

  async function payByFile(): Promise<void> {
    await persist(makeFile);
    await persist(uploadNewFiles);
    for (const { path, isFinal } of await bank.listReports()) {
      if (importedReports.has(path)) continue;
      if ((await importFile(FILES, 'report', await bank.readReport(path))) && isFinal)
        importedReports.add(path);
    }
  }

  /** Each has the whole day, so it overlaps all earlier ones. */
  async function importStatement(account: BankAccount): Promise<string> {
    const statement = await cluster.statement(account.iban);
    await importFile(account, 'statement', statement);
    return statement;
  }

  return {
    async fileErrand(): Promise<void> {
      await payByFile();
      await sleep(randomInt(2000, 6000));
    },

    /** Some statements have a new fee, which is the only exception that the books may end with. */
    async statementErrand(): Promise<void> {
      const account = WITH_STATEMENTS[randomInt(WITH_STATEMENTS.length)]!;
      if (chance(40)) await cluster.addDebit({ iban: account.iban, amount: '0.35', kind: 'fee' });
      await importStatement(account);
      await sleep(randomInt(5000, 15_000));
    },

    /** For when nobody signs any more. The second round fetches the last file's final report. */
    async sendLastFile(): Promise<void> {
      await payByFile();
      await sleep(SETTLEMENT_SECONDS * 1000 + 100);
      await payByFile();
      await importStatement(FILES);
    },

    importStatement,
  };
}

function valueIn(page: string, name: string): string | undefined {
  return new RegExp(`name="${name}" (?:value|content)="([^"]+)"`).exec(page)?.[1];
}
