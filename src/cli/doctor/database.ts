import { sql } from 'drizzle-orm';
import { openCheckpoint } from '../../audit/checkpoint.ts';
import { latestCheckpoint } from '../../audit/tree.ts';
import { ENCRYPTED_COLUMNS, encryptedValues } from '../../operations/reencrypt.ts';
import type { Settings } from '../../config/settings.ts';
import { readAddress } from '../../db/address.ts';
import { WrongDatabase, type Db } from '../../db/database.ts';
import { migrationState } from '../../db/migrations.ts';
import { openPostgres } from '../../db/postgres.ts';
import { requireKind, requirePasskeyDomain } from '../../app/prepare-database.ts';
import type { Policy } from '../../policy/policy.ts';
import { createKeyring } from '../../values/keyring.ts';
import { checkAccountPeople } from './accounts.ts';
import { checkClock } from './clock.ts';
import { causeOf, failure, note, ok, type Finding } from './finding.ts';
import { checkUnmigrated } from './unmigrated.ts';
import { checkProfiles } from './sign-in.ts';

const OLDEST_VERSION = 15;
const TOKENS_SAMPLED = 200;

const MEND_FOR_STATE: Record<string, string> = {
  '3D000': 'Create it with createdb, or correct the name in DATABASE_URL.',
  '28P01': 'Correct the user and the percent-encoded password in DATABASE_URL.',
  '28000': 'Correct the user in DATABASE_URL, and let it in through pg_hba.conf.',
  '25006': 'Point DATABASE_URL at the primary.',
  '08P01':
    'If a pooler answers, check its list of users and databases, and leave `options` out of DATABASE_URL.',
  CHANNEL_BINDING_REQUIRED: 'Use TLS and a SCRAM password, or leave channel_binding out of DATABASE_URL.',
  '42501': 'Connect as the user who owns the database and its tables.',
};

export async function checkDatabase(settings: Settings, policy: Policy): Promise<Finding[]> {
  const database = openPostgres(settings.DATABASE_URL, 1);
  const { db } = database;
  try {
    await database.requireSessions();
    const server = await checkServer(db);
    await requireKind(db, 'live');
    const { pending, unknown } = await migrationState(db);
    const findings = [
      server,
      ...checkPlainText(settings),
      migrationFinding(pending, unknown),
      await checkDomain(db, settings.PUBLIC_URL),
      await checkClock(db),
    ];
    return pending > 0
      ? [...findings, ...(await checkUnmigrated(db, settings, pending))]
      : [
          ...findings,
          await checkEncryption(db, settings),
          await checkSigning(db, settings),
          ...(await checkProfiles(db)),
          ...(await checkAccountPeople(db, policy)),
        ];
  } catch (error) {
    if (error instanceof WrongDatabase) return [wrongDatabase('database', error)];
    const { code = '' } = ((error as Error).cause ?? {}) as { code?: string };
    const mend = MEND_FOR_STATE[code] ?? 'Start PostgreSQL, or correct the host and port in DATABASE_URL.';
    return [failure('database', causeOf(error), mend)];
  } finally {
    await database.close();
  }
}

async function checkServer(db: Db): Promise<Finding> {
  const [server] = await db
    .select({
      version: sql`current_setting('server_version_num')::int / 10000`.mapWith(Number),
      encoding: sql<string>`current_setting('server_encoding')`,
      isReadOnly: sql<boolean>`current_setting('transaction_read_only')::boolean`,
      mayCreate: sql<boolean>`has_database_privilege(current_database(), 'create') and has_schema_privilege('public', 'create')`,
    })
    .from(sql`(select) as probe`);
  const failed = (text: string, mend: string): Finding => failure('database', text, mend);
  if (!server || server.version < OLDEST_VERSION)
    return failed('PostgreSQL is too old.', `Use version ${OLDEST_VERSION} or later.`);
  if (server.encoding !== 'UTF8')
    return failed(`Its encoding is ${server.encoding}.`, 'Create it with --encoding=UTF8.');
  if (server.isReadOnly) return failed('It is read-only.', 'Point DATABASE_URL at the primary.');
  if (!server.mayCreate)
    return failed('This user may not create tables.', 'Make the user the database’s owner.');
  return ok('database', `PostgreSQL ${server.version} answers.`);
}

function checkPlainText({ DATABASE_URL }: Settings): Finding[] {
  const { ssl, hosts } = readAddress(DATABASE_URL, process.env);
  if (ssl || hosts.every((host) => /^(localhost$|127\.[\d.]+$|::1$|\/)/.test(host))) return [];
  return [
    note('database', 'The connection to another host has no TLS. Add sslmode=verify-full to DATABASE_URL.'),
  ];
}

function migrationFinding(pending: number, unknown: number): Finding {
  if (unknown > 0) {
    return failure(
      'migrations',
      `${unknown} came from another version.`,
      'Run the version that last migrated this database, or a later one.',
    );
  }
  if (pending > 0) return note('migrations', `${pending} to apply. \`serve\` and \`migrate\` apply them.`);
  return ok('migrations', 'All are applied.');
}

async function checkDomain(db: Db, origin: string): Promise<Finding> {
  const { hostname } = new URL(origin);
  try {
    await requirePasskeyDomain(db, hostname);
    return ok('passkey domain', `${hostname}. It can’t change once \`serve\` has run.`);
  } catch (error) {
    if (!(error instanceof WrongDatabase)) throw error;
    return wrongDatabase('passkey domain', error);
  }
}

/** Its first sentence is the fault, and the rest the way out. */
function wrongDatabase(topic: string, { message }: WrongDatabase): Finding {
  const [fault = '', ...mend] = message.split(/(?<=\.) /);
  return failure(topic, fault, mend.join(' '));
}

async function checkEncryption(db: Db, { ENCRYPTION_KEYS }: Settings): Promise<Finding> {
  const keyring = createKeyring(ENCRYPTION_KEYS);
  const sample = [];
  for (const column of ENCRYPTED_COLUMNS) sample.push(...(await encryptedValues(db, column, TOKENS_SAMPLED)));
  const opened = await Promise.all(
    sample.map(({ encrypted, boundTo }) => keyring.decrypt('provider-secret', encrypted, boundTo)),
  );
  const closed = opened.filter((secret) => secret === undefined).length;
  if (closed === 0)
    return ok(
      'encryption keys',
      sample.length > 0 ? `They open all ${sample.length} sampled tokens.` : 'No token is stored yet.',
    );
  const mend = 'Add the missing key at the end of ENCRYPTION_KEYS. `countersign admin rekey` lists the rows.';
  return failure('encryption keys', `${closed} of ${sample.length} sampled tokens do not open.`, mend);
}

async function checkSigning(db: Db, { SIGNING_KEYS }: Settings): Promise<Finding> {
  const latest = await latestCheckpoint(db);
  if (!latest) return ok('signing keys', 'Nothing is signed yet.');
  const opened = openCheckpoint(latest.note, SIGNING_KEYS);
  return typeof opened === 'string'
    ? failure('signing keys', `The latest checkpoint ${opened}.`, 'Keep every retired key in SIGNING_KEYS.')
    : ok('signing keys', 'They verify the latest checkpoint.');
}
