// The guards that the cross-user kit can't reach, each with the test that must fail without it.
import type { Edit, Guard, Test } from './guards.ts';

const ACCOUNT_CHECKS = 'src/payments/account-checks.ts';
const ACT = 'src/operations/act.ts';
const BANK_ROUTES = 'src/console/bank/routes.ts';
const CANDIDATES = 'src/requests/candidates.ts';
const DRAFT = 'src/requests/draft.ts';
const DUPLICATES = 'src/requests/duplicates.ts';
const FILES = 'src/books/files.ts';
const LIST_APPROVED = 'src/operations/payees/list-approved.ts';
const MATCH = 'src/books/match.ts';
const ORDER = 'src/receipts/order.ts';
const PAYERS = 'src/operations/payers.ts';
const PROPOSALS = 'src/operations/proposals.ts';
const SPLIT = 'src/books/split.ts';
const VERDICT = 'src/payments/verdict.ts';

const testIn =
  (file: string) =>
  (words: string): Test => [`test/${file}.test.ts`, words];
const bankGuards = testIn('console/bank-guards');
const budgets = testIn('accounts/budgets');
const changing = testIn('payees/changing');
const company = testIn('requests/company');
const database = testIn('authorizations/database-guards');
const dueDates = testIn('accounts/due-dates');
const exceptions = testIn('books/exceptions');
const files = testIn('books/files');
const order = testIn('relay/order');
const paying = testIn('accounts/paying');
const requesting = testIn('runs/requesting');
const signing = testIn('runs/signing');
const statements = testIn('books/statements');
const verdict = testIn('payments/verdict');

const guard = (name: string, test: Test, ...edits: Edit[]): Guard => ({ name, test, edits });

/** These two keep the text, so that nothing but the condition's value can change. */
const never = (file: string, condition: string): Edit => [file, condition, `(false && (${condition}))`];
const always = (file: string, condition: string): Edit => [file, condition, `(true || (${condition}))`];
const byOneOperator = (type: string): Edit => [
  ACT,
  'isJoint(action)',
  `isJoint(action) && action.type !== '${type}'`,
];
const forAnyOperator = (file: string, endOfRoute: string): Edit => [
  file,
  `${endOfRoute}, async (request, reply) => { await requireStanding`,
  `${endOfRoute}, async (request, reply) => { if (false) await requireStanding`,
];
const neverFires = (migration: string, trigger: string): Edit => [
  `drizzle/${migration}.sql`,
  `${trigger} BEFORE UPDATE`,
  `${trigger} BEFORE UPDATE OF id`,
];

const INVOICES = [
  guard('An invoice is claimed for the whole company', company('names the earlier record to its owner'), [
    CANDIDATES,
    'sharedChecks ||',
    '',
  ]),
  guard(
    'An invoice is paid once from company accounts, whatever the policy',
    paying('otherwise kept apart'),
    never(CANDIDATES, `'from_account' in terms`),
  ),
  guard(
    'An invoice of a stranger stays unknown',
    company('with shared_checks off'),
    always(CANDIDATES, `'from_account' in terms`),
  ),
  guard(
    'An invoice’s earlier request is named only to its owner',
    company('names the earlier record to its owner'),
    always('src/requests/duplicate-messages.ts', 'record.principalId === callerId'),
  ),
  guard('An invoice has one claim in the database', company('refuses a second claim'), [
    'drizzle/0003_invoice_claims.sql',
    'UNIQUE INDEX "invoice_claims_once"',
    'INDEX "invoice_claims_once"',
  ]),
  guard(
    'An invoice is not paid again to another account',
    company('the same invoice to another account'),
    never(DUPLICATES, 'nameKey(a.payee.name) === nameKey(b.payee.name)'),
  ),
  guard(
    'An invoice is not paid again under a similar number',
    company('gets possible_duplicate'),
    never(DUPLICATES, 'mayBeOneInvoice(a, b)'),
  ),
  guard('An invoice stays paid when its payee’s account changes', changing('an invoice stays paid'), [
    'src/payees/directory.ts',
    '[account, ...accounts]',
    '[account]',
  ]),
  guard(
    'An invoice is freed only by a whole return',
    testIn('requests/duplicates')('returned in part'),
    always('src/authorizations/money-back.ts', 'returnedMinor >= amountMinor'),
  ),
  guard('An invoice is in a run once', requesting('against an earlier line'), [
    DRAFT,
    'unsaved.candidatesFor(fromAccount)',
    '[]',
  ]),
  guard('An amount is paid once from one account', paying('colleagues add up'), [
    DUPLICATES,
    '|| isSameAccount',
    '',
  ]),
];

const LIMITS = [
  guard(
    'A budget of the account holds',
    budgets('counts on its day, and in every 30 days'),
    never('src/requests/transfer.ts', 'checkAccountBudget(account, money, day, budgets.ofAccount(spender))'),
  ),
  guard('A budget of the person counts company payments', budgets('budgets hold too'), [
    'src/requests/usage.ts',
    'spender ? withCompanyPayments',
    'false ? withCompanyPayments',
  ]),
  guard(
    'A budget counts a run’s earlier lines',
    requesting('lines add up towards the account’s budget'),
    never(DRAFT, 'budgets.add(claim)'),
  ),
  guard('The threshold adds up across colleagues', paying('colleagues add up'), [
    'src/requests/usage.ts',
    'input.from_account or',
    '',
  ]),
  guard('The threshold adds up across a run’s lines', requesting('towards the approval threshold'), [
    DRAFT,
    'unsaved.toAccounts(fromAccount?.accounts ?? [])',
    '[]',
  ]),
  guard('The threshold adds up across currencies', testIn('policy/limits')('needs approval'), [
    'src/policy/limits.ts',
    '...usage.payeeLast24Hours',
    '...usage.payeeLast24Hours.filter((one) => one.currency === money.currency)',
  ]),
];

const PAYERS_AND_PAYEES = [
  guard(
    'A payer signs with their own passkey, not a linked identity’s',
    paying('only linked to a payer'),
    always('src/consent/signer.ts', 'await isPayer(tx, visitor.id, sourceAccountId)'),
  ),
  guard(
    'A payer is added by two operators',
    paying('are added by two operators'),
    byOneOperator('add_payer'),
  ),
  guard(
    'A payer has a passkey first',
    paying('are added by two operators'),
    never(PAYERS, '(await activePasskeys(db, principalId)).length === 0'),
  ),
  guard('A payer does not add themselves', paying('are added by two operators'), [
    PAYERS,
    'concerns: [principalId]',
    'concerns: []',
  ]),
  guard('A payer is not brought back by a spare proposal', paying('a spare proposal'), [
    PROPOSALS,
    'and(isOpen(now), isOnTarget)',
    'sql`false`',
  ]),
  guard(
    'An unlisted payee needs an approval',
    paying('an unlisted payee needs an approval'),
    never('src/policy/directory.ts', `account?.unlistedPayees === 'approve'`),
  ),
  guard(
    'An unlisted payee is refused where the account says so',
    paying('unlisted_payees: refuse'),
    always('src/policy/directory.ts', `account?.unlistedPayees !== 'refuse'`),
  ),
  guard(
    'A payee is changed by two operators',
    changing('one operator alone lists nobody'),
    byOneOperator('change_payees'),
  ),
  guard('A payee’s change is not seconded by its proposer', changing('one operator alone lists nobody'), [
    PROPOSALS,
    '...joint.concerns, proposal.proposedBy',
    '...joint.concerns',
  ]),
  guard(
    'A payee’s change is what its summary says',
    changing('fits only the draft and the summary'),
    never('src/operations/payees/plans.ts', 'action.summary !== summaryOf(changes)'),
  ),
  guard('A payee’s change is to the version that was shown', changing('a proposal is refused whole'), [
    'src/operations/payees/write.ts',
    'if (outdated)',
    'if (false)',
  ]),
  guard(
    'A payee’s change is drafted only by an approver',
    testIn('payees/pages')('only approvers draft'),
    forAnyOperator('src/console/payees/routes.ts', 'drafts`'),
  ),
  guard(
    'A payee’s old account gets no resend',
    changing('never sent again to the old account'),
    never(
      'src/operations/payees/open-payments.ts',
      'hasMovedAway(listing, record.terms.payee, record.createdAt)',
    ),
  ),
  guard(
    'A payee’s id is not resolved to an account that just changed',
    testIn('payees/racing')('looked up just before'),
    never('src/requests/transfer.ts', '!listingOf(payee).entry'),
  ),
  guard(
    'A payee with a known name is not listed by an approval',
    changing('only payees that are wholly new'),
    [LIST_APPROVED, '|| namesake', ''],
  ),
  guard(
    'A payee that was removed is not listed by an approval',
    changing('of a removed payee'),
    never(LIST_APPROVED, 'removed.has(key)'),
  ),
  guard(
    'A payee with a rejected line is not listed by an approval',
    changing('only payees that are wholly new'),
    never(LIST_APPROVED, 'doubted.has(payeeAccount)'),
  ),
  guard(
    'A payee that was edited at Revolut is not paid',
    testIn('revolut/counterparties')('after an edit of the'),
    [
      'src/providers/revolut/counterparties.ts',
      'signedAccountIn(counterparty, signed)',
      'counterparty.accounts[0]',
    ],
  ),
];

const RELEASE = [
  guard(
    'The release stops a frozen payment',
    dueDates('stops it as frozen'),
    never(VERDICT, 'facts.isFrozen'),
  ),
  guard(
    'The release stops what a removed passkey signed',
    testIn('pages/removal')('the release asks for itself'),
    never(VERDICT, 'facts.hasLostASignature'),
  ),
  guard(
    'A card link stops if its passkey was removed',
    testIn('model/schedules')('a card is not linked'),
    never('src/consent/link-card.ts', 'await hasLostASignature(tx, current.id)'),
  ),
  guard(
    'The release counts an unsent payment that the bank booked',
    files('the cancelled payment that it replaces'),
    ['src/requests/duplicates.ts', 'isBookedLate || going', 'going'],
  ),
  guard(
    'The release stops a payment whose invoice is paid',
    testIn('payments/money-back')('stops a request that is still open'),
    never(VERDICT, 'doubledBy(record, facts.related, going).length > 0'),
  ),
  guard(
    'The release lets one of two payments of an invoice go',
    verdict('of two payments of one invoice'),
    never(VERDICT, 'going.add(facts.record.id)'),
  ),
  guard(
    'The release stops a payment to a former account',
    changing('a release waits for a change'),
    never(VERDICT, 'hasMovedAway(listing, payee, record.createdAt)'),
  ),
  guard(
    'The release stops a payment to a payee that is no longer listed',
    dueDates('stops it as payee_not_allowed'),
    never(ACCOUNT_CHECKS, 'needsApprovalAsUnlisted(listing, account)'),
  ),
  guard(
    'The release stops a payment to a payee that is now refused',
    verdict('the account refuses its approved payee'),
    always(ACCOUNT_CHECKS, 'isAllowedPayee(policy, payee, listing, account)'),
  ),
  guard(
    'The release holds a payment whose account has another provider',
    dueDates('after another provider'),
    [ACCOUNT_CHECKS, 'account?.provider !== provider', '!account'],
  ),
  guard('The release holds what a frozen operator approved', dueDates('what a frozen operator approved'), [
    ACCOUNT_CHECKS,
    'if (isApproverFrozen)',
    'if (false)',
  ]),
  guard(
    'The release holds what a voided file may still pay',
    files('may still pay a voided file'),
    never(ACCOUNT_CHECKS, 'facts.isInVoidedFile'),
  ),
  guard(
    'The release holds what a statement already shows',
    files('already shows keeps its invoice when its agent'),
    never(ACCOUNT_CHECKS, 'facts.isOnStatement'),
  ),
  guard(
    'A payment that the bank has paid keeps its invoice when it is stopped',
    files('already shows keeps its invoice when its agent'),
    always('src/authorizations/store.ts', 'unsent.length === 0'),
  ),
  guard(
    'The release holds an overdue payment',
    dueDates('after an outage of weeks'),
    never('src/authorizations/lifecycle.ts', '!byFile && expiresAt <= now'),
  ),
  guard(
    'The release checks the signatures over the terms',
    testIn('model/forged-lines')('is not sent'),
    always(ACCOUNT_CHECKS, 'isSigned(mandate)'),
  ),
  guard(
    'The release holds what passes a budget',
    dueDates('after a lower budget'),
    always(ACCOUNT_CHECKS, 'takeRoom(facts, account)'),
  ),
  guard(
    'The release counts each payment against the next',
    budgets('a budget lowered since'),
    never('src/payments/room.ts', 'budgets.add(claim)'),
  ),
];

const RUNS = [
  guard('A run is signed as the page showed it', signing('other totals than it shows'), [
    'src/authorizations/signing.ts',
    '!isAsShown ||',
    '',
  ]),
  guard('A run’s lines all wait for its approval', signing('every line waits for it'), [
    'src/authorizations/lifecycle.ts',
    '|| event.run?.second_approval',
    '',
  ]),
  guard('A run’s approval holds only with the reasons that were signed', signing('or with other reasons'), [
    ACT,
    "canonicalDigestIn('hex', { action, note })",
    "canonicalDigestIn('hex', { ...action, rejected: action.rejected?.map(({ id }) => id), note })",
  ]),
  guard(
    'A run is not approved by its payer',
    signing('is never the payer’s own'),
    never(ACT, 'self.includes(id)'),
  ),
  guard(
    'A run’s line never leaves it, in the database',
    database('its lines never leave it'),
    neverFires('0006_runs_and_payees', 'guard_run'),
  ),
];

const PAYMENT_FILES = [
  guard(
    'A file keeps its payments, in the database',
    database('never lets it go'),
    neverFires('0009_bank_files', 'guard_file'),
  ),
  guard(
    'A file keeps its bytes, in the database',
    database('changes only by being voided'),
    neverFires('0009_bank_files', 'guard'),
  ),
  guard('A file takes nothing that is due after its day', files('takes what is due up to its day'), [
    FILES,
    'lte(executeOn, until)',
    'isNotNull(executeOn)',
  ]),
  guard('A file is voided by two operators', files('takes two operators'), byOneOperator('void_file')),
  guard('A file that the bank has booked is not voided', files('is refused once the bank has booked'), [
    FILES,
    `throw new Refusal('file_booked'`,
    `void new Refusal('file_booked'`,
  ]),
  guard('A file that is void is withheld', files('withholds the file'), never(FILES, 'file.voidedAt')),
  guard(
    'A file with a stopped payment is withheld',
    files('not handed out after a freeze'),
    never(FILES, 'await holdsStoppedPayment(tx, id)'),
  ),
  guard(
    'A file is downloaded only by an approver',
    bankGuards('neither download nor upload'),
    forAnyOperator(BANK_ROUTES, 'exposeHeadRoute: false }'),
  ),
  guard(
    'A file is downloaded only on purpose',
    bankGuards('download nothing'),
    never(BANK_ROUTES, 'isUnasked(request.headers)'),
  ),
  guard('A file is not downloaded unaware that another has it', bankGuards('unaware that another has it'), [
    'src/console/bank/download.ts',
    '.slice(seen)',
    '.slice(0, 0)',
  ]),
  guard(
    'An import is uploaded only by an approver',
    bankGuards('neither download nor upload'),
    forAnyOperator(BANK_ROUTES, `uploads'`),
  ),
  guard('An import counts only once it is signed', testIn('books/import')('only once it is signed'), [
    'src/books/import.ts',
    '!upload?.signedAt',
    '!upload',
  ]),
  guard(
    'An import skips another account’s statement',
    statements('skipped beside one’s own'),
    always('src/books/import.ts', 'isAccount(statement.account, account.source)'),
  ),
];

const MATCHING = [
  guard('A debit matches only the signed amount', statements('of another amount'), [
    MATCH,
    'isAmount &&',
    '',
  ]),
  guard(
    'A debit matches only the signed payee',
    statements('to another account'),
    always(MATCH, 'isPayee(counterparty, terms.payee)'),
  ),
  guard('A debit that differs completes nothing', statements('of another amount'), [
    'src/books/apply-evidence.ts',
    `match === 'paid'`,
    'match',
  ]),
  guard(
    'A debit matches only its own account’s payments',
    statements('another account of the company'),
    always('src/books/entries.ts', 'one.sourceAccountId === accountId'),
  ),
  guard(
    'A debit for a batch matches only its payees',
    statements('the right sum to a wrong account'),
    always(SPLIT, 'isPayee(one)'),
  ),
  guard('A debit for a batch is not guessed', statements('if it may be a payment of another'), [
    SPLIT,
    'hasRival ?',
    'false ?',
  ]),
  guard('A debit is set aside only if it meets all of a rule', exceptions('needs all its conditions'), [
    'src/books/rules.ts',
    `counterparty_account, ' ', ''))`,
    `counterparty_account, ' ', '')) or true`,
  ]),
  guard(
    'A debit is set aside only by two operators’ rule',
    exceptions('takes two operators to add'),
    byOneOperator('add_rule'),
  ),
  guard('A debit is not matched by its own payer', exceptions('their own payment'), [
    'src/operations/on-exceptions.ts',
    '...about(suggestion.payment),',
    'concerns: [],',
  ]),
  guard('A debit is not explained by its own payer', exceptions('their own payment'), [
    'src/operations/on-exceptions.ts',
    '...payments.map(({ principalId }) => principalId),',
    '',
  ]),
  guard('A credit is a return only if the bank says so', exceptions('unmarked shows until'), [
    MATCH,
    'isReturn && back',
    'back',
  ]),
  guard(
    'A report of a duplicate frees no invoice',
    testIn('books/reports')('a duplicate’s does not'),
    never(
      'src/books/statuses.ts',
      'reasons.some((one) => DUPLICATE.test(one)) || DUPLICATE_IN_WORDS.test(text)',
    ),
  ),
  guard('A report on another message says nothing', testIn('books/reports')('a report on another message'), [
    'src/books/reports.ts',
    'report.originalMessageId ?',
    'false ?',
  ]),
];

const RELAY_AND_WEBHOOKS = [
  guard(
    'An order is signed with the relay’s secrets',
    testIn('relay/adapter')('a backend with either secret'),
    ['src/providers/relay/backend.ts', 'signedHeaders(secrets,', 'signedHeaders([],'],
  ),
  guard('An order’s terms are those that were signed', order('than was signed are refused'), [
    ORDER,
    'checkAssertion(confirmation,',
    'void (confirmation,',
  ]),
  guard('An order’s payer is pinned', order('must be pinned as a payer'), [
    ORDER,
    'ensure(payer,',
    'ensure(true,',
  ]),
  guard(
    'An order has the approval that its terms demand',
    order('is refused'),
    never(ORDER, 'demandsApproval(terms, confirmation.run?.terms)'),
  ),
  guard(
    'An order’s approver is not its payer',
    order('by the payer, with'),
    always(ORDER, 'approver !== payer && ownerOf(approval, payers) !== payer'),
  ),
  guard('An order waits for its day', order('the day begins'), never(ORDER, 'payOn > today')),
  guard('An order’s line is in the signed run', order('fails the check'), [
    'src/receipts/runs.ts',
    '&& isIncluded(',
    '&& Boolean(',
  ]),
  guard(
    'An order’s answer is about its amount',
    testIn('relay/adapter')('ends nothing and causes no resend'),
    [
      'src/providers/relay/answers.ts',
      `parseAnswer(answerSchema, answer, 'answer')`,
      `{ ...parseAnswer(answerSchema, answer, 'answer'), amount: decimalAmount(order.money) }`,
    ],
  ),
  guard('A webhook of the relay is signed', testIn('relay/adapter')('that is forged'), [
    'src/values/signed-message.ts',
    'new Webhook(secret).verify(body, headers)',
    'JSON.parse(body)',
  ]),
  guard(
    'A webhook of Revolut is signed',
    testIn('revolut/webhook')('does not verify with'),
    always('src/providers/revolut/webhook.ts', 'timingSafeEqual(one, expected)'),
  ),
  guard('A webhook of Revolut is recent', testIn('revolut/webhook')('seconds from its time'), [
    'src/providers/revolut/webhook.ts',
    'isFresh &&',
    '',
  ]),
  guard('A webhook of Increase is signed', testIn('banks/contract')('a forged one not even that'), [
    'src/providers/increase/adapter.ts',
    'increase.events.unwrap(',
    'JSON.parse(',
  ]),
];

export const TESTED_GUARDS: Guard[] = [
  ...INVOICES,
  ...LIMITS,
  ...PAYERS_AND_PAYEES,
  ...RELEASE,
  ...RUNS,
  ...PAYMENT_FILES,
  ...MATCHING,
  ...RELAY_AND_WEBHOOKS,
];
