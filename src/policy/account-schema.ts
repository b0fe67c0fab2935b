import { z } from 'zod';
import { parsePayee, type PayeeInput } from '../payees/payee.ts';
import { parseZone } from '../values/time-zone.ts';
import { byCurrency, cap, currencyCode } from './amounts.ts';
import { entriesOf, isEmpty, type Value } from './entry.ts';
import type { AccountPolicy, SourceAccount } from './policy.ts';
import {
  displayName,
  lowerCaseText,
  optional,
  optionalText,
  parsedBy,
  readOn,
  section,
  table,
  text,
} from './shapes.ts';

/** It is part of an address in the console. */
const accountId = z
  .string()
  .toLowerCase()
  .regex(/^[a-z\d][a-z\d_-]{0,39}$/, 'is not an account’s id. Write up to 40 letters, digits, "-" and "_".');

const unlistedPayees = lowerCaseText.pipe(
  z.enum(['approve', 'allow', 'refuse'], 'is none of approve, allow and refuse. Write one of them.'),
);

const fileFormat = lowerCaseText
  .transform((typed) => typed.replace(/^(?:pain\.001\.001)?\.?0?(?=[39]$)/, 'pain.001.001.0'))
  .pipe(
    z.enum(
      ['pain.001.001.09', 'pain.001.001.03'],
      'is neither pain.001.001.09 nor pain.001.001.03. Write one of them.',
    ),
  );

/** `currencies` are the top-level ones, as typed: those hold each person's limits, so an account can have no other. */
export function accountsSchema(currencies: Value | undefined): z.ZodType<Map<string, AccountPolicy>> {
  const allowed = [...entriesOf(currencies).values()].map(({ key }) => currencyCode.safeParse(key).data);
  const budgets = byCurrency((code) =>
    z
      .unknown()
      .superRefine((_value, context) => {
        if (!allowed.includes(code))
          readOn(context, 'is not among the top-level currencies. Add it there, or remove it here.');
      })
      .pipe(section({ per_24_hours: cap(code), per_30_days: cap(code) }))
      .transform((given) => ({ per24Hours: given.per_24_hours, per30Days: given.per_30_days })),
  );
  const account = section({
    name: displayName,
    provider: lowerCaseText,
    provider_account: optionalText,
    method: optional(lowerCaseText),
    holder: optional(displayName),
    iban: optionalText,
    account: optional(section({ country: text, bank_code: text, number: text })),
    bic: optionalText,
    time_zone: text.transform(parsedBy(parseZone)),
    file_format: fileFormat.default('pain.001.001.09'),
    unlisted_payees: unlistedPayees.default('approve'),
    currencies: z
      .unknown()
      .refine((value) => !isEmpty(value), 'is empty. List at least one currency, with its budgets.')
      .pipe(budgets),
  });

  return table(accountId, (id) =>
    account.transform(
      parsedBy((given) => ({
        source: {
          id,
          time_zone: given.time_zone,
          ...(given.holder && { holder: given.holder }),
          ...(given.provider_account && { provider_account: given.provider_account }),
          ...(given.method && { method: given.method }),
          ...detailsOf(given),
        },
        provider: given.provider,
        fileFormat: given.file_format,
        unlistedPayees: given.unlisted_payees,
        currencies: given.currencies,
      })),
    ),
  );
}

/** A provider may know the account by its id alone. A number that is given is checked like a payee's. */
function detailsOf(given: PayeeInput): Omit<SourceAccount, 'id' | 'time_zone'> {
  return (given.iban ?? given.account ?? given.bic) ? parsePayee(given) : { name: given.name };
}
