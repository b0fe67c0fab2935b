import { linkedCards, MAX_CARDS } from '../cards/cards.ts';
import type { Caller } from '../identity/principal.ts';
import { checkRateLimits } from '../policy/limits.ts';
import { providerForCardLink } from '../providers/choose.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { Refusal } from '../values/refusal.ts';
import { columnsOf } from './columns.ts';
import type { Requested } from './request.ts';
import { submit } from './submit.ts';
import { parseKey } from './keys.ts';
import type { Core } from '../authorizations/core.ts';
import { waitingAuthorizations } from '../authorizations/read.ts';

const MAX_LABEL_LENGTH = 60;

export interface CardLinkRequest {
  label?: string | undefined;
  provider?: string | undefined;
  idempotencyKey?: string | undefined;
}

/** The card itself is only ever typed on the provider's page. */
export async function requestCardLink(
  core: Core,
  caller: Caller,
  request: CardLinkRequest,
): Promise<Requested> {
  const label = request.label ? parseDisplayText('label', request.label, MAX_LABEL_LENGTH) : null;
  const { providerId, grant } = providerForCardLink(core.providers, request.provider);
  const wanted = { kind: 'card_link' as const, label, provider: providerId };

  return submit(core, {
    caller,
    key: parseKey(core, request.idempotencyKey),
    fingerprint: canonicalDigestIn('base64url', wanted),
    columns: columnsOf(undefined),
    async draftTerms({ tx, common, identities, usage }) {
      checkRateLimits(core.policy, usage);
      let cards = 0;
      for (const principalId of identities) {
        const beingLinked = (await waitingAuthorizations(tx, principalId)).filter(
          ({ terms }) => terms.kind === 'card_link',
        );
        cards += beingLinked.length + (await linkedCards(tx, principalId)).length;
      }
      if (cards >= MAX_CARDS) {
        throw new Refusal(
          'too_many_cards',
          `${MAX_CARDS} cards are already linked or being linked.`,
          'Use unlink_card first.',
        );
      }
      return { ...common, ...wanted, grant };
    },
  });
}
