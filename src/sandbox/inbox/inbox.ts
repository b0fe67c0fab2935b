import { createTransport, type Transport, type Transporter } from 'nodemailer';
import { addSeconds, DAY_SECONDS } from '../../values/clock.ts';
import type { SandboxStore } from '../store.ts';

export const KEPT_DAYS = 30;

interface Delivered {
  to: string;
  subject: string;
  text: string;
  at: string;
}

export interface Inbox {
  /** Takes the place of the SMTP transport, so nothing leaves the machine. */
  mailer: Transporter;
  /** Newest first: everyone's mail, or one address's. */
  list(to?: string): Promise<Delivered[]>;
}

export function openInbox(store: SandboxStore): Inbox {
  const transport: Transport = {
    name: 'sandbox-inbox',
    version: '1',
    send({ data: { subject = '', text }, message }, done) {
      const [envelope, messageId, now] = [message.getEnvelope(), message.messageId(), new Date()];
      const to = envelope.to.join(', ');
      const mail: Delivered = {
        to,
        subject,
        text: typeof text === 'string' ? text : '',
        at: now.toISOString(),
      };
      store
        .put('mail', messageId, mail, { tag: to, expiresAt: addSeconds(now, KEPT_DAYS * DAY_SECONDS) })
        .then(() => done(null, { envelope, messageId }), done);
    },
  };
  return {
    mailer: createTransport(transport, { from: 'Countersign <countersign@example.test>' }),
    list: async (to) => (await store.list<Delivered>('mail', to)).toReversed(),
  };
}
