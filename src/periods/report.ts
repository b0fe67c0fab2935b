// Puts Countersign's side of a period beside the bank's.
import { sumOf } from '../values/totals.ts';
import type { Db } from '../db/database.ts';
import { bankSidesOf, type BankSide } from './bank-side.ts';
import { differencesOf, IS_EXPLAINED, type Difference, type DifferenceKind } from './differences.ts';
import { inFlightSums, ledgerSums, type LedgerGroup, type Sum } from './ledger.ts';
import type { Period, Scope } from './period.ts';

export interface CurrencyReport extends Record<'paid' | 'cameBack' | 'fees' | 'inFlight', Sum> {
  currency: string;
  /** Paid, less what came back, plus fees. */
  netOut: bigint;
  /** Of all accounts that have statements in this currency, if any has. */
  bank: Pick<BankSide, 'opening' | 'closing' | 'debits' | 'credits'> | undefined;
  /** With `netOut`, they add up to the debits less the credits. */
  differences: Difference[];
}

export interface Report {
  currencies: CurrencyReport[];
  /** Days that no statement covers. Without a currency, the account has no statement at all. */
  uncovered: { accountId: string; currency?: string; gaps: Period[] }[];
  /** Where the entries do not lead from the opening to the closing balance, and what the latter has beyond them. */
  unbalanced: { accountId: string; currency: string; minor: bigint }[];
  verdict: 'agrees' | 'disagrees' | 'incomplete' | 'nothing_to_compare';
}

/** From one snapshot, so that an import that commits meanwhile can't keep the figures from adding up. */
export function reportOn(db: Db, scope: Scope, period: Period): Promise<Report> {
  return db.transaction((tx) => readReport(tx, scope, period), {
    isolationLevel: 'repeatable read',
    accessMode: 'read only',
  });
}

async function readReport(db: Db, scope: Scope, period: Period): Promise<Report> {
  const ledger = await ledgerSums(db, scope, period);
  const inFlight = await inFlightSums(db, scope, period);
  const differences = await differencesOf(db, scope, period);
  const sides: BankSide[] = [];
  const uncovered: Report['uncovered'] = [];
  for (const accountId of scope.zones.keys()) {
    const own = await bankSidesOf(db, accountId, period);
    sides.push(...own);
    uncovered.push(...own.filter(({ gaps }) => gaps.length > 0));
    const matters = !scope.isEverything || ledger.some((sum) => sum.accountId === accountId);
    if (own.length === 0 && matters) uncovered.push({ accountId, gaps: [period] });
  }

  const codes = new Set([...ledger, ...inFlight, ...sides, ...differences].map(({ currency }) => currency));
  const currencies = [...codes].toSorted().map((currency) => {
    const only = <One extends { currency: string }>(all: One[]): One[] =>
      all.filter((one) => one.currency === currency);
    return currencyReport(currency, only(ledger), only(inFlight), only(sides), only(differences));
  });
  const unbalanced = sides.flatMap(({ accountId, currency, opening, closing, debits, credits }) => {
    const minor =
      opening === undefined || closing === undefined ? 0n : closing - (opening - debits + credits);
    return minor === 0n ? [] : [{ accountId, currency, minor }];
  });

  const isOff = unbalanced.length > 0 || differences.some(({ kind }) => !IS_EXPLAINED[kind]);
  const ifCovered = isOff ? 'disagrees' : sides.length > 0 ? 'agrees' : 'nothing_to_compare';
  return { currencies, uncovered, unbalanced, verdict: uncovered.length > 0 ? 'incomplete' : ifCovered };
}

function currencyReport(
  currency: string,
  ledger: LedgerGroup[],
  inFlight: Sum[],
  sides: BankSide[],
  found: Difference[],
): CurrencyReport {
  const total = (sums: Sum[]): Sum => ({
    currency,
    minor: sumOf(sums.map(({ minor }) => minor)),
    count: sums.reduce((all, { count }) => all + count, 0),
  });
  const of = (line: LedgerGroup['line']): LedgerGroup[] => ledger.filter((sum) => sum.line === line);
  const [paid, cameBack, fees] = [total(of('paid')), total(of('cameBack')), total(of('fees'))];

  // A fee that the provider reported is on our side already, so only the rest of the bank's charges is a difference.
  const differences = (Object.keys(IS_EXPLAINED) as DifferenceKind[]).flatMap((kind): Difference[] => {
    const own = found.find((one) => one.kind === kind);
    const { minor } = total(
      of('fees').filter(({ accountId }) => kind === (accountId ? 'charges' : 'personal')),
    );
    if (minor === 0n) return own ? [own] : [];
    const item = {
      authorizationId: null,
      day: null,
      name: 'Fees that providers reported',
      text: null,
      minor: -minor,
    };
    return [
      {
        kind,
        currency,
        minor: (own?.minor ?? 0n) - minor,
        count: (own?.count ?? 0) + 1,
        items: [...(own?.items ?? []), item],
      },
    ];
  });

  const balance = (which: 'opening' | 'closing'): bigint | undefined => {
    const known = sides.flatMap((side) => side[which] ?? []);
    return known.length === sides.length ? sumOf(known) : undefined;
  };
  const bank = {
    opening: balance('opening'),
    closing: balance('closing'),
    debits: sumOf(sides.map(({ debits }) => debits)),
    credits: sumOf(sides.map(({ credits }) => credits)),
  };
  return {
    currency,
    paid,
    cameBack,
    fees,
    inFlight: total(inFlight),
    netOut: paid.minor - cameBack.minor + fees.minor,
    bank: sides.length > 0 ? bank : undefined,
    differences,
  };
}
