import { printable } from '../values/printable.ts';
import type { Identity, Receipt } from './format.ts';
import { coverageInWords, endingsInWords, paymentsInWords } from './run-messages.ts';
import type { Seal, ValidReceipt, Verdict } from './verify.ts';

/** A verdict in plain words, one line an item. */
export function describeVerdict(verdict: Verdict): string[] {
  const lines = verdict.valid
    ? [headlineOf(verdict), ...askedInWords(verdict.terms), ...findingsInWords(verdict)]
    : [`The receipt is NOT valid. Failed check: ${verdict.check}.`, verdict.message];
  return lines.map(printable);
}

/** Who signed and when, how it ended, and what the log proves of that. */
export function findingsInWords(verdict: ValidReceipt): string[] {
  const { terms, signer, approver, linked_at: linkedAt, result, run } = verdict;
  const theRun = terms.kind === 'run' ? 'this run' : `the run ${run?.id}`;
  const reference = result.statement?.providerReference;
  return [
    signer
      ? `${who(signer.principal)} signed ${run ? theRun : 'these terms'} on ${when(signer.at)}, with a passkey enrolled on ${when(signer.enrolled_at)}.`
      : `Nobody signed these terms. This receipt is no evidence that ${who(terms.principal)} agreed to them.`,
    signer?.kind === 'secure_payment_confirmation' &&
      'The browser itself showed the amount and the payee’s name (Secure Payment Confirmation).',
    linkedAt && `The signer acts for ${who(terms.principal)}, by a link accepted on ${when(linkedAt)}.`,
    approver &&
      `${who(approver.principal)} approved ${run ? theRun : 'the same terms'} on ${when(approver.at)}.`,
    ...coverageInWords(verdict),
    `It ended as ${verdict.status} (${verdict.reason.replaceAll('_', ' ')}) on ${when(verdict.finished_at)}.`,
    verdict.lines && endingsInWords(verdict.lines),
    typeof reference === 'string' && `The provider’s reference is ${reference}.`,
    ...verdict.adjustments.map(
      ({ kind, amount, currency }) =>
        `A ${shown(kind).replace('_', ' ')} of ${shown(amount)} ${shown(currency)} was recorded later.`,
    ),
    ...sealInWords(verdict.seal),
    `Issued for ${verdict.origin} on ${when(verdict.issued_at)}. Times are by that server’s clock.`,
  ].filter((line) => typeof line === 'string');
}

function headlineOf({ signer, seal }: ValidReceipt): string {
  const caveats = [
    !signer && 'nobody signed this request',
    seal.unsealed.length > 0 && 'not all its events are sealed',
  ].filter(Boolean);
  return caveats.length > 0
    ? `The receipt is valid, but ${caveats.join(', and ')}.`
    : 'The receipt is valid.';
}

function askedInWords(terms: Receipt['terms']): string[] {
  const request = `Request ${terms.id}, made by the agent ${JSON.stringify(terms.client)}:`;
  if (terms.kind === 'card_link') return [request, '  Link a card.'];
  if (terms.kind === 'run') {
    const { label, from_account: from } = terms;
    const named = label === null ? '' : ` named ${JSON.stringify(label)}`;
    return [
      request,
      `  A run${named}, requested with ${paymentsInWords(terms)}, from the account ${JSON.stringify(from.name)} (${from.id}).`,
    ];
  }
  const { name, iban, account, destination } = terms.payee;
  const type = account?.type ? `${account.type}, ` : '';
  const local = account && `${account.number} (${type}bank code ${account.bank_code}, ${account.country})`;
  const number = iban ?? local ?? `${destination?.account} (at ${destination?.provider})`;
  const reference = terms.reference === null ? '' : `, reference ${JSON.stringify(terms.reference)}`;
  const structured =
    typeof terms.creditor_reference === 'string' ? `, creditor reference ${terms.creditor_reference}` : '';
  const instalment = typeof terms.instalment === 'number' ? `, as instalment ${terms.instalment}` : '';
  return [
    request,
    `  Pay ${terms.amount} ${terms.currency} to ${JSON.stringify(name)}, account ${number}${structured}${reference}${instalment}.`,
    ...(terms.from_account
      ? [
          `  From the account ${JSON.stringify(terms.from_account.name)} (${terms.from_account.id}), ${terms.execute_on ? `on ${terms.execute_on}` : 'at once'}.`,
        ]
      : []),
  ];
}

function sealInWords({ checkpoint, sealed, unsealed }: Seal): string[] {
  const where = checkpoint && `sealed in the log ${checkpoint.origin}, at size ${checkpoint.size}`;
  if (unsealed.length === 0) return [`All ${sealed} events in the receipt are ${where}.`];
  const names = unsealed.map(({ id, type }) => (type ? `${type} (event ${id})` : 'one given by hash'));
  return [
    sealed > 0 ? `${sealed} of ${sealed + unsealed.length} events are ${where}.` : 'No event is sealed.',
    `Not yet sealed, and so only the server’s word: ${names.join(', ')}. Download the receipt again for their proofs.`,
  ];
}

/** An event's data may be any JSON, and `String` throws for some. */
function shown(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value ?? null);
}

function who({ issuer, subject }: Identity): string {
  return `${JSON.stringify(subject)} of ${issuer}`;
}

function when(time: string): string {
  return `${time.slice(0, 10)} at ${time.slice(11, 19)} UTC`;
}
