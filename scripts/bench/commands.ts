import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import connect from 'postgres';
import { principalOf } from '../../src/identity/principal.ts';
import { newId } from '../../src/values/ids.ts';
import { packagePath } from '../../src/values/package-path.ts';
import { newWebhookSecret } from '../../test/deployment/receiver.ts';
import { figuresOnBothSides, type Timed } from './both-sides.ts';
import { BUSIEST } from './history/cast.ts';
import type { Side } from './history/sides.ts';
import { visitorAt } from './history/visitor.ts';
import type { Figure, Rig } from './rig.ts';

const PERSON = `user-${BUSIEST}`;
/** No payer at first. Their passkey is filler, so no command may list it. */
const NEWCOMER = 'user-100';
const NOTE = ['--note', 'Timed'];
const SURE = [...NOTE, '--yes'];

/** Each from the start of its process to its end. They end requests and remove a person, so this measure comes last. */
export async function measureCommands({ sides, postgres }: Rig): Promise<Figure[]> {
  return figuresOnBothSides(await sides(), async (side) => {
    const commands = await commandsOn(side, postgres.folder);
    return Object.entries(commands).map(([name, args]) => timed(side, name, args));
  });
}

/** Each command's arguments. A command leaves what the next ones need. */
async function commandsOn(side: Side, folder: string): Promise<Record<string, string[]>> {
  const personId = principalOf(side.environment.OIDC_ISSUER!, NEWCOMER).id;
  const passkeyId = newId('key');
  const sql = connect(side.databaseUrl, { max: 1 });
  await sql`
    insert into passkeys (id, principal_id, credential_id, public_key, sign_count, transports, for_payments, label, created_at)
    values (${passkeyId}, ${personId}, 'filler', 'filler', 0, '{}', false, 'Filler', now())`;
  const [scheduled] = await sql`select id from authorizations where status = 'scheduled' limit 1`;
  await sql.end();
  await visitorAt(side, NEWCOMER, 'approver');
  const payeesFile = join(folder, 'payees.csv');
  await writeFile(payeesFile, 'id,name,iban\nnew,New GmbH,DE02500105170137075030\n');

  return {
    '--help': [],
    init: [join(folder, `init-${side.records}`), '--public-url', 'https://pay.example.com'],
    doctor: [],
    migrate: [],
    'audit checkpoint': [],
    'admin people': ['Person 2'],
    'admin payers': [],
    'admin activate': [NEWCOMER, passkeyId, ...NOTE],
    'admin add-payer': [NEWCOMER, 'main', ...NOTE],
    'admin payees': ['Freight'],
    'admin export-payees': [],
    'admin import-payees': [payeesFile, ...SURE],
    'admin remove-payee': [`p${BUSIEST}`, ...SURE],
    'admin held': [],
    // A very small history has none.
    ...(scheduled && { 'admin cancel': [scheduled.id, ...SURE] }),
    'admin webhooks': [],
    'admin retry-webhooks': NOTE,
    'admin replay-webhooks': ['2000-01-01', ...SURE],
    'admin rekey': [],
    'admin link': [PERSON, 'agent', ...NOTE],
    'admin unlink': [PERSON, ...SURE],
    'admin remove-payer': [PERSON, 'main', ...SURE],
    'admin recover': [PERSON, ...SURE],
    'admin freeze': ['--all', ...SURE],
    'admin unfreeze': ['--all', ...NOTE],
  };
}

function timed({ environment, server }: Side, name: string, args: string[]): Timed {
  // Only a server sends webhooks, and the servers here have none.
  const webhook = { WEBHOOK_URL: `http://127.0.0.1:${server.port}/`, WEBHOOK_SECRETS: newWebhookSecret() };
  const command = [packagePath('dist/cli/main.js'), ...name.split(' '), ...args];
  const options = { env: { ...environment, ...webhook }, maxBuffer: Infinity };
  return { name: `countersign ${name}`, work: () => promisify(execFile)(process.execPath, command, options) };
}
