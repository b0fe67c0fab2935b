import { z } from 'zod';
import { parsePayeeId } from '../payees/ids.ts';
import { parseDestinationPayee, parsePayee, type Payee } from '../payees/payee.ts';
import { accountsSchema } from './account-schema.ts';
import { byCurrency, cap, currencyCode, limit } from './amounts.ts';
import { parseDuration } from './duration.ts';
import { entriesOf, isEmpty, valueAt, type Value } from './entry.ts';
import type { Caps, ClientPolicy, CurrencyPolicy, Lifetimes, Policy } from './policy.ts';
import { displayName, optional, optionalText, parsedBy, readOn, section, table, text } from './shapes.ts';

/** Built for one file, because a client's caps are held to that file's currencies. */
export function policySchema(file: Value): z.ZodType<Policy> {
  const client = clientSchema(valueAt(file, 'currencies'));
  return section({
    currencies: z
      .unknown()
      .refine((value) => !isEmpty(value), 'is empty. List at least one currency.')
      .pipe(byCurrency(currencySchema)),
    clients: table(clientId, () => client).prefault(''),
    payees: table(payeeId, payeeSchema).prefault(''),
    only_listed_payees: onOrOff.default(false),
    accounts: accountsSchema(valueAt(file, 'currencies')).prefault(''),
    shared_checks: onOrOff.default(true),
    max_open_records: count.default(20),
    requests_per_hour: section({ principal: count.default(120), client: count.default(60) }).prefault(''),
    lifetimes: lifetimes.prefault(''),
  }).transform((given) => ({
    currencies: given.currencies,
    clients: given.clients,
    payees: given.payees,
    onlyListedPayees: given.only_listed_payees,
    accounts: given.accounts,
    sharedChecks: given.shared_checks,
    maxOpenRecords: given.max_open_records,
    requestsPerHour: given.requests_per_hour,
    lifetimes: given.lifetimes,
  }));
}

const onOrOff = text.pipe(
  z.stringbool({
    truthy: ['true', 'yes', 'y', 'on', '1'],
    falsy: ['false', 'no', 'n', 'off', '0'],
    error: 'is neither true nor false. Write one of them.',
  }),
);

const count = text.pipe(
  z
    .string()
    .regex(/^(?!0+$)\d{1,9}$/, 'is not a whole number from 1 to 999999999. Write digits only, such as 20.')
    .transform(Number),
);

/** RFC 6749, appendix A.1. An id with a hidden character would match no token, and its caps would not apply. */
const clientId = z
  .string()
  .regex(
    /^(?! )[ -~]+(?<! )$/,
    'is not a client id. Write it as in the access token: ASCII, with no spaces around it.',
  );

const payeeId = z.string().transform(parsedBy(parsePayeeId));

const lifetimes: z.ZodType<Lifetimes> = section({
  pending: seconds().prefault('10m'),
  pending_from_account: seconds().prefault('3d'),
  attempt: seconds().prefault('10m'),
  session: seconds().prefault('1h'),
  fresh_sign_in: seconds().prefault('5m'),
  challenge: seconds().prefault('5m'),
  decline_cool_down: seconds(0).prefault('10m'),
  approval: seconds().prefault('96h'),
}).transform((given) => ({
  pendingSeconds: given.pending,
  accountPendingSeconds: given.pending_from_account,
  attemptSeconds: given.attempt,
  sessionSeconds: given.session,
  freshSignInSeconds: given.fresh_sign_in,
  challengeSeconds: given.challenge,
  declineCoolDownSeconds: given.decline_cool_down,
  approvalSeconds: given.approval,
}));

const bankPayee = section({
  name: text,
  iban: optionalText,
  account: optional(section({ country: text, bank_code: text, number: text, type: optionalText })),
  bic: optionalText,
  address: optional(
    section({
      street: optionalText,
      building: optionalText,
      postcode: optionalText,
      town: text,
      country: text,
    }),
  ),
  destination: z.unknown().optional(),
}).transform(parsedBy(parsePayee));

const besideDestination = optional(
  z.transform((_value, context) => readOn(context, 'is given beside destination. Keep one of them.')),
);

const destinationPayee = section({
  name: text,
  iban: besideDestination,
  account: besideDestination,
  bic: besideDestination,
  destination: section({ provider: text, account: text }),
}).transform(parsedBy(({ name, destination }) => parseDestinationPayee(name, destination)));

function payeeSchema(_id: string, payee: unknown): z.ZodType<Payee> {
  const destination = valueAt(payee, 'destination');
  return destination === undefined || isEmpty(destination) ? bankPayee : destinationPayee;
}

function currencySchema(currency: string): z.ZodType<CurrencyPolicy> {
  return section({
    per_transfer: cap(currency),
    per_24_hours: cap(currency),
    per_30_days: cap(currency),
    second_approval_above: limit(currency).optional(),
  }).transform((given) => ({
    perTransfer: given.per_transfer,
    per24Hours: given.per_24_hours,
    per30Days: given.per_30_days,
    secondApprovalAbove: given.second_approval_above,
  }));
}

function clientSchema(currencies: Value | undefined): z.ZodType<ClientPolicy> {
  // Taken as typed, so that a slip in one currency hides no problem of a client's.
  const ceilings = new Map<string | undefined, Value>();
  for (const { key, value } of entriesOf(currencies).values()) {
    const code = currencyCode.safeParse(key).data;
    if (!ceilings.has(code)) ceilings.set(code, value);
  }
  return section({
    name: optional(displayName),
    currencies: byCurrency((code) => clientCapsSchema(code, ceilings.get(code))).prefault(''),
  }).transform(({ name, currencies: caps }) => ({ name, currencies: caps }));
}

function clientCapsSchema(currency: string, ceilings: Value | undefined): z.ZodType<Partial<Caps>> {
  const tighter = (key: string): z.ZodOptional<z.ZodType<bigint>> => {
    const ceiling = limit(currency).safeParse(valueAt(ceilings, key)).data;
    const above = `is above currencies.${currency}.${key}. Lower it: a client's caps can only be tighter.`;
    // A ceiling that is zero or unreadable is reported where it stands.
    return limit(currency)
      .refine((minor) => !ceiling || minor <= ceiling, above)
      .optional();
  };
  return z
    .unknown()
    .superRefine((value, context) => {
      if (ceilings === undefined)
        readOn(context, 'is not among the top-level currencies. Add it there, or remove it here.');
      if (isEmpty(value))
        readOn(context, 'sets no cap. Write per_transfer: 0 to bar this currency, or remove the key.');
    })
    .pipe(
      section({
        per_transfer: tighter('per_transfer'),
        per_24_hours: tighter('per_24_hours'),
        per_30_days: tighter('per_30_days'),
      }),
    )
    .transform((given) => ({
      // The result is spread over the currency's caps, where an undefined member would erase one.
      ...(given.per_transfer !== undefined && { perTransfer: given.per_transfer }),
      ...(given.per_24_hours !== undefined && { per24Hours: given.per_24_hours }),
      ...(given.per_30_days !== undefined && { per30Days: given.per_30_days }),
    }));
}

function seconds(least = 1): z.ZodType<number, string> {
  return text.transform(parsedBy((typed) => parseDuration(typed, least)));
}
