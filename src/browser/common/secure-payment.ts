import {
  base64URLStringToBuffer,
  bufferToBase64URLString,
  platformAuthenticatorIsAvailable,
  type PublicKeyCredentialRequestOptionsJSON,
} from '@simplewebauthn/browser';

export interface PaymentOffer {
  credentialIds: string[];
  amount: string;
  currency: string;
  payeeName: string;
  instrumentName: string;
}

interface Availability {
  securePaymentConfirmationAvailability?(): Promise<string>;
}

export async function canConfirmPayments(): Promise<boolean> {
  try {
    const availability = await (PaymentRequest as Availability).securePaymentConfirmationAvailability?.();
    return availability === 'available' && (await platformAuthenticatorIsAvailable());
  } catch {
    return false;
  }
}

/** The browser's own dialog shows the amount and the payee, and signs them with the challenge. */
export async function confirmPayment(
  { challenge, rpId, timeout }: PublicKeyCredentialRequestOptionsJSON,
  { credentialIds, amount, currency, payeeName, instrumentName }: PaymentOffer,
): Promise<object> {
  const data = {
    rpId,
    timeout,
    payeeName,
    challenge: base64URLStringToBuffer(challenge),
    credentialIds: credentialIds.map(base64URLStringToBuffer),
    instrument: {
      displayName: instrumentName,
      icon: `${location.origin}/assets/mark.svg`,
      iconMustBeShown: false,
    },
  };
  const total = { label: 'Total', amount: { value: amount, currency } };
  const answer = await new PaymentRequest([{ supportedMethods: 'secure-payment-confirmation', data }], {
    total,
  }).show();
  // The dialog only signs. The page says whether the payment was made.
  await answer.complete('unknown');

  const { id, type, response } = answer.details as PublicKeyCredential & {
    response: AuthenticatorAssertionResponse;
  };
  return {
    id,
    rawId: id,
    type,
    response: {
      clientDataJSON: bufferToBase64URLString(response.clientDataJSON),
      authenticatorData: bufferToBase64URLString(response.authenticatorData),
      signature: bufferToBase64URLString(response.signature),
    },
  };
}
