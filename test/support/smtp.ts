import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';

interface Received {
  to: string[];
  headers: string;
  subject: string;
  body: string;
}

const PASSWORD = 'p@ss/word';

/** A real SMTP server on loopback. It wants a password and offers no TLS. */
export async function startSmtp() {
  const received: Received[] = [];
  /** The address of every RCPT TO, refused or not. */
  const tried: string[] = [];
  /** Codes with which an address's next tries are refused. */
  const refusals = new Map<string, number[]>();

  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1000,
    onAuth: ({ username, password }, _session, done) =>
      password === PASSWORD ? done(null, { user: username }) : done(new Error('Wrong password')),
    onRcptTo({ address }, _session, done) {
      tried.push(address);
      const responseCode = refusals.get(address)?.shift();
      done(responseCode ? Object.assign(new Error('Refused'), { responseCode }) : undefined);
    },
    onData(stream, { envelope }, done) {
      void text(stream).then((raw) => {
        const [headers = '', ...parts] = raw.replaceAll('\r\n', '\n').split('\n\n');
        const subject = /^Subject: (.*)/m.exec(headers)?.[1] ?? '';
        const body = parts.join('\n\n');
        const to = envelope.rcptTo.map(({ address }) => address);
        received.push({
          to,
          headers,
          subject,
          body: /quoted-printable/.test(headers) ? unquote(body) : body,
        });
        done();
      }, done);
    },
  });
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.server.address() as AddressInfo;

  return {
    url: `smtp://countersign:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`,
    port,
    tried,
    refusals,
    mailTo: (address: string, subject = '') =>
      received.filter((mail) => mail.to.includes(address) && mail.subject.includes(subject)),
    close: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}

function unquote(body: string): string {
  return decodeURIComponent(body.replaceAll('=\n', '').replaceAll('%', '%25').replaceAll('=', '%'));
}
