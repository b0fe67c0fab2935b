import { exportJWK, generateKeyPair } from 'jose';
import { afterAll, afterEach, vi } from 'vitest';
import { openPglite } from '../../src/db/pglite.ts';
import type {
  ProviderCallback,
  CardLinkOrder,
  Funding,
  Order,
  TransferOrder,
} from '../../src/providers/contract.ts';
import { createOauthBank, type OauthBankSettings } from '../../src/providers/oauth-bank/adapter.ts';
import type { Books } from '../../src/sandbox/bank/ledger.ts';
import { startBank } from '../../src/sandbox/bank/server.ts';
import { openSandboxStore } from '../../src/sandbox/store.ts';
import { addSeconds } from '../../src/values/clock.ts';
import { newId, newSecret } from '../../src/values/ids.ts';
import { type BankChoices, visitBank } from '../support/bank-visit.ts';
import { freePorts } from '../support/ports.ts';

const IBAN = 'DE89370400440532013000';

export const soon = (): AbortSignal => AbortSignal.timeout(20_000);

export function transfer(changes: Partial<TransferOrder> = {}): TransferOrder {
  const authorizationId = newId('auth');
  return {
    kind: 'transfer',
    authorizationId,
    endToEndId: authorizationId.slice(-32),
    money: { minor: 1250n, currency: 'EUR' },
    payee: { name: 'Acme GmbH', iban: IBAN },
    reference: 'Invoice 42',
    ...changes,
  };
}

export function cardLink(): CardLinkOrder {
  return {
    kind: 'card_link',
    authorizationId: newId('auth'),
    grant: { type: 'card_on_file', actions: ['charge'] },
  };
}

const realFetch = globalThis.fetch;

/** Stands between the adapter and the bank until the test ends. */
export function intercept(
  handle: (request: Request, send: (request: Request) => Promise<Response>) => Promise<Response>,
): void {
  vi.stubGlobal('fetch', (url: string, init: RequestInit) => handle(new Request(url, init), realFetch));
}

/** Changes the bank's real JSON answers on paths that contain `path`. */
export function changeAnswers(path: string, change: (body: Record<string, unknown>) => object): void {
  intercept(async (request, send) => {
    const response = await send(request);
    if (!request.url.includes(path)) return response;
    return Response.json(change(await response.json()), { status: response.status });
  });
}

/** The real bank on loopback and the real adapter, for one test file. */
export async function openBank(alg: 'ES256' | 'PS256' = 'ES256') {
  const database = await openPglite();
  const store = await openSandboxStore(database.db, 'bank');
  const port = await freePorts(2);
  const returnUrl = `http://localhost:${port + 1}/return/bank`;
  const keys = await generateKeyPair(alg, { extractable: true });
  const publicKey = { ...(await exportJWK(keys.publicKey)), kid: 'test' };

  let now = new Date('2030-03-04T12:00:00Z');
  const client = { id: 'countersign', publicKey, redirectUri: returnUrl };
  const start = () => startBank({ port, store, clock: () => now, client });
  let server = await start();

  const settings: OauthBankSettings = {
    id: 'bank',
    name: 'Sandbox Bank',
    issuer: server.url,
    apiUrl: server.apiUrl,
    clientId: client.id,
    privateKey: { ...(await exportJWK(keys.privateKey)), kid: 'test' },
    accepts: { accounts: ['iban', 'local'], currencies: ['EUR', 'JPY', 'KWD'], maxReferenceLength: 140 },
    resendWindowSeconds: 23 * 3600,
  };
  const adapter = createOauthBank(settings);

  afterEach(() => {
    vi.unstubAllGlobals();
  });
  afterAll(async () => {
    await server.close();
    await database.close();
  });

  async function begin(order: Order) {
    const visit = { state: newSecret(), nextState: newSecret(), returnUrl };
    return { ...visit, ...(await adapter.begin(order, visit, soon())) };
  }

  async function visit(order: Order, choices: Partial<BankChoices> = {}): Promise<ProviderCallback> {
    const { url, ...attempt } = await begin(order);
    return {
      ...attempt,
      query: new URL(await visitBank(url, { account: 'alice', ...choices })).searchParams,
    };
  }

  return {
    settings,
    adapter,
    returnUrl,
    begin,
    visit,

    async fund(order: Order): Promise<Funding> {
      const redemption = await adapter.redeem(order, await visit(order), soon());
      if (redemption.grant !== 'as_signed') throw new Error('The bank granted something else');
      return { source: order.kind === 'transfer' ? 'grant' : 'card', token: redemption.token };
    },

    async books({ authorizationId }: Order): Promise<Books> {
      const books: Books = await (await realFetch(`${server.url}/sandbox/ledger`)).json();
      return {
        payments: books.payments.filter((payment) => payment.authorization_id === authorizationId),
        grants: books.grants.filter((grant) => grant.authorization_id === authorizationId),
      };
    },

    setFaults: (faults: object) =>
      realFetch(`${server.url}/sandbox/faults`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(faults),
      }),

    advance(seconds: number): void {
      now = addSeconds(now, seconds);
    },

    async restart(whileDown?: () => Promise<void>): Promise<void> {
      await server.close();
      // Rids the client of the connections that the bank has closed.
      await fetch(server.url).catch(() => undefined);
      try {
        await whileDown?.();
      } finally {
        server = await start();
      }
    },
  };
}
