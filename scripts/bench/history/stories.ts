// A year of records, each taken through the product's own state machine, with the events that this leaves.
import { hash } from 'node:crypto';
import { SYSTEM, type AuditEvent } from '../../../src/audit/events.ts';
import { advance, begin, type Event } from '../../../src/authorizations/lifecycle.ts';
import { coveringLines } from '../../../src/authorizations/run-terms.ts';
import type { adjustments, Authorization } from '../../../src/authorizations/tables.ts';
import type { RunTerms, TransferTerms } from '../../../src/authorizations/terms.ts';
import { principalOf } from '../../../src/identity/principal.ts';
import { columnsOf } from '../../../src/requests/columns.ts';
import { addSeconds, DAY_SECONDS } from '../../../src/values/clock.ts';
import { canonicalDigest } from '../../../src/values/digest.ts';
import { decimalAmount } from '../../../src/values/money.ts';
import { ACCOUNT, BUSIEST, idOf, payeeOf, PAYEES, type Cast } from './cast.ts';

/** Records 1, 1,001 and so on are runs, and the next records are their lines. */
export const RUN_EVERY = 1000;
const LINES = 50;
const REFUND_EVERY = 500;
const YEAR_SECONDS = 365 * DAY_SECONDS;

/** An event, and how many seconds after the request it came. */
type Step = [seconds: number, actor: 'person' | 'agent' | 'system', event: Event];

const SIGNED: Step = [20, 'person', { type: 'signed', validUntil: new Date(0) }];
const committed = (seconds: number, fromStage: number): Step => [
  seconds,
  'person',
  { type: 'committed', fromStage },
];
const concluded = (seconds: number, reason: 'paid' | 'insufficient_funds'): Step => [
  seconds,
  'system',
  { type: 'concluded', reason },
];

/** The ways through the state machine, each with the twentieths of all single payments that take it. */
const WAYS = {
  bank: [
    3,
    [
      SIGNED,
      [21, 'person', { type: 'sent_to_provider', fromStage: 1 }],
      [48, 'person', { type: 'returned', fromStage: 2 }],
      committed(49, 3),
      concluded(50, 'paid'),
    ],
  ],
  card: [7, [SIGNED, committed(21, 1), concluded(22, 'paid')]],
  company: [3, [SIGNED, committed(21, 1), concluded(22, 'paid')]],
  'failed card': [1, [SIGNED, committed(21, 1), concluded(22, 'insufficient_funds')]],
  expired: [3, [[600, 'system', { type: 'expired' }]]],
  declined: [2, [[20, 'person', { type: 'stopped', reason: 'declined_by_person' }]]],
  cancelled: [1, [[20, 'agent', { type: 'stopped', reason: 'cancelled_by_agent' }]]],
} satisfies Record<string, [number, Step[]]>;
type Way = keyof typeof WAYS;
const TWENTIETHS = Object.entries(WAYS).flatMap(([way, [share]]) => Array<Way>(share).fill(way as Way));
const OF_RUN: Step[] = [SIGNED, [23, 'system', { type: 'closed' }]];

export interface Story {
  record: Authorization;
  events: Omit<AuditEvent, 'id'>[];
  adjustments: (typeof adjustments.$inferInsert)[];
}

/** Evenly spread over the year. The company payments of its last day still wait for their file. */
export function* storiesOf({ records, principals, issuer }: Cast): Generator<Story> {
  const end = addSeconds(new Date(), -900);
  const people = Array.from({ length: principals }, (_, number) => principalOf(issuer, `user-${number}`));
  const payees = Array.from({ length: PAYEES }, (_, number) => payeeOf(number));

  /** A run and its lines have one requester and one time, which are drawn for the run's number. */
  function requestOf(number: number) {
    const { id, ...principal } =
      people[withBusiest(draw(number, 'person'), (rest) => rest * (principals - 1))]!;
    const secondsAgo = Math.round(((records - number) / records) * YEAR_SECONDS * 1000) / 1000;
    const client = `agent-${Math.floor(draw(number, 'client') ** 2 * 8)}`;
    return { principalId: id, principal, client, secondsAgo };
  }
  type Request = ReturnType<typeof requestOf>;

  /** A few payees get much, and small amounts are the most common. */
  function transferOf(number: number, { principalId, principal, client }: Request, way: Way): TransferTerms {
    const currency = way === 'company' || draw(number, 'currency') < 0.9 ? 'EUR' : 'USD';
    const card = { id: `card_${principalId.slice(-32)}`, brand: 'visa', last4: '4242' };
    return {
      id: idOf('auth', number),
      kind: 'transfer',
      principal,
      client,
      amount: decimalAmount({ minor: BigInt(Math.floor(500 * 2000 ** draw(number, 'amount'))), currency }),
      currency,
      payee: payees[withBusiest(draw(number, 'payee'), (rest) => rest ** 3 * (PAYEES - 1))]!,
      reference: `Order ${number}`,
      external_id: `INV-${number}`,
      card: way.endsWith('card') ? card : null,
      repeat_of: null,
      second_approval: false,
      ...(way === 'company'
        ? { provider: 'bank-file', from_account: ACCOUNT, execute_on: null }
        : { provider: 'bank' }),
    };
  }

  function storyOf(
    number: number,
    request: Request,
    terms: TransferTerms | RunTerms,
    steps: Step[],
    run?: { terms: RunTerms },
  ): Story {
    const { principalId, client: clientId, secondsAgo } = request;
    const createdAt = new Date(end.getTime() - Math.round(secondsAgo * 1000));
    const transfer = terms.kind === 'transfer' ? terms : undefined;
    const [hex, byFile, runId] = [terms.id.slice(-32), Boolean(terms.from_account), transfer?.run_id ?? null];
    const record: Authorization = {
      id: terms.id,
      principalId,
      clientId,
      terms,
      createdAt,
      fingerprint: hex.padEnd(43, hex),
      ...columnsOf(transfer),
      sourceAccountId: terms.from_account?.id ?? null,
      ...begin(addSeconds(createdAt, 600), false, byFile ? createdAt : null, {
        isRun: !transfer,
        runId,
        byFile,
      }),
      ...UNSET,
    };
    const story: Story = { record, events: [], adjustments: [] };
    function log(seconds: number, type: string, kind: Step[1], data: Record<string, unknown>): void {
      const actor = {
        agent: { kind: 'agent', principalId, clientId },
        person: { kind: 'person', principalId },
        system: SYSTEM,
      } as const;
      const salt = `${hex.slice(0, -1)}${story.events.length}`.replace(
        /^(.{8})(.{4})(.{4})(.{4})/,
        '$1-$2-$3-$4-',
      );
      story.events.push({
        at: addSeconds(createdAt, seconds),
        type,
        principalId,
        authorizationId: terms.id,
        actor: actor[kind],
        data,
        salt,
      });
    }

    log(0, 'requested', 'agent', {
      status: 'pending',
      terms_digest: canonicalDigest(terms).toString('base64url'),
    });
    for (const [seconds, actor, event] of byFile && secondsAgo < DAY_SECONDS ? [SIGNED] : steps) {
      const change = advance(
        record,
        event.type === 'signed' ? { ...event, run: run?.terms } : event,
        addSeconds(createdAt, seconds),
      );
      if (typeof change === 'string') throw new Error(`Record ${number} can’t be ${event.type}: ${change}`);
      Object.assign(record, change);
      const data: Record<string, unknown> = {
        status: record.status,
        reason: record.reason,
        stage: record.stage,
        ...(runId && { run_id: runId }),
      };
      if (event.type === 'signed')
        Object.assign(data, {
          confirmation: assertionOf(hex, principalId),
          warnings: [],
          ...(run && { run }),
        });
      if (event.type === 'committed' && byFile)
        data.file_id = record.fileId = idOf('file', Math.floor(secondsAgo / (7 * DAY_SECONDS)));
      if (event.type === 'concluded')
        data.statement = record.statement = {
          bookingDate: dayOf(createdAt),
          payerAccount: 'DE** 3000',
          providerReference: `PAY-${number}`,
        };
      log(seconds, event.type, actor, data);
    }

    if (transfer?.card && record.status === 'completed' && number % REFUND_EVERY === REFUND_EVERY / 2) {
      const refund = { id: idOf('adj', number), kind: 'refund', reference: null } as const;
      const bookingDate = dayOf(createdAt);
      log(60, 'adjusted', 'system', {
        ...refund,
        amount: '1.00',
        currency: transfer.currency,
        booking_date: bookingDate,
      });
      story.adjustments.push({
        ...refund,
        authorizationId: terms.id,
        amountMinor: 100n,
        bookingDate,
        recordedAt: addSeconds(createdAt, 60),
      });
    }
    return story;
  }

  for (let number = 1; number <= records; number++) {
    const request = requestOf(number);
    if (number % RUN_EVERY !== 1 || number + LINES > records) {
      const way = TWENTIETHS[Math.floor(draw(number, 'way') * 20)]!;
      yield storyOf(number, request, transferOf(number, request, way), WAYS[way][1]);
      continue;
    }
    const [id, first] = [idOf('auth', number), number + 1];
    const lines = Array.from({ length: LINES }, (_, place) => ({
      ...transferOf(first + place, request, 'company'),
      run_id: id,
    }));
    const { covering, proofs } = coveringLines(lines);
    const { principal, client } = request;
    const terms: RunTerms = {
      id,
      kind: 'run',
      principal,
      client,
      provider: 'bank-file',
      from_account: ACCOUNT,
      label: `Suppliers ${number}`,
      ...covering,
    };
    yield storyOf(number, request, terms, OF_RUN, { terms });
    for (const line of lines)
      yield storyOf(++number, request, line, WAYS.company[1], { terms, ...proofs.get(line.id) });
  }
}

const UNSET = {
  providerRef: null,
  fileId: null,
  statement: null,
  linkedCard: null,
  adjustedMinor: 0n,
  returnedMinor: 0n,
  isBookedLate: false,
  bookedOn: null,
};

/** The same 0 <= draw < 1 for the same record and purpose. */
function draw(number: number, purpose: string): number {
  return parseInt(hash('md5', `${purpose} ${number}`).slice(0, 8), 16) / 2 ** 32;
}

/** A tenth of all draws give the busiest. The others are spread again over 0 <= rest < 1. */
function withBusiest(drawn: number, amongOthers: (rest: number) => number): number {
  return drawn < 0.1 ? BUSIEST : 1 + Math.floor(amongOthers((drawn - 0.1) / 0.9));
}

/** Filler of the real length. The log vouches for an event's text; only a receipt checks the signature. */
function assertionOf(hex: string, principalId: string): object {
  return {
    authenticator_data: hex.padEnd(50, hex),
    client_data_json: hex.padEnd(180, hex),
    nonce: hex.padEnd(43, hex),
    passkey_id: `key_${principalId.slice(-32)}`,
    purpose: 'authorize',
    signature: hex.padEnd(95, hex),
  };
}

function dayOf(time: Date): string {
  return time.toISOString().slice(0, 10);
}
