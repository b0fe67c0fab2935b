import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import type { LimitsView } from '../../src/mcp/tools/get-limits.ts';
import { parsePolicy } from '../../src/policy/file.ts';
import type { Policy } from '../../src/policy/policy.ts';
import { DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS } from '../../src/values/clock.ts';
import type { Agent } from '../support/agent.ts';
import { agentFor, IBAN, newUser, transferArguments } from '../support/requests.ts';
import { startTestSandbox } from '../support/sandbox.ts';

const POLICY = `
currencies:
  EUR: { per_transfer: 100, per_24_hours: 150, per_30_days: 250 }
  USD: { per_transfer: 100, per_24_hours: 150, per_30_days: 250 }
clients:
  intern: { currencies: { EUR: { per_transfer: 20, per_24_hours: 30, per_30_days: 40 } } }
payees:
  acme: { name: Acme Supplies GmbH, iban: ${IBAN} }
max_open_records: 4
requests_per_hour: { principal: 8, client: 6 }
`;
const UNLISTED = { name: 'Someone Else', iban: 'NL91ABNA0417164300' };

const sandbox = await startTestSandbox({
  adjust: (settings) => ({ ...settings, policy: parsePolicy(POLICY, 'the test’s policy') }),
});
afterAll(() => sandbox.close());

/** The refusal's code, or the new record's status. */
async function ask(agent: Agent, amount: string, args: Record<string, unknown> = {}) {
  const { code, record } = await agent.call('request_transfer', transferArguments({ amount, ...args }));
  return code ?? record.status;
}

async function eurosLeft(agent: Agent) {
  const [limits] = (await agent.call<LimitsView>('get_limits', { currency: 'EUR' })).record.currencies;
  return [limits?.left_24_hours, limits?.left_30_days];
}

function advanceClock(seconds: number) {
  sandbox.advanceClock(seconds);
  onTestFinished(() => sandbox.advanceClock(-seconds));
}

/** As a restart with another file would, until the test ends. */
function changePolicy(change: Partial<Policy>) {
  const { core } = sandbox;
  const before = core.policy;
  core.policy = { ...before, ...change };
  onTestFinished(() => void (core.policy = before));
}

describe('amounts', () => {
  test('the cap on one transfer holds to the cent', async () => {
    const { agent } = await newUser(sandbox);
    expect(await ask(agent, '100.01')).toBe('over_transfer_cap');
    expect(await ask(agent, '100.00')).toBe('pending');
  });

  test('a currency that is not listed is refused', async () => {
    const { agent } = await newUser(sandbox);
    expect(await ask(agent, '1', { currency: 'GBP' })).toBe('currency_not_allowed');
  });

  test('open records use the budget of their own principal and currency', async () => {
    const { agent } = await newUser(sandbox);
    await agent.transfer({ amount: '100' });

    expect(await eurosLeft(agent)).toEqual(['50.00', '150.00']);
    expect(await ask(agent, '50.01')).toBe('over_budget');
    expect(await ask(agent, '50.00')).toBe('pending');
    expect(await ask(agent, '100', { currency: 'USD' })).toBe('pending');
    expect(await ask((await newUser(sandbox)).agent, '100')).toBe('pending');
  });

  test('parallel requests never overdraw it', async () => {
    const { agent } = await newUser(sandbox);
    const answers = await Promise.all(Array.from({ length: 10 }, () => ask(agent, '60')));
    expect(answers.toSorted()).toEqual([...Array(8).fill('over_budget'), 'pending', 'pending']);
  });

  test('a cancelled, failed or expired transfer gives its share back', async () => {
    const { agent, person } = await newUser(sandbox);
    await agent.call('cancel_authorization', { id: (await agent.transfer({ amount: '100' })).id });
    await sandbox.fault({ next_payment: 'reject' });
    await person.complete((await agent.transfer({ amount: '100' })).url);
    await agent.transfer({ amount: '100' });
    advanceClock(11 * MINUTE_SECONDS);

    expect(await ask(agent, '100')).toBe('pending');
  });

  test('a paid transfer counts for 24 hours and 30 days from when it entered processing', async () => {
    const { agent, person } = await newUser(sandbox);
    await person.arrive();
    const { url } = await agent.transfer({ amount: '100' });
    advanceClock(8 * MINUTE_SECONDS);
    await person.complete(url);

    advanceClock(DAY_SECONDS - 4 * MINUTE_SECONDS);
    expect(await ask(agent, '51')).toBe('over_budget');
    advanceClock(5 * MINUTE_SECONDS);
    expect(await eurosLeft(agent)).toEqual(['150.00', '150.00']);

    advanceClock(29 * DAY_SECONDS - 5 * MINUTE_SECONDS);
    expect(await eurosLeft(agent)).toEqual(['150.00', '150.00']);
    advanceClock(5 * MINUTE_SECONDS);
    expect(await eurosLeft(agent)).toEqual(['150.00', '250.00']);
  });

  test('the 30-day budget refuses what the 24-hour budget would allow', async () => {
    const { agent, person } = await newUser(sandbox);
    for (const amount of ['100', '50']) await person.complete((await agent.transfer({ amount })).url);
    advanceClock(2 * DAY_SECONDS);
    await agent.transfer({ amount: '90' });

    const refused = await agent.call('request_transfer', transferArguments({ amount: '10.01' }));
    expect(refused.text).toContain('over_budget: The 30-day budget has 10.00 EUR left');
  });

  test('a transfer whose outcome is unknown counts however old it is', async () => {
    const { agent, person } = await newUser(sandbox);
    const bank = sandbox.core.providers[0]!;
    const down = () => Promise.reject(new Error('The bank is down'));
    sandbox.core.providers = [{ ...bank, pay: down, lookUp: down }];
    onTestFinished(() => void (sandbox.core.providers = [bank]));
    await person.complete((await agent.transfer({ amount: '100' })).url);
    advanceClock(31 * DAY_SECONDS);

    expect(await eurosLeft(agent)).toEqual(['50.00', '150.00']);
  });

  test('a named client has tighter caps, over what it alone asked for', async () => {
    const { account, agent, person } = await newUser(sandbox);
    const intern = await agentFor(sandbox, account, { clientId: 'intern' });
    await agent.transfer({ amount: '100' });

    expect(await ask(intern, '20.01')).toBe('over_transfer_cap');
    await person.complete((await intern.transfer({ amount: '20' })).url);
    await person.complete((await intern.transfer({ amount: '5' })).url);
    expect(await ask(intern, '5.01')).toBe('over_budget');
    expect(await eurosLeft(agent)).toEqual(['25.00', '125.00']);

    advanceClock(2 * DAY_SECONDS);
    expect(await eurosLeft(intern)).toEqual(['30.00', '15.00']);
    expect(await ask(intern, '15.01')).toBe('over_budget');
  });
});

describe('the directory’s switch', () => {
  test('allows only listed accounts, whatever the name', async () => {
    const { agent } = await newUser(sandbox);
    changePolicy({ onlyListedPayees: true });

    expect(await ask(agent, '1', { payee: { ...UNLISTED, name: 'Acme Supplies GmbH' } })).toBe(
      'payee_not_allowed',
    );
    expect(await ask(agent, '1', { payee: undefined, payee_id: 'acme' })).toBe('pending');
    expect(await ask(agent, '1', { payee: { name: 'Acme', iban: IBAN } })).toBe('pending');
  });

  test('is checked again at the commit, for a bank transfer and for a card', async () => {
    const user = await newUser(sandbox);
    const { agent, person } = user;
    const byCard = await agent.transfer({ payee: UNLISTED, card_id: (await user.linkCard()).cardId });
    const byBank = await agent.transfer({ payee: UNLISTED });
    const returnUrl = await person.passBank(byBank.url);
    changePolicy({ onlyListedPayees: true });

    await person.open(returnUrl);
    await person.complete(byCard.url);

    for (const { id } of [byBank, byCard]) {
      expect(await agent.read(id)).toMatchObject({ status: 'rejected', reason: 'payee_not_allowed' });
    }
    expect((await sandbox.ledger(byBank.id, byCard.id)).payments).toEqual([]);
  });
});

describe('against approval fatigue', () => {
  test('open records are limited, card links among them, and a retry still gets its record', async () => {
    const { agent } = await newUser(sandbox);
    const first = await agent.transfer({ external_id: 'A' });
    for (let more = 0; more < 2; more++) await agent.transfer();
    await agent.cardLink();

    expect(await ask(agent, '1')).toBe('too_many_open');
    expect((await agent.call('link_card', { label: 'Another' })).code).toBe('too_many_open');
    expect(await agent.transfer({ external_id: 'A' })).toEqual(first);
    await agent.call('cancel_authorization', { id: first.id });
    expect(await ask(agent, '1')).toBe('pending');
  });

  test('requests in an hour are limited for each client and for the principal', async () => {
    const { account, agent } = await newUser(sandbox);
    const second = await agentFor(sandbox, account, { clientId: 'second' });
    async function askAndCancel(asker: typeof agent, times: number) {
      for (let time = 0; time < times; time++) {
        await asker.call('cancel_authorization', { id: (await asker.transfer()).id });
      }
    }

    await askAndCancel(agent, 6);
    expect(await ask(agent, '1')).toBe('rate_limited');
    await askAndCancel(second, 2);
    expect(await ask(second, '1')).toBe('rate_limited');
    advanceClock(HOUR_SECONDS);
    expect(await ask(agent, '1')).toBe('pending');
  });

  test('a decline on the page cools down that amount and payee, for every client', async () => {
    const { account, agent, person } = await newUser(sandbox);
    await person.decline((await agent.transfer({ amount: '10' })).url);

    expect(await ask(agent, '10', { reference: 'Reworded' })).toBe('recently_declined');
    expect(await ask(await agentFor(sandbox, account, { clientId: 'second' }), '10')).toBe(
      'recently_declined',
    );
    expect(await ask(agent, '11')).toBe('pending');
    expect(await ask(agent, '10', { payee: UNLISTED })).toBe('pending');
    advanceClock(10 * MINUTE_SECONDS);
    expect(await ask(agent, '10')).toBe('pending');
  });
});
