import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import formBody from '@fastify/formbody';
import helmet from '@fastify/helmet';
import view from '@fastify/view';
import { Eta } from 'eta';
import Fastify, {
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from 'fastify';
import type { Configuration, Provider } from 'oidc-provider';
import type { ZodError } from 'zod';
import { packagePath } from '../values/package-path.ts';

const LOOPBACK = '127.0.0.1';
const PROVIDER_ROUTE = '/*';
const NOTHING_HERE = 'There is nothing here.';

export interface RunningSite {
  url: string;
  close(): Promise<void>;
}

export interface Site {
  url: string;
  /** `reply.view('bank/consent', data)` renders templates/sandbox/bank/consent.eta. */
  app: FastifyInstance;
  listen(): Promise<RunningSite>;
}

interface SiteOptions {
  name: string;
  port: number;
  /** Where every problem page leads. None says to try again: what was tried may have worked. */
  wayOut: { href: string; label: string; advice?: string };
}

export function siteUrl(port: number): string {
  return `http://${LOOPBACK}:${port}`;
}

/** `name` heads every page. Templates start with `<% layout('/layout', { title }) %>`. */
export async function createSite({ name, port, wayOut }: SiteOptions): Promise<Site> {
  const { origin: url, host } = new URL(siteUrl(port));
  const app = Fastify({ forceCloseConnections: true, bodyLimit: 64 * 1024 });

  await app.register(helmet, {
    contentSecurityPolicy: {
      useDefaults: false,
      // No form-action: browsers apply it to the redirects after a POST, and those lead to other sites.
      directives: {
        defaultSrc: ["'none'"],
        scriptSrc: ["'self'"],
        styleSrc: ["'self'"],
        connectSrc: ["'self'"],
        imgSrc: ['data:'],
        baseUri: ["'none'"],
        frameAncestors: ["'none'"],
      },
    },
    // Under no-referrer, our own forms would post with `Origin: null`.
    referrerPolicy: { policy: 'same-origin' },
    strictTransportSecurity: false,
    xFrameOptions: { action: 'deny' },
  });
  await app.register(formBody);
  await app.register(view, {
    engine: { eta: new Eta() },
    root: packagePath('templates/sandbox'),
    defaultContext: { site: name, wayOut },
    production: true,
  });

  app.addHook('onRequest', async (request, reply) => {
    reply.raw.setHeader('cache-control', 'no-store');
    // A page elsewhere can point its own name at loopback (DNS rebinding), but can't change this header.
    if (request.headers.host !== host)
      return sendProblem(reply, 421, 'wrong_host', `This site is at ${url}.`);
    if (isCrossSitePost(request, url)) {
      return sendProblem(reply, 403, 'cross_site', 'Another site sent this request, so it was refused.');
    }
    return undefined;
  });
  app.setNotFoundHandler((_request, reply) => sendProblem(reply, 404, 'not_found', NOTHING_HERE));
  app.setErrorHandler<FastifyError>((error, request, reply) => {
    const status = error.statusCode ?? 500;
    if (status < 500) return sendProblem(reply, status, 'invalid_request', error.message);
    reportFailure(`${name}, ${request.routeOptions.url}`, error);
    return sendProblem(reply, 500, 'server_error', 'The sandbox failed. Its terminal says where.');
  });

  serveFile(app, 'templates/sandbox/sandbox.css');
  serveFile(app, 'dist/browser/sandbox.js');

  return {
    url,
    app,
    async listen() {
      await app.listen({ host: LOOPBACK, port });
      return { url, close: () => app.close() };
    },
  };
}

/** Serves one of the package's scripts or stylesheets under its own name. */
export function serveFile(app: FastifyInstance, path: `${string}.${'js' | 'css'}`): void {
  const type = path.endsWith('.js') ? 'text/javascript' : 'text/css';
  app.get(`/${basename(path)}`, async (_request, reply) =>
    reply.type(`${type}; charset=utf-8`).send(await readFile(packagePath(path))),
  );
}

/** Gives the provider every path that the site has no route for. */
export async function mountProvider(site: Site, provider: Provider): Promise<void> {
  // Left to itself, the provider gives a browser the bare words "Not Found".
  provider.use(async (ctx, next) => {
    await next();
    if (ctx.status !== 404 || ctx.accepts('json', 'html') !== 'html') return;
    ctx.status = 404;
    ctx.body = await site.app.view('problem', { error: 'not_found', description: NOTHING_HERE });
  });
  const handle = provider.callback();
  provider.on('server_error', (ctx, error) => reportFailure(`${site.url}, ${ctx.oidc.route}`, error));

  await site.app.register(async (scope) => {
    // The provider reads bodies itself.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, _body, done) => done(null));
    scope.all(PROVIDER_ROUTE, async (request, reply) => {
      reply.hijack();
      await handle(request.raw, reply.raw);
    });
  });
}

/** For the provider's `renderError`. Its own page loads a font from the internet. */
export function providerErrorPage(site: Site): NonNullable<Configuration['renderError']> {
  return async (ctx, { error, error_description: description }) => {
    ctx.type = 'html';
    ctx.body = await site.app.view('problem', { error, description });
  };
}

/** A page for a browser, and OAuth's error shape for anything else. */
export function sendProblem(
  reply: FastifyReply,
  status: number,
  error: string,
  description: string,
): FastifyReply {
  reply.code(status);
  return reply.request.headers.accept?.includes('text/html')
    ? reply.view('problem', { error, description })
    : reply.send({ error, error_description: description });
}

/** For an API, which no browser reads. */
export function refuse(reply: FastifyReply, status: number, error: string): FastifyReply {
  return reply.code(status).send({ error });
}

/** Names each field that is wrong, and why. */
export function sendInvalid(reply: FastifyReply, { issues }: ZodError): FastifyReply {
  const causes = issues.map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`);
  return sendProblem(reply, 400, 'invalid_request', causes.join('; '));
}

/** Scripts send no Origin. The provider's endpoints keep their own rules, which include CORS. */
function isCrossSitePost({ method, headers, routeOptions }: FastifyRequest, url: string): boolean {
  if (method === 'GET' || method === 'HEAD' || routeOptions.url === PROVIDER_ROUTE) return false;
  return headers.origin !== undefined && headers.origin !== url;
}

/** Leaves out the message: a database error quotes its parameters, and those include tokens. */
function reportFailure(where: string, error: Error): void {
  const frames = error.stack?.split('\n').filter((line) => line.startsWith('    at ')) ?? [];
  console.error([`Sandbox failure (${where}): ${error.name}`, ...frames].join('\n'));
}
