/** In upper case. What invoices write besides the code, and besides the symbols that `Intl` knows. */
const LOCAL_MARKS: Record<string, string[]> = {
  AUD: ['AU$'],
  CAD: ['C$'],
  CHF: ['FR', 'SFR'],
  CNY: ['元', 'RMB', '￥'],
  DKK: ['DKR'],
  EUR: ['EURO'],
  INR: ['RS'],
  JPY: ['円', 'JP¥', '￥'],
  NOK: ['NKR'],
  SEK: ['SKR'],
  SGD: ['S$'],
  USD: ['US$'],
};

const marksByCurrency = new Map<string, string[]>();

/** Takes an amount in upper case. A mark that does not fit the currency stays, so that the amount is refused. */
export function withoutCurrencyMark(text: string, currency: string): string {
  if (/^[\d.,]*$/.test(text)) return text;
  const marks = marksOf(currency);
  const before = marks.find((mark) => text.startsWith(mark)) ?? '';
  const rest = text.slice(before.length);
  // In "Fr.50" the dot may end the abbreviation or begin the decimals, so that stays unreadable.
  const amount = (/[A-Z]$/.test(before) ? rest.replace(/^\.(?= |\d+[.,'])/, '') : rest).trim();
  if (before !== '' && /^[.,]/.test(amount)) return text;
  // The kyat's mark is K, but "5K" may as well be five thousand.
  const suffixes = marks.filter((mark) => !/^[A-Z]$/.test(mark)).flatMap((mark) => [`${mark}.`, mark]);
  const after = suffixes.find((mark) => amount.endsWith(mark)) ?? '';
  return amount.slice(0, amount.length - after.length).trim();
}

/** Longest first, so that "US$" is not taken for "$". */
function marksOf(currency: string): string[] {
  const known = marksByCurrency.get(currency);
  if (known) return known;
  const symbols = (['symbol', 'narrowSymbol'] as const).flatMap((currencyDisplay) =>
    new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay })
      .formatToParts(0)
      .flatMap(({ type, value }) => (type === 'currency' ? value.toUpperCase() : [])),
  );
  const marks = [currency, ...symbols, ...(LOCAL_MARKS[currency] ?? [])].toSorted(
    (a, b) => b.length - a.length,
  );
  marksByCurrency.set(currency, marks);
  return marks;
}
