import { setTimeout as sleep } from 'node:timers/promises';
import { createPerson } from '../../test/support/person.ts';
import { companyTransfer, startCompany } from './accounts/company.ts';
import { newTransfer, recordFrom } from './calls.ts';
import { median, requestTransfers } from './load.ts';
import { WARM_UP_SECONDS } from './requests.ts';
import type { Figure, Rig } from './rig.ts';
import { cpuMs, serverCpuMs } from './usage.ts';

const PEOPLE = 48;
const AT_ONCE = 16;
/** Until the cost has stopped falling. The bank in this process allows only some 20 authorizations a second. */
const LONG_WARM_UP_SECONDS = 60;
const ROUNDS = 7;
const ROUND_SECONDS = 6;
const FLOOR_SECONDS = 2;
const MAX_SETTLING_SECONDS = 60;

/** A server, and the transfers that it is asked for. */
interface Paying extends Pick<Rig, 'cluster' | 'sql'> {
  server: Rig['product'];
  transfer: () => object;
}

export async function measureAuthorization(rig: Rig): Promise<Figure[]> {
  const cost = await costOfPayment(rig, { ...rig, server: rig.product, transfer: newTransfer });
  return figuresOf('authorization', 'one personal payment', cost, 30);
}

export async function measureCompanyPayment(rig: Rig): Promise<Figure[]> {
  const company = await startCompany(rig, PEOPLE);
  const paying = { ...company, transfer: companyTransfer };
  const cost = await costOfPayment(rig, paying).finally(() => company.close());
  return figuresOf('company_payment', 'one company payment', cost, 15);
}

type Cost = Awaited<ReturnType<typeof costOfPayment>>;

function figuresOf(key: string, what: string, cost: Cost, atMost: number): Figure[] {
  return [
    { key: `${key}_cpu_ratio`, label: `Server CPU for ${what}, in floor calls`, value: cost.ratio, atMost },
    {
      key: `${key}_cpu_ratio_with_postgres`,
      label: 'The same, with PostgreSQL’s CPU on both sides',
      value: cost.ratioWithDatabase,
    },
    { key: `${key}_cpu_ms`, label: `Server CPU for ${what}, ms`, value: cost.ms },
    { key: 'floor_cpu_ms', label: 'Server CPU for one floor call, ms', value: cost.floorMs },
  ];
}

/** The identity provider, the bank and the browsers run in this process, so their CPU counts for neither side. */
async function costOfPayment({ floor, tokens }: Rig, { cluster, sql, server, transfer }: Paying) {
  const idle = await Promise.all(
    Array.from({ length: PEOPLE }, async (_, index) => {
      const person = createPerson(cluster, `payer-${index}`);
      await person.arrive();
      return { person, token: await cluster.token(person.account) };
    }),
  );

  async function authorizeOne(): Promise<void> {
    const user = idle.shift()!;
    const call = (tool: string, args: object) => recordFrom(server.port, user.token, tool, args);
    const { id, confirm_url: url } = await call('request_transfer', transfer());
    const [{ status }] = await Promise.all([
      call('get_authorization', { id, wait_seconds: 45 }),
      user.person.complete(url),
    ]);
    if (status !== 'completed') throw new Error(`An authorization ended ${status}.`);
    idle.push(user);
  }

  async function authorize(seconds: number): Promise<number> {
    const endAt = performance.now() + seconds * 1000;
    let completed = 0;
    const inTurn = async () => {
      for (; performance.now() < endAt; completed++) await authorizeOne();
    };
    await Promise.all(Array.from({ length: AT_ONCE }, inTurn));
    return completed;
  }

  /** Each payment leaves jobs for later. They are brought forward, so that all its work is counted. */
  async function settle(): Promise<void> {
    await sql`update pgboss.job set start_after = now() where state = 'created' and start_after > now()`;
    const giveUpAt = performance.now() + MAX_SETTLING_SECONDS * 1000;
    const unfinished = () => sql`
      (select 1 from pgboss.job where state < 'completed' limit 1) union (select 1 from audit_unsealed limit 1)`;
    while ((await unfinished()).length > 0) {
      if (performance.now() > giveUpAt) throw new Error('Jobs or sealing did not finish.');
      await sleep(250);
    }
  }

  /** `work` gives how many it did. */
  async function cpuOfEach(pid: number | undefined, work: () => Promise<number>) {
    const [backend] = await sql<[{ pid: number }]>`select pg_backend_pid() as pid`;
    const [ownBefore, databaseBefore] = [cpuMs(pid), serverCpuMs(backend.pid)];
    const count = await work();
    const own = (cpuMs(pid) - ownBefore) / count;
    return { own, withDatabase: own + (serverCpuMs(backend.pid) - databaseBefore) / count };
  }

  const callFloor = async (seconds: number) => (await requestTransfers(floor.port, tokens, seconds)).served;
  await callFloor(WARM_UP_SECONDS);
  await authorize(LONG_WARM_UP_SECONDS);
  // Or autovacuum would clear up after earlier measures at this one's expense.
  await sql`vacuum analyze`;
  await Promise.all([settle(), callFloor(FLOOR_SECONDS)]);

  const rounds: Record<'floor' | 'product', Awaited<ReturnType<typeof cpuOfEach>>>[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    rounds.push({
      floor: await cpuOfEach(floor.pid, () => callFloor(FLOOR_SECONDS)),
      product: await cpuOfEach(server.pid, () => authorize(ROUND_SECONDS).finally(settle)),
    });
  }

  const ratioOf = (part: 'own' | 'withDatabase') =>
    median(rounds.map((round) => round.product[part] / round.floor[part]));
  const msOf = (side: 'floor' | 'product') => median(rounds.map((round) => round[side].own));
  return {
    ratio: ratioOf('own'),
    ratioWithDatabase: ratioOf('withDatabase'),
    ms: msOf('product'),
    floorMs: msOf('floor'),
  };
}
