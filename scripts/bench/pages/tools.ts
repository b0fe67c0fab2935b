// Every tool, by its name. test/bench.test.ts fails when the server has a tool that is not named here.
import { randomUUID } from 'node:crypto';
import { payeeOf, PAYEES } from '../history/cast.ts';
import { daysAgo } from './pages.ts';
import type { Round } from './round.ts';

export type Arguments = (round: Round) => object | Promise<object>;

/** The busiest person calls them all. */
export const TOOLS: Record<string, Record<string, Arguments>> = {
  request_transfer: {
    'to the busiest payee': ({ transfer }) => transfer(),
    'to any payee': ({ transfer, pick }) => transfer({ payee: payeeOf(pick(PAYEES)) }),
    'from the account': ({ transfer }) => transfer({ from_account: 'main' }),
  },
  request_payment_run: { 'of 20 lines': ({ run }) => run() },
  link_card: {
    anew: async ({ clear }) => {
      // A person may have only so many cards on the way.
      await clear();
      return { label: randomUUID().replaceAll(/\d/g, 'x'), wait: false };
    },
  },
  get_authorization: { 'of a payment': ({ ownPayment }) => ({ id: ownPayment }) },
  cancel_authorization: { 'of a transfer': async ({ pending }) => ({ id: await pending() }) },
  list_authorizations: {
    newest: () => ({}),
    'a later page': ({ ownPayment }) => ({ cursor: ownPayment }),
    open: () => ({ status: 'open' }),
    'failed in a month': ({ pick }) => ({
      status: 'failed',
      from: daysAgo(pick(300) + 30),
      to: daysAgo(pick(300)),
    }),
    'by invoice': ({ pick, records }) => ({ external_id: `INV-${1 + pick(records)}` }),
    runs: () => ({ kind: 'run' }),
    'card links': () => ({ kind: 'card_link', status: 'expired' }),
  },
  list_accounts: { all: () => ({}) },
  list_cards: { all: () => ({}) },
  list_payees: { 'first page': () => ({}), 'by name': ({ pick }) => ({ query: payeeOf(pick(PAYEES)).name }) },
  get_limits: { all: () => ({}) },
  unlink_card: { linked: async ({ card }) => ({ card_id: await card() }) },
};
