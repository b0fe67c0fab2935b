import type { Core } from '../../authorizations/core.ts';
import { IS_EXPLAINED, type Difference, type DifferenceKind } from '../../periods/differences.ts';
import { isMonth, monthOf, type Period } from '../../periods/period.ts';
import { reportOn, type CurrencyReport, type Report } from '../../periods/report.ts';
import { addDays } from '../../values/calendar-date.ts';
import { displayAmount, displayMoney } from '../../values/money.ts';
import { exportLinks } from '../export/links.ts';
import { EXCEPTIONS_PATH, PERIODS_PATH, recordPath, withQuery } from '../paths.ts';
import { shortDay } from '../zone.ts';
import type { PeriodForm } from './form.ts';

const MONTH = new Intl.DateTimeFormat('en-GB', { month: 'long', year: 'numeric', timeZone: 'UTC' });
const DAY = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

const DIFFERENCES: Record<DifferenceKind, string> = {
  unauthorized: 'Debits that nobody authorized here',
  differs: 'Booked twice, or not as signed',
  unsplit: 'Batches that do not add up to their payments',
  not_shown: 'Payments and returns that no statement of the period shows',
  set_aside: 'Set aside by a rule',
  reviewed: 'Exceptions that an operator has closed',
  charges: 'Bank charges',
  conversion: 'Currency conversion',
  other_credits: 'Other credits',
  personal: 'Personal and card payments, which have no statement here',
};

const VERDICTS: Record<Report['verdict'], { tone: string; says: string }> = {
  agrees: { tone: 'success', says: 'agrees with the bank' },
  disagrees: { tone: 'danger', says: 'does not agree with the bank' },
  incomplete: { tone: 'warning', says: 'can’t be checked in full yet' },
  nothing_to_compare: { tone: 'neutral', says: 'has no statement to compare with' },
};

export async function periodView(
  core: Core,
  { typed, problems, accounts, chosen }: PeriodForm,
): Promise<object> {
  const form = { typed, problems, accounts: accounts.map(({ id, name }) => [id, name]) };
  if (!chosen) return form;

  const { account, scope, period, today } = chosen;
  const report = await reportOn(core.db, scope, period);
  const filter = { account: account?.id, from: period.first, to: period.last };
  const nameOf = (accountId: string): string =>
    accounts.find(({ id }) => id === accountId)?.name ?? accountId;
  const linkTo = (day: string): object => ({
    label: inWords(monthOf(day)),
    href: withQuery(PERIODS_PATH, { account: account?.id, month: day.slice(0, 7) }),
  });
  return {
    ...form,
    typed: filter,
    title: inWords(period),
    account,
    isRunning: period.last >= today,
    before: linkTo(addDays(monthOf(period.first).first, -1)),
    after: linkTo(addDays(monthOf(period.last).last, 1)),
    exports: exportLinks(`${PERIODS_PATH}/export`, filter),
    exceptionsHref: withQuery(EXCEPTIONS_PATH, { account: account?.id }),
    verdict: { ...VERDICTS[report.verdict], kind: report.verdict },
    uncovered: report.uncovered.map(({ accountId, currency, gaps }) => ({
      name: nameOf(accountId),
      currency,
      days: gaps.map(inWords).join(', '),
    })),
    unbalanced: report.unbalanced.map(({ accountId, minor, currency }) => ({
      name: nameOf(accountId),
      amount: displayMoney({ minor: minor < 0n ? -minor : minor, currency }),
      direction: minor < 0n ? 'lower' : 'higher',
    })),
    unexplained: report.currencies
      .flatMap(({ differences }) => differences)
      .filter(({ kind }) => !IS_EXPLAINED[kind])
      .map(
        ({ kind, count, ...money }) =>
          `${DIFFERENCES[kind]}: ${count}, for ${displayMoney({ ...money, minor: money.minor < 0n ? -money.minor : money.minor })}.`,
      ),
    currencies: report.currencies.map(currencyView),
  };
}

function currencyView(report: CurrencyReport): object {
  const { currency, bank } = report;
  const amount = (minor: bigint | undefined): string =>
    minor === undefined ? 'Not known' : displayAmount({ minor, currency });
  const line = (name: 'paid' | 'cameBack' | 'fees' | 'inFlight'): object => ({
    amount: amount(report[name].minor),
    count: report[name].count,
  });
  return {
    currency,
    paid: line('paid'),
    cameBack: line('cameBack'),
    fees: line('fees'),
    inFlight: line('inFlight'),
    netOut: amount(report.netOut),
    bank: bank && {
      opening: amount(bank.opening),
      debits: amount(bank.debits),
      credits: amount(bank.credits),
      closing: amount(bank.closing),
    },
    bankNetOut: amount(bank ? bank.debits - bank.credits : 0n),
    differences: report.differences.map(differenceView),
  };
}

function differenceView({ kind, currency, minor, count, items }: Difference): object {
  const signed = (value: bigint): string =>
    `${value > 0n ? '+' : ''}${displayAmount({ minor: value, currency })}`;
  const shown = items.reduce((sum, item) => sum + item.minor, 0n);
  return {
    label: DIFFERENCES[kind],
    needsLook: !IS_EXPLAINED[kind],
    amount: signed(minor),
    count,
    items: items.map((item) => ({
      name: item.name ?? (item.text || 'No name given'),
      detail: [item.day && shortDay(item.day), item.name && item.text].filter(Boolean),
      href: item.authorizationId && recordPath(item.authorizationId),
      amount: signed(item.minor),
    })),
    rest: count > items.length && { count: count - items.length, amount: signed(minor - shown) },
  };
}

function inWords(period: Period): string {
  const [first, last] = [new Date(period.first), new Date(period.last)];
  if (isMonth(period)) return MONTH.format(first);
  return period.first === period.last ? DAY.format(first) : `${DAY.format(first)} to ${DAY.format(last)}`;
}
