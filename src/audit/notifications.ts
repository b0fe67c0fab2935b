import type { Transporter } from 'nodemailer';
import { insertAll, writeTogether } from '../db/bulk.ts';
import type { Tx } from '../db/database.ts';
import type { Jobs } from '../db/jobs.ts';
import { recordEvent, type NewEvent } from './events.ts';
import { auditEvents } from './tables.ts';

/** A mail about several records at once. */
export type Digest = 'unopened' | 'held' | 'flagged' | 'not-paid';

export type Notification =
  | 'approval-waiting'
  | 'approved'
  | 'rejected'
  | 'card-linked'
  | 'passkey-added'
  | 'passkey-removed'
  | Digest
  | 'payer-added'
  | 'payer-removed'
  | 'account-recovered'
  | 'link-offered'
  | 'money-came-back'
  | 'booked-late'
  | 'provider-notice'
  | 'paid-twice';

export interface Outbox {
  jobs: Jobs;
  /** Absent when mail is off. Only the mail job sends with it. */
  mailer?: Transporter | undefined;
}

/** Which events somebody must hear of by mail. */
export function notificationFor({ type, data }: Pick<NewEvent, 'type' | 'data'>): Notification | undefined {
  // One mail for a run, and none for each of its lines.
  if (data.run_id) return undefined;
  if (type === 'signed' && data.status === 'awaiting_approval') return 'approval-waiting';
  if (type === 'approved') return 'approved';
  if (type === 'stopped' && data.reason === 'rejected_by_approver') return 'rejected';
  if (type === 'concluded' && data.reason === 'card_linked') return 'card-linked';
  if (type === 'passkey_enrolled') return 'passkey-added';
  if (type === 'passkey_removed') return 'passkey-removed';
  if (type === 'account_recovered') return 'account-recovered';
  if (type === 'link_offered') return 'link-offered';
  if (type === 'adjusted') return data.kind === 'late_booking' ? 'booked-late' : 'money-came-back';
  if (type === 'provider_notice') return 'provider-notice';
  if (type === 'paid_twice') return 'paid-twice';
  if (type === 'payer_added') return 'payer-added';
  if (type === 'payer_removed') return 'payer-removed';
  if (type === 'digest') return data.kind as Digest;
  return undefined;
}

/** For events that somebody may have to hear of. A mail is owed exactly if its event commits. */
export async function recordAndNotify(
  { jobs, mailer }: Outbox,
  tx: Tx,
  ...events: NewEvent[]
): Promise<void> {
  const mailed = events.filter((event) => mailer && notificationFor(event));
  await Promise.all([
    ...mailed.map(async (event) => jobs.enqueue(tx, 'mail', String(await recordEvent(tx, event)), 0)),
    writeTogether(tx, [
      insertAll(
        auditEvents,
        events.filter((event) => !mailed.includes(event)),
      ),
    ]),
  ]);
}
