import type { Payee } from '../payees/payee.ts';

export const LIST_PATH = '/console/authorizations';

export function recordPath(id: string): string {
  return `${LIST_PATH}/${encodeURIComponent(id)}`;
}

export function personPath(id: string): string {
  return `/console/people/${encodeURIComponent(id)}`;
}

export function accountPath(id: string): string {
  return `/console/accounts/${encodeURIComponent(id)}`;
}

export function filePath(id: string): string {
  return `/console/files/${encodeURIComponent(id)}`;
}

export function importPath(id: string): string {
  return `/console/imports/${encodeURIComponent(id)}`;
}

export const EXCEPTIONS_PATH = '/console/exceptions';

export const PERIODS_PATH = '/console/periods';

export function booksLinks(account: string): { exceptionsHref: string; periodsHref: string } {
  return {
    exceptionsHref: withQuery(EXCEPTIONS_PATH, { account }),
    periodsHref: withQuery(PERIODS_PATH, { account }),
  };
}

/** The list of an account's payments that are scheduled for one day. */
export function scheduledPath(account: string, day: string, currency: string): string {
  return withQuery(LIST_PATH, { account, status: 'scheduled', currency, date: 'due', from: day, to: day });
}

export function paymentsToPath(payee: Payee): string {
  return withQuery(LIST_PATH, { payee: 'iban' in payee ? payee.iban : payee.name });
}

export const WEBHOOKS_PATH = '/console/webhooks';

export const PAYEES_PATH = '/console/payees';

export function payeePath(id: string): string {
  return withQuery(`${PAYEES_PATH}/entry`, { id });
}

export function draftPath(digest: string): string {
  return `${PAYEES_PATH}/drafts/${encodeURIComponent(digest)}`;
}

/** Leaves out what is empty, so that an address holds only what was chosen. */
export function withQuery(path: string, query: Record<string, string | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}
