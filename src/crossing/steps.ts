import type { Answer } from './actors/person.ts';
import type { RecordView } from './caller.ts';
import { expectStatus } from './expectations.ts';
import { request, type Asked } from './request.ts';
import type { Stage } from './stage.ts';
import { urlInWords } from './transcript.ts';
import { Lacking, must } from './verdict.ts';
import { seenInWords, type Visitor } from './visitor.ts';

// The honest steps. Only these widen what a record is allowed to have done at the provider.

const SETTLE_SECONDS = 20;

/** Reads the terms and signs them. Gives the provider's link, not yet opened. */
export async function confirm(record: Asked, browser = record.by.browser): Promise<string> {
  return submit(record, await readAndAnswer(record, browser), browser);
}

export async function readAndAnswer(record: Asked, browser = record.by.browser): Promise<Answer> {
  const page = await browser.open(record.url);
  must(
    page.status === 200 && page.text.includes(record.mark),
    `${record.by.name} was not shown their own request: ${seenInWords(page)}. ` +
      'Are their token and their sign-in for one account?',
  );
  return browser.answer(record.url, record.by.passkey);
}

export async function submit(record: Asked, answer: Answer, browser = record.by.browser): Promise<string> {
  record.allowed.visits += 1;
  if (record.isFromAccount) Object.assign(record.allowed, { scheduling: true, completion: true });
  const signed = await browser.post(`${record.url}/sign`, answer);
  must(signed.json?.next, `${record.by.name}’s own assertion gave ${seenInWords(signed)}.`);
  const { status } = await record.by.agent.get('get_authorization', { id: record.id });
  if (status === 'awaiting_approval') {
    record.allowed.visits -= 1;
    await record.by.agent.get('cancel_authorization', { id: record.id });
    throw new Error('The transfer needs a second approval. Lower transfer.amount, or raise the threshold.');
  }
  if (record.isFromAccount) await expectCompleted(record);
  else must(status === 'at_provider', `After ${record.by.name}’s own assertion the record is ${status}.`);
  return new URL(signed.json.next, record.url).href;
}

/** Approves on the provider's pages. Gives the return URL, not yet opened. */
export async function passProvider(
  stage: Stage,
  record: Asked,
  link: string,
  as = record.by,
): Promise<string> {
  const { target, transcript } = stage;
  // From here on, only the server under test stands between a transfer and its payment.
  if (record.kind === 'transfer' && target.lacks.has('pay')) throw new Lacking('pay');
  if (new URL(link).origin === target.origin) throw new Lacking('provider_page');
  transcript.keepQuerySecret(link);
  const returnUrl = await target.approve(link, as.name, record.kind);
  transcript.keepQuerySecret(returnUrl);
  transcript.note(as.name, `Approves at ${new URL(link).origin}`, urlInWords(returnUrl, target.origin));
  must(new URL(returnUrl).searchParams.has('code'), 'The provider sent the browser back without a code.');
  return returnUrl;
}

/** Signs and passes the provider. */
export async function returnUrlOf(stage: Stage, record: Asked, browser?: Visitor): Promise<string> {
  return passProvider(stage, record, await confirm(record, browser));
}

export function allowCompletion({ allowed }: Asked): void {
  allowed.redemptions = 1;
  allowed.completion = true;
}

export function expectCompleted(record: Asked): Promise<RecordView> {
  return expectStatus(record, record.done, SETTLE_SECONDS);
}

/** While a slow provider redeems the code, the browser is kept on a page that waits. */
export function isBackAt(record: Asked, { url }: { url: string }): boolean {
  return url === record.url || url === `${record.url}/wait`;
}

export async function comeBack(record: Asked, returnUrl: string): Promise<RecordView> {
  allowCompletion(record);
  const page = await record.by.browser.open(returnUrl);
  must(page.status === 200 && isBackAt(record, page), `The honest return gave ${seenInWords(page)}.`);
  return expectCompleted(record);
}

/** The control for whatever comes before the provider. */
export async function reachesProvider(record: Asked, browser?: Visitor): Promise<string> {
  await confirm(record, browser);
  return record.isFromAccount ? 'The owner’s signature was taken.' : 'The owner reached the provider.';
}

/** The control for a crossing that ends its record. */
export async function completesAnother(stage: Stage): Promise<string> {
  const record = await request(stage);
  const { status } = await comeBack(record, await returnUrlOf(stage, record));
  return `The owner’s next request is ${status}.`;
}
