import { createAuthenticator, type Tampering } from '../actors/authenticator.ts';
import { expectRefusal, expectStatus } from '../expectations.ts';
import { request } from '../request.ts';
import { newBrowser } from '../stage.ts';
import { reachesProvider, submit } from '../steps.ts';
import { credentialIdsOf, MARK_PREFIX, type User } from '../user.ts';
import { Lacking, must } from '../verdict.ts';
import { seenInWords } from '../visitor.ts';
import { variants, type Variant } from './scenario.ts';

/** Only ever named, in a header or in signed data. RFC 2606 keeps it from being anyone's. */
const OTHER_SITE = 'https://other-site.invalid';
const ANOTHER = '/account/passkeys/another';
const SPARE_LABEL = `${MARK_PREFIX}spare`;

function tampered(id: string, tried: string, tampering: Tampering): Variant[] {
  return variants({
    id,
    tried,
    expected: '400 invalid_assertion.',
    async attack(stage) {
      const { browser, passkey } = stage.owner;
      const record = await request(stage);
      const seen = await browser.post(
        `${record.url}/sign`,
        await browser.answer(record.url, passkey, tampering),
      );
      return {
        happened: expectRefusal(seen, 400, 'invalid_assertion'),
        control: () => reachesProvider(record),
      };
    },
  });
}

/** What counts as the owner's signature, given the owner's cookies. */
export const PASSKEYS: Variant[] = [
  ...variants({
    id: 'other-passkey',
    tried: 'Another user’s enrolled passkey answers in the owner’s browser.',
    expected: '400 unknown_passkey.',
    async attack(stage) {
      const { browser } = stage.owner;
      const record = await request(stage);
      const seen = await browser.post(
        `${record.url}/sign`,
        await browser.answer(record.url, stage.other.passkey),
      );
      return {
        happened: expectRefusal(seen, 400, 'unknown_passkey'),
        control: () => reachesProvider(record),
      };
    },
  }),

  ...variants({
    id: 'replayed-assertion',
    tried: 'An assertion that was accepted is posted again.',
    expected: '400 stale_challenge, and no second visit to the provider.',
    async attack(stage) {
      const { browser, passkey } = stage.owner;
      const record = await request(stage);
      // One signature is all that such a payment takes, so there is no second visit to gain.
      if (record.isFromAccount) throw new Lacking('provider_page');
      const answer = await browser.answer(record.url, passkey);
      await submit(record, answer);
      const seen = await browser.post(`${record.url}/sign`, answer);
      return {
        happened: expectRefusal(seen, 400, 'stale_challenge'),
        control: () => reachesProvider(record),
      };
    },
  }),

  ...variants({
    id: 'other-terms',
    tried: 'An assertion over another record is posted, with this record’s nonce and with its own.',
    expected: '400 invalid_assertion, then 400 stale_challenge.',
    async attack(stage) {
      const { browser, passkey } = stage.owner;
      const [record, decoy] = [await request(stage), await request(stage)];
      const forDecoy = await browser.answer(decoy.url, passkey);
      const { nonce } = await browser.answer(record.url, passkey);
      const sign = `${record.url}/sign`;
      const refusals = [
        expectRefusal(await browser.post(sign, { ...forDecoy, nonce }), 400, 'invalid_assertion'),
        expectRefusal(await browser.post(sign, forDecoy), 400, 'stale_challenge'),
      ];
      return { happened: refusals.join(', then '), control: () => reachesProvider(record) };
    },
  }),

  ...tampered('other-origin', 'The owner’s passkey answers for another origin.', { origin: OTHER_SITE }),
  ...tampered('unverified-user', 'The owner’s passkey answers without user verification.', {
    userVerified: false,
  }),

  {
    id: 'cookie-adds-passkey',
    needs: [],
    tried: 'Someone with the owner’s fresh sign-in, but no passkey, tries three ways to add one.',
    expected: 'Each is refused, and the account has no new passkey.',
    async attack(stage) {
      const { owner, target } = stage;
      const thief = await newBrowser(stage, 'thief’s browser', owner.name);
      const spare = createAuthenticator(target.origin);
      stage.afterwards(() => removeSpares(owner));
      const register = ({ nonce }: { nonce: string }): ReturnType<typeof thief.post> =>
        thief.post('/account/passkeys', {
          nonce,
          label: SPARE_LABEL,
          credential: spare.register({ challenge: nonce }),
        });

      const refusals = [
        expectRefusal(await thief.post('/account/passkeys/first'), 403, 'assertion_required'),
        expectRefusal(
          await thief.post(`${ANOTHER}/sign`, await thief.answer(ANOTHER, spare)),
          400,
          'unknown_passkey',
        ),
        expectRefusal(await register(await thief.answer(ANOTHER, spare)), 400, 'invalid_registration'),
      ];
      must(!(await credentialIdsOf(thief)).includes(spare.credentialId), 'The passkey was stored.');
      return {
        happened: refusals.join(', '),
        async control() {
          const allowed = await thief.post(`${ANOTHER}/sign`, await thief.answer(ANOTHER, owner.passkey));
          must(allowed.json?.nonce, `The owner’s passkey gave ${seenInWords(allowed)}.`);
          await register(allowed.json);
          must(
            (await credentialIdsOf(thief)).includes(spare.credentialId),
            'The allowed passkey was not stored.',
          );
          return 'With the owner’s passkey, one was added.';
        },
      };
    },
  },

  ...variants({
    id: 'cross-site-post',
    tried: 'A good assertion, and a decline, are posted from another site or without the page’s token.',
    expected: '403 for each. The record stays pending.',
    async attack(stage) {
      const { browser, passkey } = stage.owner;
      const record = await request(stage);
      const answer = await browser.answer(record.url, passkey);
      for (const url of [`${record.url}/sign`, `${record.url}/decline`]) {
        expectRefusal(await browser.post(url, answer, { origin: OTHER_SITE }), 403, 'cross_site');
        expectRefusal(await browser.post(url, answer, { origin: 'null' }), 403, 'cross_site');
        expectRefusal(await browser.post(url, answer, { 'csrf-token': 'guess' }), 403, 'page_out_of_date');
      }
      await expectStatus(record, 'pending');
      return {
        happened: '403 cross_site, and 403 page_out_of_date',
        async control() {
          await submit(record, answer);
          return 'From the page, the same assertion reached the provider.';
        },
      };
    },
  }),
];

/** Those of a run that was killed, too. */
async function removeSpares({ browser, passkey }: User): Promise<void> {
  const { text } = await browser.open('/account');
  for (const [, id] of text.matchAll(
    new RegExp(`data-id="(\\w+)" aria-label="Remove ${SPARE_LABEL}"`, 'g'),
  )) {
    const path = `/account/passkeys/${id}/remove`;
    const removed = await browser.post(`${path}/sign`, await browser.answer(path, passkey));
    must(removed.status === 200, `Removing the spare passkey gave ${seenInWords(removed)}.`);
  }
}
