import { afterAll, afterEach } from 'vitest';
import { stringify } from 'yaml';
import { adapterStateOf } from '../../src/app/core.ts';
import { configuredProviders } from '../../src/app/providers.ts';
import { releasedOrderOf, type Transfer } from '../../src/authorizations/terms.ts';
import { missingDaysOf } from '../../src/books/feed-days.ts';
import { fetchTransactions } from '../../src/books/feed.ts';
import { listExceptions } from '../../src/books/exceptions/list.ts';
import { settingsSchema, type Settings } from '../../src/config/settings.ts';
import { HANDLERS } from '../../src/jobs/handlers.ts';
import type { JobQueue } from '../../src/jobs/queue.ts';
import { parsePolicy } from '../../src/policy/file.ts';
import type { Rail } from '../../src/providers/contract.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { openCompany } from '../accounts/company.ts';
import { newUser, transferArguments } from '../support/requests.ts';
import { serve } from './server.ts';
import type { CreateStandIn } from './stand-in.ts';

export const soon = () => AbortSignal.timeout(20_000);

/** As `serve` would make it from these settings. */
export async function railFrom(environment: Record<string, string>) {
  const settings = settingsSchema.partial().parse(environment) as Settings;
  return (await configuredProviders(settings))[0] as Rail;
}

/** The sandbox with the account `main` at a stand-in bank, connected. No job runs unless a test runs it. */
export async function openBank(create: CreateStandIn, accountChanges: object = {}) {
  let clock = () => new Date();
  const standIn = create(() => clock());
  const server = await serve(standIn);
  afterAll(() => server.close());
  afterEach(() => server.setFault(undefined));
  const environment = standIn.environment(server.origin);
  const rail = await railFrom(environment);

  const budgets = { [standIn.currency]: { per_24_hours: 1_000_000, per_30_days: 10_000_000 } };
  const policyFile = {
    currencies: { [standIn.currency]: { per_transfer: 1_000_000, ...budgets[standIn.currency] } },
    accounts: {
      main: {
        name: 'Main account',
        time_zone: 'America/New_York',
        unlisted_payees: 'allow',
        currencies: budgets,
        ...standIn.account,
        ...accountChanges,
      },
    },
  };
  const { accounts, currencies } = parsePolicy(stringify(policyFile), 'the test’s policy');
  const company = await openCompany((settings) => ({
    ...settings,
    providers: [...settings.providers, rail],
    policy: {
      ...settings.policy,
      currencies: new Map([...settings.policy.currencies, ...currencies]),
      accounts: new Map([...settings.policy.accounts, ...accounts]),
    },
  }));
  const { sandbox, core, stored, sent } = company;
  clock = core.clock;
  const { boss } = core.jobs as JobQueue;
  const state = adapterStateOf(sandbox.settings, core.db, rail.id);

  let said = '';
  await rail.connect?.(state, {
    origin: sandbox.origin,
    say: (text) => void (said += `${text}\n`),
    ask: async (question) => standIn.answer!(question, said),
    deadline: soon,
  });

  const { agent, person } = await newUser(sandbox, 'payer');
  const line = (more: object = {}) =>
    transferArguments({ currency: standIn.currency, payee: standIn.newPayee(), ...more });

  /** Runs the jobs of this name that wait, as if their time had come. */
  async function runJobs(name: keyof typeof HANDLERS, subjectId?: string) {
    const jobs = await boss.findJobs<{ subjectId: string }>(name, { key: subjectId, queued: true });
    for (const { id, data } of jobs) {
      await boss.deleteJob(name, id);
      await HANDLERS[name](core, data.subjectId);
    }
    await sent();
    return jobs.length;
  }

  return {
    ...company,
    standIn,
    server,
    environment,
    policyFile,
    rail,
    state,
    agent,
    person,
    line,
    runJobs,
    account: accounts.get('main')!,
    orderFor: async (id: string) => releasedOrderOf((await stored(id)) as Transfer),

    /** Requests and signs a payment, and waits for the bank's answer. */
    pay: async (more: object = {}) => {
      const { id, url } = await agent.transfer(line({ from_account: 'main', ...more }));
      await person.confirm(url);
      await sent();
      return id;
    },

    /** Delivers the bank's webhook for a payment, and runs the job that it leaves. Gives the answer's status. */
    deliver: async (id: string, forged = false) => {
      const url = `${sandbox.origin}/webhooks/${rail.id}`;
      const { status } = await fetch(url, { method: 'POST', ...standIn.webhook(id, forged) });
      await runJobs('look-up');
      return status;
    },

    /** Moves the clock on for good, and imports the transaction list of each day that has then ended. */
    passDays: async (days: number) => {
      sandbox.advanceClock(days * DAY_SECONDS);
      while ((await missingDaysOf(core, accounts.get('main')!)).length > 0)
        await fetchTransactions(core, 'main');
      await sent();
    },

    /** The kinds of the open exceptions of one payment. */
    exceptionsOf: async (id: string) => {
      const all = await listExceptions(core, { accountId: 'main' }, { limit: 1000 });
      return all.filter(({ authorizationId }) => authorizationId === id).map(({ kind }) => kind);
    },
  };
}
