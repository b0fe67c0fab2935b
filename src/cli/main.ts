#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from 'commander';
import { addAdminCommands } from './admin/commands.ts';
import { addBankCommands } from './bank/commands.ts';
import { inWords } from './error-words.ts';
import { explainMissingPackages } from './optional-packages.ts';

// Each command loads its own code, so that a short one starts quickly and `serve` never loads the sandbox.
const program = new Command('countersign').description('A payments authorization server for AI agents.');

program
  .option('--env-file <file>', 'a file with the settings that the environment lacks')
  .configureHelp({ showGlobalOptions: true })
  .hook('preAction', async () => {
    const { envFile } = program.opts<{ envFile?: string }>();
    if (envFile !== undefined) (await import('../config/environment.ts')).addEnvFile(process.env, envFile);
  });

program
  .command('demo')
  .description('run Countersign with a sandbox identity provider, bank and playground, on loopback')
  .option('--port <number>', 'the first of four ports', parsePort, 8700)
  .option('--data <directory>', 'where data and keys are kept between runs', '.countersign')
  .option('--policy <file>', 'a policy file to use instead of the sandbox’s')
  .option('--sample', 'add sample history, so that the console has something to show')
  .addOption(
    new Option('--no-server', 'run only the identity provider and the bank, for your own `serve`').conflicts(
      'sample',
    ),
  )
  .action(async (options) => (await import('./demo.ts')).demo(options));

program
  .command('init')
  .description('write settings with fresh keys, and a starter policy; never overwrites')
  .argument('[directory]', 'where to write them', '.')
  .requiredOption(
    '--public-url <url>',
    'where people and agents will reach the server; its domain can’t change',
  )
  .action(async (directory, options) => (await import('./init.ts')).init(directory, options));

program
  .command('doctor')
  .description('check the settings and all that they name, and say how to mend each failure')
  .option('--token <token>', 'an agent’s access token to explain, or - to read it from standard input')
  .option('--own-provider <id...>', 'providers that you give to startCountersign, which doctor can’t load')
  .option('--own-rail <id...>', 'rails that you give to startCountersign, which doctor can’t load')
  .action(async (_options, command) => (await import('./doctor.ts')).doctor(command.optsWithGlobals()));

program
  .command('serve')
  .description('run the server')
  .action(async () => (await import('./serve.ts')).serve());

program
  .command('migrate')
  .description('bring the database at DATABASE_URL up to date')
  .action(async () => (await import('./migrate.ts')).migrate());

// Its status 1 means that a scenario failed, so whatever keeps it from running is 2.
const CROSSING_NOT_RUN = 2;
program
  .command('crossing')
  .description('show that one user can’t complete another’s request, in a private sandbox or on staging')
  .option('--config <file>', 'test the deployment that this file names')
  .option('--only <names...>', 'only these scenarios or themes')
  .option('--pay', 'on staging, also run the scenarios that make real payments')
  .option('--json', 'print the report for programs, in place of the table')
  .option('--junit <file>', 'also write a JUnit report')
  .option('--html <file>', 'also write an HTML report, with each scenario’s redacted exchange')
  .option('--list', 'list the scenarios, and run none')
  .option('--new-secret', 'print a new secret for the test passkeys, and run nothing')
  .exitOverride(({ exitCode }) => process.exit(exitCode && CROSSING_NOT_RUN))
  .action(async (options) => (await import('./crossing.ts')).crossing(options));

program
  .command('verify')
  .description('check a receipt, with no network or database')
  .argument('<file>', 'the receipt')
  .requiredOption('--keys <file>', 'a saved copy of the server’s /.well-known/jwks.json')
  .option('--json', 'print the verdict for programs')
  .action(async (file, options) => (await import('./verify.ts')).verify(file, options));

const audit = program.command('audit').description('read the sealed audit log at DATABASE_URL');
audit
  .command('verify')
  .description('check every event, the tree, the checkpoints and the records')
  .option('--checkpoint <file>', 'a checkpoint that was kept elsewhere, which the log must extend')
  .option('--keys <file>', 'the JWK Set to trust instead of SIGNING_KEYS')
  .action(async (options) => (await import('./audit.ts')).verifyAudit(options));
audit
  .command('checkpoint')
  .description('print the latest signed checkpoint')
  .action(async () => (await import('./audit.ts')).printCheckpoint());

addBankCommands(
  program.command('bank').description('connect to a bank and rehearse, or carry its files through folders'),
);

addAdminCommands(
  program
    .command('admin')
    .description('act alone, without the console. It is audited, and runs with the settings of `serve`'),
);

function parsePort(text: string): number {
  const port = Number(text);
  if (!Number.isInteger(port) || port < 1 || port > 65_532)
    throw new InvalidArgumentError('Give 1 to 65532.');
  return port;
}

try {
  await program.parseAsync();
} catch (error) {
  const [command] = program.args;
  const usesOptionalPackages = command === 'demo' || command === 'crossing';
  console.error((usesOptionalPackages && explainMissingPackages(command, error)) || inWords(error));
  process.exit(command === 'crossing' ? CROSSING_NOT_RUN : 1);
}
