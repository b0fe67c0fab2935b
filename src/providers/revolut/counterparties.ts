// Revolut pays only to a counterparty, makes a duplicate whenever asked, and lets people edit one.
import { z } from 'zod';
import type { AccountId } from '../../iso20022/documents.ts';
import { canonicalDigestIn } from '../../values/digest.ts';
import type { NotTaken, TransferOrder } from '../contract.ts';
import { errorOf, readAll, readReply, timestamp, type Api } from './api.ts';
import type { Bank } from './bank.ts';
import { ACCOUNT_FIELDS, fold, recipientOf, type Recipient } from './recipients.ts';

const text = z.string().optional();

const accountSchema = z.object({
  id: z.string(),
  name: text,
  currency: z.string(),
  bank_country: text,
  iban: text,
  account_no: text,
  clabe: text,
  sort_code: text,
  routing_number: text,
  bsb_code: text,
  bic: text,
  account_type: text,
  address: z.object({ street_line1: text, city: text, postcode: text, country: text }).optional(),
});

const counterpartySchema = z.object({
  id: z.string(),
  name: z.string(),
  state: z.enum(['created', 'draft', 'deleted']),
  created_at: timestamp,
  accounts: z.array(accountSchema).default([]),
});

type Counterparty = z.infer<typeof counterpartySchema>;

export interface Receiver {
  counterparty_id: string;
  account_id: string;
}

export interface Holder {
  name: string;
  account: AccountId | undefined;
}

/** The one counterparty of this version of the payee, as the bank has it now. */
export async function receiverFor(bank: Bank, { payee, money }: TransferOrder): Promise<Receiver | NotTaken> {
  const { api, state, deadline } = bank;
  const signed = recipientOf(payee, money.currency);
  const key = `counterparty ${canonicalDigestIn('hex', { payee, currency: money.currency })}`;

  const knownId = await state.read(key);
  let counterparty = await retrieve(api, knownId);
  if (!counterparty) {
    await state.update(key, deadline, async (id) => {
      // The search finds one that was made just before a crash.
      const madeMeanwhile = id === knownId ? undefined : await retrieve(api, id);
      counterparty = madeMeanwhile ?? (await search(api, signed)) ?? (await create(api, signed));
      return counterparty?.id;
    });
  }
  if (!counterparty) return { state: 'not_taken', cause: 'payee_account_invalid' };

  const account = signedAccountIn(counterparty, signed);
  if (!account) {
    // It stays at the bank as evidence. The next request gets another.
    await state.update(key, deadline, async (id) => (id === counterparty?.id ? undefined : id));
    return { state: 'not_taken', cause: 'payee_changed_at_bank' };
  }
  if (counterparty.state === 'draft') return { state: 'not_taken', cause: 'provider_rejected' };
  return { counterparty_id: counterparty.id, account_id: account.id };
}

/** By the ids of their accounts. One list costs fewer requests than asking for each. */
export async function holdersOf(api: Api, accountIds: ReadonlySet<string>): Promise<Map<string, Holder>> {
  const holders = new Map<string, Holder>();
  if (accountIds.size === 0) return holders;
  for await (const { name, accounts } of list(api, [])) {
    for (const account of accounts.filter(({ id }) => accountIds.has(id))) {
      const { id, iban, sort_code, routing_number, bsb_code, clabe, account_no: number = clabe } = account;
      const code = sort_code ?? routing_number ?? bsb_code ?? '';
      holders.set(id, { name, account: iban ? { iban } : number ? { number: code + number } : undefined });
    }
    if (holders.size === accountIds.size) break;
  }
  return holders;
}

function list(api: Api, filter: [string, string][]): AsyncGenerator<Counterparty> {
  return readAll(api, { path: '/1.0/counterparties', filter, item: counterpartySchema });
}

async function retrieve(api: Api, id: string | undefined): Promise<Counterparty | undefined> {
  if (!id) return undefined;
  const reply = await api('GET', `/1.0/counterparty/${encodeURIComponent(id)}`);
  if (reply.status === 404 && errorOf(reply)) return undefined;
  const found = readReply(reply, counterpartySchema, 'counterparty');
  return found.state === 'deleted' ? undefined : found;
}

async function search(api: Api, signed: Recipient): Promise<Counterparty | undefined> {
  const { iban, account_no, company_name } = signed;
  const by: [string, string] = iban
    ? ['iban', iban]
    : account_no
      ? ['account_no', account_no]
      : ['name', company_name];
  for await (const found of list(api, [by])) {
    const account = found.state === 'deleted' ? undefined : signedAccountIn(found, signed);
    // One that shows no type may have been made as a checking account.
    if (account && (account.account_type || signed.account_type !== 'savings')) return found;
  }
  return undefined;
}

/** Gives nothing if Revolut refuses these details. */
async function create(api: Api, signed: Recipient): Promise<Counterparty | undefined> {
  const reply = await api('POST', '/1.0/counterparty', signed);
  if ([400, 404, 422].includes(reply.status) && errorOf(reply)) return undefined;
  return readReply(reply, counterpartySchema, 'counterparty');
}

/** Revolut may add what was not signed, such as the BIC of an IBAN, and does not always show the address or the type. */
function signedAccountIn(
  { name, accounts }: Counterparty,
  signed: Recipient,
): Counterparty['accounts'][number] | undefined {
  const isSame = (sent: string | undefined, held: string | undefined): boolean =>
    sent === undefined || fold(sent) === fold(held ?? '');
  const { iban, sort_code = '', account_no, clabe } = signed;
  const withBranch = (bic: string | undefined): string | undefined => bic?.padEnd(11, 'X');
  return accounts.find(
    ({ address, ...held }) =>
      [name, held.name ?? name].every((one) => isSame(signed.company_name, one)) &&
      held.currency === signed.currency &&
      isSame(signed.bank_country, held.bank_country ?? signed.bank_country) &&
      ACCOUNT_FIELDS.every((field) =>
        field === 'bic'
          ? isSame(withBranch(signed.bic), withBranch(held.bic))
          : isSame(signed[field], held[field] ?? (field === 'account_type' ? signed[field] : undefined)),
      ) &&
      // An IBAN that was put beside a signed number must be that account's.
      (!held.iban || fold(held.iban).endsWith(iban ?? sort_code + (account_no ?? clabe))) &&
      (!address ||
        (['street_line1', 'city', 'postcode', 'country'] as const).every((part) =>
          isSame(signed.address?.[part], address[part]),
        )),
  );
}
