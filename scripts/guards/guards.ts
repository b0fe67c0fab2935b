import { TESTED_GUARDS } from './tested.ts';

/** `[file, text, replacement]`. The text must be in the file exactly once, however it is laid out. */
export type Edit = [file: string, text: string, replacement: string];

export interface Removal {
  name: string;
  /** More than one where the guard is there twice, or where removing it takes a stand-in. */
  edits: Edit[];
}

/** Every test in that file whose name has these words. */
export type Test = [file: string, words: string];

/** With what must fail without it: a scenario of the cross-user kit, or a test where the kit can't reach it. */
export type Guard = Removal & ({ scenario: string } | { test: Test });

const VISIT = 'src/consent/open.ts';
const RETURN = 'src/consent/callback.ts';
const ASSERTION = 'src/passkeys/assertion.ts';
const PAGES = 'src/pages/routes.ts';
const SIGN_IN = 'src/pages/sign-in.ts';
const RESUME_TOKEN = 'src/mcp/delivery/resume-token.ts';
const RECOVER = 'src/operations/recover.ts';
const ACCOUNT_CHECKS = 'src/payments/account-checks.ts';
const SIGNING = 'src/authorizations/signing.ts';
const RUN = 'src/requests/run.ts';

const REMOVAL_STOPS_NOTHING: Edit = [
  'src/operations/payers.ts',
  'record.sourceAccountId === accountId',
  'false',
];

const guard = (name: string, scenario: string, ...edits: Edit[]): Guard => ({ name, scenario, edits });

export const GUARDS: Guard[] = [
  guard('The page compares principals', 'other-account/transfer/input-required', [
    VISIT,
    '!(await isInitiator(core.db, visitor, record))',
    'false',
  ]),
  guard(
    'The subject comes from the sign-in alone',
    'changed-subject/transfer',
    [
      'src/pages/confirm.ts',
      'visit(core, sessionOf(request).principal, request.params.id)',
      `visit(core, request.query.sub
      ? { ...sessionOf(request).principal, id: principalOf(sessionOf(request).principal.issuer, request.query.sub).id }
      : sessionOf(request).principal, request.params.id)`,
    ],
    [
      'src/pages/confirm.ts',
      'interface Route {',
      `import { principalOf } from '../identity/principal.ts'; interface Route {`,
    ],
  ),
  guard('A principal is a subject, not an email', 'same-email/transfer', [
    'src/identity/sign-in.ts',
    'principalOf(claims.iss, subject)',
    `principalOf(claims.iss, (await readProfile(config, claims, tokens.access_token, rules)).email.split('@')[0])`,
  ]),
  guard(
    'A state is used once',
    'reused-callback/card-link',
    [RETURN, 'current.stage !== attempt.stage ||', ''],
    [RETURN, 'if (taken.error) return undefined;', ''],
  ),
  guard(
    'A record expires',
    'expired-record/transfer',
    ['src/authorizations/lifecycle.ts', 'canExpire(state) && state.expiresAt <= now', 'false'],
    [
      'src/authorizations/expire.ts',
      'lte(authorizations.expiresAt, core.clock())',
      'lte(authorizations.expiresAt, new Date(0))',
    ],
  ),
  guard(
    'A sign-in ends in the browser that began it',
    'planted-sign-in',
    [
      SIGN_IN,
      'cookies.write(reply, pendingCookie(pending.state), encrypted, PENDING_SECONDS)',
      'globalThis[pending.state] = encrypted',
    ],
    [SIGN_IN, 'cookies.read(request, pendingCookie(state))', 'globalThis[state]'],
  ),
  guard(
    'The passkey is the signer’s',
    'other-passkey/transfer',
    [ASSERTION, 'activePasskeys(tx, principalId)', 'tx.select().from(passkeys)'],
    [ASSERTION, 'declare const verified', `import { passkeys } from './tables.ts'; declare const verified`],
  ),
  guard('A challenge is answered once', 'replayed-assertion/transfer', [
    ASSERTION,
    'if (!spent)',
    'if (false)',
  ]),
  guard('The assertion is over these terms', 'other-terms/transfer', [
    ASSERTION,
    `expectedChallenge: challenge.toString('base64url')`,
    'expectedChallenge: () => true',
  ]),
  guard('The assertion is for this origin', 'other-origin/transfer', [
    ASSERTION,
    'expectedOrigin: origin',
    'expectedOrigin: clientData.origin',
  ]),
  guard('The user was verified', 'unverified-user/transfer', [
    ASSERTION,
    'requireUserVerification: true',
    'requireUserVerification: false',
  ]),
  guard('A further passkey needs an existing one', 'cookie-adds-passkey', [
    'src/passkeys/enrol.ts',
    '(await activePasskeys(context.db, session.principal.id)).length > 0',
    'false',
  ]),
  guard('A post comes from this origin', 'cross-site-post/transfer', [
    PAGES,
    'request.headers.origin !== core.origin',
    'false',
  ]),
  guard('A post has the page’s token', 'cross-site-post/card-link', [
    PAGES,
    'app.csrfProtection(request, reply, next)',
    'next()',
  ]),
  guard('The return has the attempt’s cookie', 'other-browser/transfer', [
    RETURN,
    'isSamePerson && hasCookie',
    'isSamePerson',
  ]),
  guard('The return has the initiator’s sign-in', 'switched-at-provider/transfer', [
    RETURN,
    'isSamePerson && hasCookie',
    'hasCookie',
  ]),
  guard('The return has either', 'forwarded-link/card-link', [RETURN, 'isSamePerson && hasCookie', 'true']),
  guard('requestState is bound to the user', 'other-user-state/transfer', [
    RESUME_TOKEN,
    '[principal.id, clientId, ...use]',
    '[clientId, ...use]',
  ]),
  guard('requestState is bound to the client', 'other-client-state/transfer', [
    RESUME_TOKEN,
    '[principal.id, clientId, ...use]',
    '[principal.id, ...use]',
  ]),
  guard('An agent reads only its user’s records', 'read-record/transfer', [
    'src/authorizations/read.ts',
    'record?.principalId !== principal.id',
    '!record',
  ]),
  guard('A card pays only for its holder', 'pay-with-card', [
    'src/cards/cards.ts',
    'and(eq(cards.id, id), eq(cards.principalId, principalId))',
    'eq(cards.id, id)',
  ]),
  guard('A receipt is the initiator’s', 'other-receipt/transfer', [
    'src/receipts/issue.ts',
    'await isInitiator(core.db, principal, stored)',
    'true',
  ]),
  guard('A token is for this audience', 'other-audience', [
    'src/identity/token-claims.ts',
    'rules.audiences.includes(one)',
    'true',
  ]),
  guard('A company payment is its initiator’s, not every payer’s', 'other-payer', [
    VISIT,
    '!(await isInitiator(core.db, visitor, record))',
    '!record.sourceAccountId && !(await isInitiator(core.db, visitor, record))',
  ]),
  guard(
    'A company payment ends when its payer is removed',
    'removed-payer/added-again',
    REMOVAL_STOPS_NOTHING,
  ),
  guard('A company payment leaves only for a payer', 'removed-payer/scheduled', REMOVAL_STOPS_NOTHING, [
    ACCOUNT_CHECKS,
    'if (!isSignedByPayer)',
    'if (false)',
  ]),
  guard('A company payment is asked for only by a payer', 'recovered-payer', [
    'src/requests/source.ts',
    'await accountsOf(core.db, core.policy, caller.principal.id)',
    '[...core.policy.accounts.values()]',
  ]),
  guard('A company payment needs a new membership after a recovery', 'recovered-payer', [
    RECOVER,
    'await endMemberships(core, tx, principalId, undefined, actor);',
    '',
  ]),
  guard('A company payment ends with its payer’s recovery', 'recovered-payer', [
    RECOVER,
    `await clearAccount(core, tx, principalId, 'account_recovered', actor);`,
    '',
  ]),
  guard('A company payment waits for its day', 'changed-day', [
    'src/requests/source.ts',
    'day ? startOfDay(day, from.time_zone) : now',
    'now',
  ]),
  guard('A company payment’s day is part of its call', 'changed-day', [
    'src/requests/transfer.ts',
    'from_account: account?.source.id,',
    'from_account: account?.source.id, execute_on: null,',
  ]),
  guard('A company payment leaves only from the signed account', 'changed-account', [
    ACCOUNT_CHECKS,
    '!isSameSource(account.source, from)',
    'false',
  ]),
  guard('A run is its initiator’s, not every payer’s', 'other-run', [
    VISIT,
    '!(await isInitiator(core.db, visitor, record))',
    '!record.isRun && !(await isInitiator(core.db, visitor, record))',
  ]),
  guard('A run’s line is its initiator’s', 'other-run', [
    VISIT,
    '!(await isInitiator(core.db, visitor, record))',
    '!record.runId && !(await isInitiator(core.db, visitor, record))',
  ]),
  guard('A run’s lines are listed only for its initiator', 'other-run', [
    'src/mcp/tools/authorizations.ts',
    '(await getOwn(core, caller.principal, run_id)).id',
    'run_id',
  ]),
  guard('A run’s call is all of its lines', 'added-line', [
    RUN,
    'lines.map(fingerprintOfLine)',
    'lines.slice(0, 1).map(fingerprintOfLine)',
  ]),
  guard('A run’s call is its lines’ terms, not only their invoices', 'changed-line', [
    RUN,
    'lines.map(fingerprintOfLine)',
    'lines.map((line) => line.transfer.external_id)',
  ]),
  guard('A run’s line is judged against other runs’ lines', 'swapped-line/agent', [
    'src/requests/draft.ts',
    '...facts.candidatesOf(item)',
    '...facts.candidatesOf(item).filter((one) => !one.runId)',
  ]),
  guard('A run’s approver rejects only its own lines', 'swapped-line/approver', [
    SIGNING,
    'lines.length + without.length !== open.length',
    'false',
  ]),
  guard('A run’s line is never signed alone', 'other-lines', [
    'src/authorizations/lifecycle.ts',
    'awaitsSignature(state) && !state.runId',
    'awaitsSignature(state)',
  ]),
  guard('A run’s signature is over the lines that stay', 'other-lines', [
    SIGNING,
    '{ ...record.terms, ...covering }',
    'record.terms',
  ]),
  guard('A run’s assertion is over this run', 'replayed-run', [
    ASSERTION,
    `expectedChallenge: challenge.toString('base64url')`,
    'expectedChallenge: () => true',
  ]),
  ...TESTED_GUARDS,
];
