import cardValidator from 'card-validator';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { errors, type Interaction, type InteractionResults, type Provider } from 'oidc-provider';
import { z } from 'zod';
import type { Clock } from '../../values/clock.ts';
import { displayMoney, parseMoney } from '../../values/money.ts';
import { sendProblem } from '../site.ts';
import { PAY_SCOPE } from './authorization-server.ts';
import type { Ledger } from './ledger.ts';
import { type Card, type Detail, soleDetail } from './terms.ts';

const TEST_CARD = '4242 4242 4242 4242';
const CARD_YEARS = 3;

const consentForm = z.object({
  decision: z.enum(['approve', 'deny']),
  account: z.string().trim().default(''),
  card_number: z.string().default(''),
});
const accountName = /^\P{C}{1,100}$/u;

interface Parts {
  provider: Provider;
  apiUrl: string;
  ledger: Ledger;
  clock: Clock;
}

/** Signing in and approving are one page. Nothing irreversible happens here: it only leads to a code. */
export function addConsentPage(app: FastifyInstance, { provider, apiUrl, ledger, clock }: Parts): void {
  async function findVisit(request: FastifyRequest, reply: FastifyReply): Promise<Interaction | undefined> {
    return provider.interactionDetails(request.raw, reply.raw).catch((error: unknown) => {
      if (error instanceof errors.SessionNotFound) return undefined;
      throw error;
    });
  }

  async function grant(visit: Interaction, accountId: string, detail: Detail): Promise<InteractionResults> {
    const wider = ledger.takeFault('next_grant') === 'wider';
    const granted = new provider.Grant({ accountId, clientId: String(visit.params.client_id) });
    granted.addResourceScope(apiUrl, PAY_SCOPE);
    granted.addRar(wider ? { ...detail, actions: [...detail.actions, 'read_statements'] } : detail);
    return { login: { accountId, remember: false }, consent: { grantId: await granted.save() } };
  }

  app.get('/consent/:uid', async (request, reply) => {
    const visit = await findVisit(request, reply);
    return visit ? show(reply, requestedIn(visit)) : sendEnded(reply);
  });

  app.post('/consent/:uid', async (request, reply) => {
    const visit = await findVisit(request, reply);
    if (!visit) return sendEnded(reply);
    const form = consentForm.safeParse(request.body).data;
    if (!form) return sendProblem(reply, 400, 'invalid_request', 'Choose Approve or Deny.');
    const finish = async (result: InteractionResults): Promise<FastifyReply> =>
      reply.redirect(await provider.interactionResult(request.raw, reply.raw, result), 303);

    if (form.decision === 'deny') return finish({ error: 'access_denied' });

    const detail = requestedIn(visit);
    const { account } = form;
    if (!accountName.test(account)) return show(reply.code(400), detail, { invalid: 'account' });
    if (detail.type === 'payment_initiation') return finish(await grant(visit, account, detail));

    const card = readCard(form.card_number, clock());
    if (!card) return show(reply.code(400), detail, { invalid: 'card_number', account });
    return finish(await grant(visit, account, { ...detail, card }));
  });
}

function requestedIn(visit: Interaction): Detail {
  return soleDetail(JSON.parse(String(visit.params.authorization_details)));
}

/** The number goes no further than this: it is neither stored nor shown again. */
function readCard(typed: string, now: Date): Card | undefined {
  const digits = typed.replaceAll(/[\s-]/g, '');
  const { isValid, card } = cardValidator.number(digits);
  if (!isValid || !card) return undefined;
  const expiryYear = now.getUTCFullYear() + CARD_YEARS;
  return { brand: card.type, last4: digits.slice(-4), expiryMonth: 12, expiryYear };
}

function show(
  reply: FastifyReply,
  detail: Detail,
  form: { invalid?: 'account' | 'card_number'; account?: string } = {},
): FastifyReply {
  if (detail.type === 'card_on_file') return reply.view('bank/consent', { ...form, testCard: TEST_CARD });
  const { amount, currency } = detail.instructedAmount;
  const payment = { ...detail, amount: displayMoney(parseMoney(amount, currency)) };
  return reply.view('bank/consent', { ...form, payment });
}

function sendEnded(reply: FastifyReply): FastifyReply {
  const description = 'This visit to the bank is over, or began in another browser.';
  return sendProblem(reply, 400, 'visit_ended', description);
}
