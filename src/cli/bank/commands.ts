import { InvalidArgumentError, type Command } from 'commander';

/** A payment's day is at most a year ahead. */
const MAX_DAYS_AHEAD = 366;

export function addBankCommands(bank: Command): void {
  const command = (name: string, description: string, folder: string): Command =>
    bank
      .command(name)
      .description(description)
      .argument('<folder>', folder)
      .option('--account <id>', 'only this account; may be repeated', collect);

  command(
    'export',
    'make payment files of what is due, and write each that nobody has had',
    'where to write them',
  )
    .option('--days-ahead <number>', 'also take what is due in this many days', parseDays, 0)
    .option('--no-make', 'make no file; write only those that approvers have made')
    .action(async (folder, options) => (await import('./export.ts')).exportFiles(folder, options));
  command(
    'import',
    'import every statement and status report in a folder',
    'where the bank’s files are',
  ).action(async (folder, options) => (await import('./import.ts')).importFiles(folder, options));
  bank
    .command('connect')
    .description('connect to a bank’s API, step by step')
    .argument('<provider>', 'such as revolut')
    .action(async (provider: string) => (await import('./connect.ts')).connectBank(provider));
  bank
    .command('rehearse')
    .description('pay, repeat, reject and return in the bank’s sandbox, and print which steps passed')
    .argument('<account>', 'an account of the policy, at a bank’s sandbox')
    .action(async (account: string) => (await import('./rehearse.ts')).rehearseAccount(account));
}

function collect(id: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), id];
}

function parseDays(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > MAX_DAYS_AHEAD)
    throw new InvalidArgumentError(`Give 0 to ${MAX_DAYS_AHEAD}.`);
  return Number(text);
}
