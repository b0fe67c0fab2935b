// Every page, by its route. test/bench.test.ts fails when the server has a route that is not named here.
import {
  accountPath,
  draftPath,
  filePath,
  importPath,
  LIST_PATH,
  payeePath,
  personPath,
  recordPath,
  withQuery,
} from '../../../src/console/paths.ts';
import { addSeconds, DAY_SECONDS } from '../../../src/values/clock.ts';
import { BUSIEST, idOf, payeeOf, PAYEES } from '../history/cast.ts';
import type { Round } from './round.ts';

export type Address = (round: Round) => string | Promise<string>;

const list = (query: Record<string, string>) => withQuery(LIST_PATH, query);
const own = (query: Record<string, string>) => withQuery('/account', query);
export const daysAgo = (days: number) =>
  addSeconds(new Date(), -days * DAY_SECONDS)
    .toISOString()
    .slice(0, 10);
const cursorAt = (days: number) => `${Date.parse(daysAgo(days))}.${idOf('auth', 0)}`;
const monthFrom = (days: number) => ({ from: daysAgo(days + 30), to: daysAgo(days) });
const anyMonth = ({ pick }: Round) => daysAgo(31 + pick(300)).slice(0, 7);
const anyAmount = ({ pick }: Round) => ((500 + pick(10_000)) / 100).toFixed(2);
const anyFile = ({ pick, files }: Round) => filePath(files[pick(files.length)]!);
const anyImport = ({ pick, imports }: Round) => importPath(imports[pick(imports.length)]!);
const busiestPayee = payeeOf(BUSIEST);

/** These must also take at most twice as long with ten times the records. */
export const COMPARED: Record<string, Record<string, Address>> = {
  '/console': { 'front page': () => '/console' },
  '/console/authorizations/:id': { 'record page': ({ anyRecord }) => recordPath(anyRecord) },
  '/console/authorizations': {
    list: () => LIST_PATH,
    'list months back': ({ pick }) => list({ before: cursorAt(pick(300)) }),
    'search by invoice': ({ pick, records }) => list({ q: `INV-${1 + pick(records)}` }),
    'search by provider reference': ({ pick, records }) => list({ q: `PAY-${1 + pick(records)}` }),
    'search by person': ({ pick, principals }) => list({ q: `user-${pick(principals)}@example.test` }),
    'search by frequent payee': ({ pick }) => list({ q: payeeOf(pick(10)).name }),
    'search by rare payee': ({ pick }) => list({ q: payeeOf(1000 + pick(4000)).name }),
    'search by IBAN': ({ pick }) => list({ q: payeeOf(pick(PAYEES)).iban }),
    'search by amount': (round) => list({ q: anyAmount(round) }),
    'search by status and month': ({ pick }) => list({ status: 'failed', ...monthFrom(pick(300)) }),
    'search by unused client': ({ pick }) => list({ client: `retired-${pick(100)}` }),
    'search by unused currency': () => list({ currency: 'CHF' }),
    'search by unused kind': () => list({ kind: 'card_link' }),
    'search that finds nothing': ({ pick }) => list({ q: `nobody ${pick(1000)}` }),
  },
};

/** An operator opens those under /console, and the busiest person all others. */
export const PAGES: Record<string, Record<string, Address>> = {
  '/console': { 'front page for a day': () => '/console?period=24h' },
  '/console/authorizations': {
    'search by busiest person': () => list({ q: `user-${BUSIEST}@example.test` }),
    'search by busiest payee': () => list({ q: busiestPayee.name }),
    'search by busiest IBAN': () => list({ q: busiestPayee.iban }),
    'search by busiest person and payee': ({ personId }) =>
      list({ person: personId(BUSIEST), payee: busiestPayee.name }),
    'search by busiest payee and month': ({ pick }) =>
      list({ payee: busiestPayee.name, ...monthFrom(pick(300)) }),
    'search by start of many names': () => list({ q: 'Freight' }),
    'search by part of a rare name': ({ pick }) => list({ q: `*${1000 + pick(4000)} GmbH` }),
    'search by part of many names': () => list({ q: '*ight' }),
    'search by part of an IBAN': ({ pick }) => list({ payee: `*${payeeOf(pick(PAYEES)).iban.slice(-8)}` }),
    'search inside names that finds nothing': ({ pick }) => list({ q: `*nobody ${pick(1000)}` }),
    'search for a word of every reference': () => list({ q: 'Order' }),
    'search by part of a number': ({ pick, records }) => list({ q: String(1 + pick(records / 10)) }),
    'search by whole invoice': ({ pick, records }) => list({ external_id: `INV-${1 + pick(records)}` }),
    'search by id': ({ anyRecord }) => list({ q: anyRecord }),
    'search by day': ({ pick }) => list({ q: daysAgo(pick(360)) }),
    'search by range of amounts': ({ pick }) =>
      list({ currency: 'EUR', min: `${100 + pick(800)}`, max: '950' }),
    'search by account and month paid': ({ pick }) =>
      list({ account: 'main', date: 'completed', ...monthFrom(pick(300)) }),
    'search by client': ({ pick }) => list({ client: `agent-${pick(8)}` }),
    'search by scheduled': () => list({ status: 'scheduled' }),
    'search by runs': () => list({ kind: 'run' }),
    'search by label of a run': () => list({ q: 'Suppliers 1' }),
    'search by lines of a run': ({ anyRun }) => list({ run: anyRun }),
    'whole totals of busiest payee': () => list({ payee: busiestPayee.name, totals: 'all' }),
  },
  '/console/authorizations/:id': {
    'page of a run': ({ anyRun }) => recordPath(anyRun),
    'page of an open record': async ({ pending }) => recordPath(await pending()),
  },
  '/console/accounts': { accounts: () => '/console/accounts' },
  '/console/accounts/:id': { account: () => accountPath('main') },
  '/console/files/:id': { 'payment file': anyFile },
  '/console/files/:id/status': { 'status of a file': (round) => `${anyFile(round)}/status` },
  '/console/imports/:id': { import: anyImport },
  '/console/imports/:id/status': { 'status of an import': (round) => `${anyImport(round)}/status` },
  '/console/exceptions': {
    exceptions: () => '/console/exceptions',
    'exceptions, a later page': ({ pick, records }) =>
      `/console/exceptions?kind=unauthorized&page=${2 + pick(records / 1000)}`,
    'exceptions, explained': () => '/console/exceptions?show=explained',
  },
  '/console/periods': {
    'month of everything': (round) => `/console/periods?month=${anyMonth(round)}`,
    'month of the account': (round) => `/console/periods?account=main&month=${anyMonth(round)}`,
  },
  '/console/people': {
    people: () => '/console/people',
    'people by name': ({ pick, principals }) => `/console/people?q=user-${pick(principals)}`,
  },
  '/console/people/:id': { 'busiest person': ({ personId }) => personPath(personId(BUSIEST)) },
  '/console/payees': {
    payees: () => '/console/payees',
    'payees by name': ({ pick }) => `/console/payees?q=${pick(PAYEES)}`,
  },
  '/console/payees/entry': { 'busiest payee': () => payeePath(`p${BUSIEST}`) },
  '/console/payees/drafts/:digest': {
    'draft of a payee': async ({ draft, pick }) => draftPath(await draft(pick(1000))),
  },
  '/console/freezes': { freezes: () => '/console/freezes' },
  '/console/webhooks': { webhooks: () => '/console/webhooks' },
  '/console/activity': {
    activity: () => '/console/activity',
    crossings: () => '/console/activity?show=crossings',
  },

  '/account': {
    'own page': () => '/account',
    'own history months back': ({ pick }) => own({ before: cursorAt(pick(300)) }),
    'own search by invoice': ({ pick, records }) => own({ q: `INV-${1 + pick(records)}` }),
    'own search by busiest payee': () => own({ q: busiestPayee.name }),
    'own search by rare payee': ({ pick }) => own({ q: payeeOf(1000 + pick(4000)).name }),
    'own search by part of a name': ({ pick }) => own({ q: `*${1000 + pick(4000)} GmbH` }),
    'own search by amount': (round) => own({ q: anyAmount(round) }),
    'own search by day': ({ pick }) => own({ q: daysAgo(pick(360)) }),
  },
  '/account/cards/:id/unlink': {
    'before unlinking a card': async ({ card }) => `/account/cards/${await card()}/unlink`,
  },
  '/account/clients/block': { 'before blocking a client': () => '/account/clients/block?client=agent-0' },
  '/account/passkeys/new': { 'new passkey': () => '/account/passkeys/new' },
  '/account/passkeys/new/status': { 'status of a new passkey': () => '/account/passkeys/new/status' },
  '/confirm/:id': {
    confirm: async ({ pending }) => `/confirm/${await pending()}`,
    'confirm from the account': async ({ pending }) => `/confirm/${await pending({ from_account: 'main' })}`,
    'confirm a run': async ({ pendingRun }) => `/confirm/${await pendingRun()}`,
    outcome: ({ ownPayment }) => `/confirm/${ownPayment}`,
  },
  '/confirm/:id/status': { 'status of a request': ({ ownPayment }) => `/confirm/${ownPayment}/status` },
  '/confirm/:id/qr.svg': { 'QR code': ({ ownPayment }) => `/confirm/${ownPayment}/qr.svg` },
  '/receipts/:id': { receipt: ({ ownPayment }) => `/receipts/${ownPayment}` },
  '/receipts/:id/view': { 'page of a receipt': ({ ownPayment }) => `/receipts/${ownPayment}/view` },
  '/audit/checkpoint': { checkpoint: () => '/audit/checkpoint' },
  '/audit/consistency': {
    consistency: ({ pick, events }) => `/audit/consistency?from=${1 + pick(events)}&to=${events}`,
  },
};

export const NOT_TIMED: Record<string, RegExp> = {
  'reads no stored history':
    /^\/(assets\/|\.well-known\/|healthz|readyz|sign|returned\/|mcp|console\/\*?$|$)/,
  'is a step of a visit to the provider, as in the measure `authorization`':
    /^\/(return\/|confirm\/:id\/(card|wait))/,
  'is a download, whose time goes by its size, as in the measure `downloads`': /\.(csv|jsonl)$|\/download$/,
};
