import type { StripeElementsOptionsMode } from '@stripe/stripe-js';
import { loadStripe } from '@stripe/stripe-js/pure';
import type { Mount } from './common/card-form.ts';

interface Settings {
  publishableKey: string;
  elements: StripeElementsOptionsMode;
}

declare const trustedTypes:
  { createPolicy(name: string, rules: { createScriptURL(url: string): string | null }): unknown } | undefined;

// Stripe.js adds script elements. The page's CSP still decides which origins they may come from.
if (typeof trustedTypes !== 'undefined') {
  trustedTypes.createPolicy('default', {
    createScriptURL: (url) => (/^https:\/\/([\w-]+\.)?js\.stripe\.com\//.test(url) ? url : null),
  });
}

export const mount: Mount<Settings> = async (element, settings) => {
  const stripe = await loadStripe(settings.publishableKey);
  if (!stripe) throw new Error('Stripe.js did not load.');

  const theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'night' : 'stripe';
  const colorPrimary = getComputedStyle(element).getPropertyValue('--accent');
  const elements = stripe.elements({
    ...settings.elements,
    appearance: { theme, variables: { colorPrimary } },
  });
  // Wallets would need more origins in the CSP, and a domain registered with Stripe.
  const fields = elements.create('payment', {
    wallets: { applePay: 'never', googlePay: 'never', link: 'never' },
  });
  element.replaceChildren();
  await new Promise((resolve, reject) => {
    fields.on('ready', resolve);
    fields.on('loaderror', ({ error }) => reject(new Error(error.message ?? error.type)));
    fields.mount(element);
  });

  return async () => {
    const checked = await elements.submit();
    const made = checked.error
      ? { error: checked.error }
      : await stripe.createConfirmationToken({ elements });
    // Stripe words these for the cardholder, in the browser's language.
    if (made.error) throw new Error(made.error.message ?? 'The card could not be read.');
    return { confirmation_token: made.confirmationToken.id };
  };
};
