import {
  startAuthentication,
  startRegistration,
  type PublicKeyCredentialCreationOptionsJSON,
  type PublicKeyCredentialRequestOptionsJSON,
} from '@simplewebauthn/browser';
import { post, Refused } from './post.ts';
import { canConfirmPayments, confirmPayment, type PaymentOffer } from './secure-payment.ts';

interface Prompt<Options> {
  nonce: string;
  options: Options;
}

export type RegistrationPrompt = Prompt<PublicKeyCredentialCreationOptionsJSON> & {
  paymentOptions: PublicKeyCredentialCreationOptionsJSON;
};

export interface Onward {
  next: string;
}

type AssertionPrompt = Prompt<PublicKeyCredentialRequestOptionsJSON> & { payment?: PaymentOffer };

/** The person closed the prompt, or it found none of their passkeys. */
export class NoAssertion extends Error {}

/** The payment dialog is tried once a page. After that the ordinary prompt runs, so it is never a dead end. */
let triedPaymentDialog = false;

/** Every signed action has these two routes. A dismissed prompt throws here and never reaches the second. */
export async function signAt<Answer = Onward>(path: string, fields: object = {}): Promise<Answer> {
  const prompt = await post<AssertionPrompt>(`${path}/challenge`, fields);
  return post<Answer>(`${path}/sign`, { ...fields, nonce: prompt.nonce, credential: await assert(prompt) });
}

export async function register(
  { nonce, options, paymentOptions }: RegistrationPrompt,
  wanted: { next: string; label?: string | undefined; forPayments?: boolean },
): Promise<Onward> {
  const credential = await startRegistration({ optionsJSON: wanted.forPayments ? paymentOptions : options });
  return post<Onward>('/account/passkeys', { ...wanted, nonce, credential });
}

async function assert({ options, payment }: AssertionPrompt): Promise<object> {
  try {
    const confirmed = payment && (await tryPaymentDialog(options, payment));
    return confirmed ?? (await startAuthentication({ optionsJSON: options }));
  } catch (cause) {
    throw new NoAssertion('The prompt gave no assertion', { cause });
  }
}

/** Gives nothing where the ordinary prompt should run instead. */
async function tryPaymentDialog(
  options: AssertionPrompt['options'],
  payment: PaymentOffer,
): Promise<object | undefined> {
  if (triedPaymentDialog || !(await canConfirmPayments())) return undefined;
  triedPaymentDialog = true;
  // NotAllowedError is "verify another way", or no such passkey on this device. Closing gives AbortError.
  const goOnAfter = ['NotAllowedError', 'NotSupportedError', 'SecurityError', 'TypeError'];
  try {
    return await confirmPayment(options, payment);
  } catch (error) {
    if (error instanceof Error && goOnAfter.includes(error.name)) return undefined;
    throw error;
  }
}

/** Leads back to the page that the person is on, by way of a new sign-in if theirs is too old. */
export async function createFirstPasskey(): Promise<Onward> {
  const here = location.pathname;
  try {
    return await register(await post<RegistrationPrompt>('/account/passkeys/first'), { next: here });
  } catch (error) {
    if (!(error instanceof Refused && error.code === 'fresh_sign_in_required')) throw error;
    return { next: `/sign-in?next=${encodeURIComponent(here)}` };
  }
}
