import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { openPostgres } from '../../../src/db/postgres.ts';
import { findPerson } from '../../../src/identity/people.ts';
import { principalOf } from '../../../src/identity/principal.ts';
import { startSession } from '../../../src/identity/sessions.ts';
import type { Role } from '../../../src/identity/tables.ts';
import { cookiesFor } from '../../../src/pages/cookies.ts';
import { SESSION_COOKIE } from '../../../src/pages/sign-in.ts';
import { addSeconds, DAY_SECONDS } from '../../../src/values/clock.ts';
import type { Side } from './sides.ts';

export type Open = (path: string) => Promise<IncomingMessage>;

export const operatorAt = (side: Side): Promise<Open> => visitorAt(side, 'operator', 'approver');

/** The identity provider would send a browser back to the cluster, so the session is started here. */
export async function visitorAt(
  { databaseUrl, environment, server }: Side,
  subject: string,
  role: Role | null = null,
): Promise<Open> {
  const now = new Date();
  const principal = principalOf(environment.OIDC_ISSUER!, subject);
  const database = openPostgres(databaseUrl, 1);
  const { name = subject, email = null } = (await findPerson(database.db, principal.id)) ?? {};
  const signedIn = { principal, authenticatedAt: now, name, email, mailable: false, role };
  const secret = await startSession(database.db, signedIn, now, addSeconds(now, DAY_SECONDS));
  await database.close();
  const cookie = `${cookiesFor(environment.PUBLIC_URL!).fullName(SESSION_COOKIE)}=${secret}`;

  return async (path) => {
    const request = get({
      host: '127.0.0.1',
      port: server.port,
      path,
      headers: { host: 'localhost', cookie },
    });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`${path} answered ${response.statusCode}.`);
    return response;
  };
}
