import { z } from 'zod';
import type { SourceAccount } from '../../policy/policy.ts';
import { BANK_PAGE } from '../bank/files/page.ts';
import { accountName } from '../identity/accounts.ts';
import type { Inbox } from '../inbox/inbox.ts';
import { addInboxPage } from '../inbox/page.ts';
import type { SampleHistory } from '../sample/history.ts';
import { createSite, type RunningSite, sendInvalid, sendProblem, serveFile } from '../site.ts';
import type { SandboxStore } from '../store.ts';
import type { AgentEndpoints } from './agent.ts';
import { openCalls } from './calls.ts';
import { errandForms } from './errands.ts';
import { newExchange } from './exchange.ts';
import { createFollower } from './follower.ts';
import { openJournal } from './journal.ts';
import { listCards, readLedger } from './lookups.ts';

const answerForm = z.object({ exchange: z.string(), answer: z.enum(['accept', 'decline', 'cancel']) });

export interface PlaygroundOptions extends AgentEndpoints {
  port: number;
  bankUrl: string;
  store: SandboxStore;
  inbox: Inbox;
  sample: SampleHistory;
  /** The company accounts that the form offers. */
  sources: SourceAccount[];
}

/** Plays the agent. The MCP client runs here, so the agent's token never reaches the browser. */
export async function startPlayground(options: PlaygroundOptions): Promise<RunningSite> {
  const site = await createSite({
    name: 'Countersign playground',
    port: options.port,
    wayOut: { href: '/', label: 'Go to the playground' },
  });
  const { app } = site;
  const journal = await openJournal(options.store);
  const calls = openCalls(options, journal);
  const follower = createFollower(options, journal, calls);
  app.addHook('onClose', async () => {
    await follower.close();
    await Promise.all(journal.exchanges.map((exchange) => calls.stop(exchange)));
  });

  const { origin } = new URL(options.mcpUrl);
  const consoleUrl = `${origin}/console`;
  app.get('/', (_request, reply) =>
    reply.view('playground/page', {
      account: journal.exchanges[0]?.account ?? 'alice',
      sources: options.sources,
      accountUrl: `${origin}/account`,
      bankPageUrl: options.bankUrl + BANK_PAGE,
      consoleUrl,
    }),
  );
  addInboxPage(app, options.inbox, origin);
  serveFile(app, 'dist/browser/playground.js');
  serveFile(app, 'templates/sandbox/playground/playground.css');

  // The parts of the page that its script keeps fresh. Each says so itself when its source is down.
  app.get('/parts/activity', (_request, reply) => {
    follower.refresh();
    const exchanges = journal.exchanges.map((exchange) => ({
      ...exchange,
      isAsking: calls.isAsking(exchange),
    }));
    return reply.view('playground/activity', { exchanges, consoleUrl });
  });
  app.get('/parts/sample', (_request, reply) => reply.view('playground/sample', options.sample.state));
  app.get('/parts/ledger', async (_request, reply) =>
    reply.view('playground/ledger', await readLedger(options.bankUrl).catch(() => ({}))),
  );
  app.get('/parts/cards', async (request, reply) => {
    const account = z.object({ account: accountName }).safeParse(request.query).data?.account;
    const found = account ? await listCards(options, account).catch(() => ({})) : {};
    return reply.view('playground/cards', { account, ...found });
  });

  for (const [path, form] of Object.entries(errandForms)) {
    app.post(path, async (request, reply) => {
      const errand = form.safeParse(request.body);
      if (!errand.success) return sendInvalid(reply, errand.error);

      // Each errand gets an invoice number of its own, so Countersign can't tell a second press from a new request.
      const sent = JSON.stringify([path, request.body]);
      const unanswered = journal.exchanges.find(
        (exchange) => exchange.form === sent && (exchange.status === 'calling' || calls.isAsking(exchange)),
      );
      if (unanswered) return { exchange: unanswered.id };

      const exchange = newExchange(errand.data, sent);
      await journal.add(exchange);
      calls.start(exchange);
      return { exchange: exchange.id };
    });
  }

  app.post('/answer', (request, reply) => {
    const form = answerForm.safeParse(request.body);
    if (!form.success) return sendInvalid(reply, form.error);

    const exchange = journal.exchanges.find(({ id }) => id === form.data.exchange);
    if (!exchange || !calls.isAsking(exchange)) {
      return sendProblem(reply, 409, 'not_asking', 'The agent is no longer asking that.');
    }
    calls.answer(exchange, form.data.answer);
    return { exchange: exchange.id };
  });

  app.post('/sample', (_request, reply) => {
    void options.sample.add();
    return reply.code(202).send({});
  });

  return site.listen();
}
