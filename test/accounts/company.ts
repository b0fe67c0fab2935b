import { onTestFinished, vi } from 'vitest';
import { releaseAllDue } from '../../src/payments/due.ts';
import { addDays } from '../../src/values/calendar-date.ts';
import { dayIn } from '../../src/values/time-zone.ts';
import { openOffice } from '../operations/office.ts';
import { newPayee, newUser, transferArguments } from '../support/requests.ts';

/** An office whose policy a test may change, with the short ways to pay from its account. */
export async function openCompany(adjust?: Parameters<typeof openOffice>[0]) {
  const office = await openOffice(adjust);
  const { sandbox, core } = office;

  /** Until the test ends. */
  function setPolicy(changes: Partial<typeof core.policy>) {
    const before = core.policy;
    core.policy = { ...before, ...changes };
    onTestFinished(() => void (core.policy = before));
  }

  /** A supplier in the directory that no other test pays. */
  function listedPayee() {
    const payee = newPayee();
    setPolicy({ payees: new Map([...core.policy.payees, [payee.iban, payee]]) });
    return payee;
  }

  let accounts = 0;
  /** An account of the test's own, and a listed payee. Make its payers afterwards. Budgets are in whole euros. */
  function newAccount({
    perDay = 100_000,
    per30Days = 1_000_000,
    zone = 'Europe/Berlin',
    unlistedPayees = 'approve',
  } = {}) {
    const id = `account-${++accounts}`;
    const payee = listedPayee();
    function change(changes: object) {
      const account = {
        ...core.policy.accounts.get('instant')!,
        ...core.policy.accounts.get(id),
        ...changes,
      };
      setPolicy({ accounts: new Map([...core.policy.accounts, [id, account]]) });
    }
    const budgets = (day: number, month = per30Days) => ({
      currencies: new Map([['EUR', { per24Hours: BigInt(day * 100), per30Days: BigInt(month * 100) }]]),
    });
    change({
      source: { id, name: `Account ${accounts}`, time_zone: zone },
      unlistedPayees,
      ...budgets(perDay),
    });
    const args = (more: object = {}) => transferArguments({ from_account: id, payee, ...more });

    async function payer(stem = 'payer') {
      const user = await newUser(sandbox, stem);
      const request = (more?: object) => user.agent.transfer(args(more));
      return {
        ...user,
        id: office.idOf(user.account),
        request,
        ask: (more?: object) => user.agent.call('request_transfer', args(more)),
        async sign(more?: object) {
          const made = await request(more);
          await user.person.confirm(made.url);
          return made;
        },
      };
    }
    return {
      id,
      payee,
      payer,
      change,
      setBudget: (day: number) => change(budgets(day)),
      day: (ahead: number) => addDays(dayIn(zone, core.clock()), ahead),
    };
  }

  return {
    ...office,
    setPolicy,
    listedPayee,
    newAccount,
    goTo: (time: string | Date) =>
      office.advanceClock((new Date(time).getTime() - core.clock().getTime()) / 1000),
    releaseDue: () => releaseAllDue(core),
    sent: () => Promise.all(core.workUnderWay),
    spyOnRelay(call: 'pay' | 'lookUp') {
      const spy = vi.spyOn(
        core.providers.find(({ id }) => id === 'relay')!,
        call,
      );
      onTestFinished(() => spy.mockRestore());
      return spy;
    },
  };
}
