// Kills replicas, and crashes, silences and fails over PostgreSQL, during live traffic. Then judges the result by
// the bank's ledger and statements.
//
//   npm run chaos -- [--kills 100]
import { parseArgs } from 'node:util';
import { startCluster } from '../../test/support/cluster.ts';
import { bundleBrowser } from '../bundle-browser.js';
import { midnightsIn, policyWith, WITH_STATEMENTS } from './accounts.ts';
import { settle } from './books.ts';
import { startDatabase } from './database.ts';
import { gatherEvidence } from './evidence.ts';
import { RECOVERY_SECONDS, wreakHavoc } from './havoc.ts';
import { judge } from './judge.ts';
import { reached, tableOf } from './report.ts';
import { startTraffic } from './traffic.ts';
import { createWitness } from './witness.ts';
import { SENDER_SETTINGS, watchWork } from './work.ts';

const SETTLE_SECONDS = 300;
const IMPORT_SECONDS = 60;

const { values } = parseArgs({ options: { kills: { type: 'string', default: '100' } } });
if (!/^[1-9]\d{1,2}$/.test(values.kills)) {
  console.error('--kills must be a whole number from 10 to 999. Fewer can’t reach every kind of work.');
  process.exit(2);
}
const kills = Number(values.kills);

// The replicas and PostgreSQL end with this process.
const havocSeconds = 600 + 30 * kills;
const limitSeconds = havocSeconds + SETTLE_SECONDS + IMPORT_SECONDS;
setTimeout(() => {
  console.error(`FAILED: the run did not end within ${limitSeconds} s.`);
  process.exit(1);
}, limitSeconds * 1000).unref();

await bundleBrowser();
const midnights = midnightsIn(Math.ceil(havocSeconds / 60));
const database = await startDatabase();
const cluster = await startCluster({
  postgresUrl: database.url,
  policy: policyWith(midnights),
  settings: { PROVIDER_DEADLINE_SECONDS: '3', ...SENDER_SETTINGS },
  withRelay: true,
});

try {
  const witness = createWitness();
  const watch = watchWork(cluster.proxy, witness.dueAtMidnight);
  const traffic = await startTraffic(cluster, witness, midnights);
  const havoc = await wreakHavoc(cluster.replicas, database, watch, kills);
  await traffic.stop();

  console.error('Traffic has stopped. Waiting for the jobs to finish what is open.');
  const hasSettled = await settle(cluster.databaseUrl, SETTLE_SECONDS);
  const statements = await Promise.all(
    WITH_STATEMENTS.map((account) => traffic.clerk.importStatement(account)),
  );
  await settle(cluster.databaseUrl, IMPORT_SECONDS);

  const evidence = await gatherEvidence(cluster, witness, traffic.operator, statements);
  const figures = reached(evidence, havoc);
  const died = cluster.replicas.filter(({ running }) => !running).map(({ output }) => output.slice(-2000));
  const violations = [
    ...judge(evidence),
    // The last statements would hide a payment that the reconciler had left.
    ...(hasSettled ? [] : [`stuck: the jobs had not finished after ${SETTLE_SECONDS} s`]),
    ...havoc.recoverySeconds
      .filter((seconds) => seconds > RECOVERY_SECONDS)
      .map(
        (seconds) =>
          `slow: ${Math.round(seconds)} s after a silence, a replica was unready or a lock was held`,
      ),
    ...[...havoc.crashes, ...died].map((output) => `crashed: ${output}`),
    ...figures.filter(([, figure]) => figure === 0).map(([label]) => `not reached: ${label}`),
  ];
  console.log(tableOf([...figures, ['Violations', violations.length]]));
  for (const violation of violations) console.error(violation);
  console.error(`The run took ${Math.round(process.uptime() / 60)} minutes.`);
  if (violations.length > 0) process.exitCode = 1;
} finally {
  await cluster.close();
  await database.stop();
}
