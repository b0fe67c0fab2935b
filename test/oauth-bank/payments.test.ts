import { describe, expect, test, vi } from 'vitest';
import { createOauthBank } from '../../src/providers/oauth-bank/adapter.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { cardLink, intercept, openBank, soon, transfer } from './harness.ts';

const bank = await openBank();
const { adapter } = bank;
const NOT_TAKEN = { state: 'not_taken' };

describe('a transfer', () => {
  test('moves money only in pay, and can then be looked up', async () => {
    const order = transfer();
    const funding = await bank.fund(order);
    expect(await adapter.lookUp(order, soon())).toEqual({ state: 'not_found' });

    const paid = await adapter.pay(order, funding, soon());

    expect(paid).toEqual({
      state: 'settled',
      statement: {
        providerReference: expect.stringMatching(/^pay_/),
        payerAccount: expect.stringMatching(/^\*{4}\d{4}$/),
        bookingDate: '2030-03-04',
      },
    });
    expect(await adapter.lookUp(order, soon())).toEqual(paid);
    expect(await bank.books(order)).toEqual({
      payments: [
        { authorization_id: order.authorizationId, payer: 'alice', amount: '12.50', currency: 'EUR' },
      ],
      grants: [],
    });
  });

  test.each([
    [100n, 'JPY', '100'],
    [1250n, 'KWD', '1.250'],
    [5n, 'EUR', '0.05'],
  ])('of %s minor units of %s reaches the bank as %s', async (minor, currency, amount) => {
    const order = transfer({ money: { minor, currency } });
    await adapter.pay(order, await bank.fund(order), soon());
    expect((await bank.books(order)).payments).toMatchObject([{ amount, currency }]);
  });

  test('to a local account reaches the bank with its leading zeros and BIC', async () => {
    const account = { country: 'JP', bank_code: '0005001', number: '0012345' };
    const order = transfer({ payee: { name: '山田商店', bic: 'BOTKJPJT', account }, reference: undefined });
    const funding = await bank.fund(order);
    let received: unknown;
    intercept(async (request, send) => {
      if (request.url.endsWith('/payments')) received = await request.clone().json();
      return send(request);
    });

    expect(await adapter.pay(order, funding, soon())).toMatchObject({ state: 'settled' });
    expect(received).toEqual({
      identifier: order.authorizationId,
      endToEndIdentification: order.endToEndId,
      instructedAmount: { currency: 'EUR', amount: '12.50' },
      creditorName: '山田商店',
      creditorAccount: { country: 'JP', bankCode: '0005001', number: '0012345' },
      creditorAgent: 'BOTKJPJT',
    });
  });

  test.each([
    ['amount', { money: { minor: 1251n, currency: 'EUR' } }],
    ['payee', { payee: { name: 'Acme GmbH', iban: 'GB29NWBK60161331926819' } }],
    ['reference', { reference: 'Invoice 43' }],
    ['record id', { authorizationId: 'auth_other' }],
  ])("with another %s than its grant's is not taken", async (_field, change) => {
    const granted = transfer();
    const order = { ...granted, ...change };
    expect(await adapter.pay(order, await bank.fund(granted), soon())).toEqual(NOT_TAKEN);
    expect((await bank.books(order)).payments).toEqual([]);
  });

  test('is redeemed, paid and resent by other replicas, across restarts of the bank', async () => {
    const replica = () => createOauthBank(bank.settings);
    const order = transfer();
    const arrival = await bank.visit(order);
    await bank.restart();
    const redemption = await replica().redeem(order, arrival, soon());
    const funding = { source: 'grant' as const, token: 'token' in redemption ? redemption.token : '' };
    const first = await replica().pay(order, funding, soon());
    await bank.restart();

    expect(first.state).toBe('settled');
    expect(await replica().pay(order, funding, soon())).toEqual(first);
  });
});

describe('the access token that came with the grant', () => {
  function watchPaths() {
    const paths: string[] = [];
    intercept((request, send) => {
      paths.push(new URL(request.url).pathname);
      return send(request);
    });
    return paths;
  }

  test('serves the first pay, and no later one', async () => {
    const order = transfer();
    const funding = await bank.fund(order);
    const paths = watchPaths();

    expect(await adapter.pay(order, funding, soon())).toMatchObject({ state: 'settled' });
    await adapter.pay(order, funding, soon());

    expect(paths).toEqual(['/api/payments', '/token', '/api/payments']);
  });

  test('works although two first calls discovered the bank at once', async () => {
    const replica = createOauthBank(bank.settings);
    const order = transfer();
    const arrival = await bank.visit(order);
    const [redemption] = await Promise.all([replica.redeem(order, arrival, soon()), replica.check!(soon())]);
    const funding = { source: 'grant' as const, token: 'token' in redemption ? redemption.token : '' };
    const paths = watchPaths();

    expect(await replica.pay(order, funding, soon())).toMatchObject({ state: 'settled' });
    expect(paths).toEqual(['/api/payments']);
  });

  test('pays nothing once the grant is revoked', async () => {
    const order = transfer();
    const funding = await bank.fund(order);
    await adapter.revoke(order.authorizationId, soon());

    expect(await adapter.pay(order, funding, soon())).toEqual(NOT_TAKEN);
    expect((await bank.books(order)).payments).toEqual([]);
  });
});

describe('a repeated pay', () => {
  test('pays once when the calls race', async () => {
    const order = transfer();
    const funding = await bank.fund(order);
    const results = await Promise.all(Array.from({ length: 8 }, () => adapter.pay(order, funding, soon())));
    expect(results).toEqual(Array(8).fill(await adapter.lookUp(order, soon())));
    expect((await bank.books(order)).payments).toHaveLength(1);
  });

  test('still works long after the first access token has expired', async ({ onTestFinished }) => {
    const order = transfer();
    const funding = await bank.fund(order);
    vi.setSystemTime(Date.now() + bank.settings.resendWindowSeconds * 1000);
    onTestFinished(() => void vi.useRealTimers());
    expect(await adapter.pay(order, funding, soon())).toMatchObject({ state: 'settled' });
  });

  test('really pays again once the bank has forgotten the key', async () => {
    const order = transfer();
    const funding = await bank.fund(order);
    await adapter.pay(order, funding, soon());
    bank.advance(DAY_SECONDS);
    await adapter.pay(order, funding, soon());
    expect((await bank.books(order)).payments).toHaveLength(2);
  });
});

describe('a card', () => {
  test('is listed once redeemed, then charged, and charged no more once revoked', async () => {
    const link = cardLink();
    const arrival = await bank.visit(link, { account: 'bob', cardNumber: '5555 5555 5555 4444' });
    expect((await bank.books(link)).grants).toEqual([]);

    const redemption = await adapter.redeem(link, arrival, soon());
    expect(redemption).toMatchObject({
      card: { brand: 'mastercard', last4: '4444', expiryMonth: 12, expiryYear: 2033 },
    });
    const funding = { source: 'card' as const, token: 'token' in redemption ? redemption.token : '' };
    const charge = transfer();
    const paid = await adapter.pay(charge, funding, soon());
    expect(paid).toMatchObject({ state: 'settled', statement: { payerAccount: '****4444' } });
    expect((await bank.books(charge)).payments).toMatchObject([{ payer: 'bob' }]);
    const grant = { authorization_id: link.authorizationId, account: 'bob' };
    expect((await bank.books(link)).grants).toEqual([{ ...grant, revoked: false }]);

    await adapter.revoke(link.authorizationId, soon());
    await adapter.revoke(link.authorizationId, soon());
    expect((await bank.books(link)).grants).toEqual([{ ...grant, revoked: true }]);
    expect(await adapter.pay(transfer(), funding, soon())).toEqual(NOT_TAKEN);
    expect(await adapter.lookUp(charge, soon())).toEqual(paid);
  });

  test("grant and a transfer's grant can't stand in for each other", async () => {
    const order = transfer();
    const [card, grant] = [await bank.fund(cardLink()), await bank.fund(order)];
    expect(await adapter.pay(order, { ...card, source: 'grant' }, soon())).toEqual(NOT_TAKEN);
    expect(await adapter.pay(order, { ...grant, source: 'card' }, soon())).toEqual(NOT_TAKEN);
  });
});

describe('a fault', () => {
  test.each([
    // Fault, what pay gives, payments at once, what a look-up gives 2 seconds on, payments then.
    ['reject', { state: 'rejected', cause: 'insufficient_funds' }, 0, { state: 'rejected' }, 0],
    ['reject_later', { state: 'accepted' }, 0, { state: 'rejected', cause: 'payee_account_invalid' }, 0],
    ['settle_later', { state: 'accepted' }, 0, { state: 'settled' }, 1],
    ['error_before', { state: 'unknown' }, 0, { state: 'not_found' }, 0],
    ['error_after', { state: 'unknown' }, 1, { state: 'settled' }, 1],
  ])('%s gives %j', async (fault, answer, paidAtOnce, later, paidLater) => {
    const order = transfer();
    const funding = await bank.fund(order);
    await bank.setFaults({ next_payment: fault });

    expect(await adapter.pay(order, funding, soon()).catch(() => ({ state: 'unknown' }))).toMatchObject(
      answer,
    );
    expect((await bank.books(order)).payments).toHaveLength(paidAtOnce);
    bank.advance(2);
    expect(await adapter.lookUp(order, soon())).toMatchObject(later);
    expect((await bank.books(order)).payments).toHaveLength(paidLater);
  });

  test.each(['error_before', 'error_after'])('%s and a resend make one payment', async (fault) => {
    const order = transfer();
    const funding = await bank.fund(order);
    await bank.setFaults({ next_payment: fault });
    await expect(adapter.pay(order, funding, soon())).rejects.toThrow('the bank answered 500');
    expect(await adapter.pay(order, funding, soon())).toMatchObject({ state: 'settled' });
    expect((await bank.books(order)).payments).toHaveLength(1);
  });

  async function hang(deadline: AbortSignal) {
    const order = transfer();
    const funding = await bank.fund(order);
    await bank.setFaults({ next_payment: 'hang_after' });
    const outcome = adapter.pay(order, funding, deadline).catch(String);
    await expect.poll(async () => (await bank.books(order)).payments, { timeout: 20_000 }).toHaveLength(1);
    return { outcome };
  }

  test('hang_after moves the money and lasts until the deadline', async () => {
    const deadline = new AbortController();
    const { outcome } = await hang(deadline.signal);
    deadline.abort();
    expect(await outcome).toMatch('the deadline passed');
  });

  test('hang_after does not keep the bank from closing', async () => {
    const { outcome } = await hang(new AbortController().signal);
    await bank.restart();
    expect(await outcome).toMatch("Could not learn the payment's outcome");
  });

  test.each([{}, { next_payment: 'explode' }, { next: 'reject' }])('%j is refused', async (faults) => {
    expect((await bank.setFaults(faults)).status).toBe(400);
  });
});
