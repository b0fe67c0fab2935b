import type { Clock } from '../../../values/clock.ts';
import { dayIn, startOfDay } from '../../../values/time-zone.ts';
import type { NewEntry, SandboxStore } from '../../store.ts';
import { takeTurns } from '../../turns.ts';
import { BANK_ZONE, type Booking } from '../booking.ts';
import { type Ledger, newBooking, type PaymentFault } from '../ledger.ts';
import type { Accounts } from './accounts.ts';
import type { FilePayment, PaymentFile } from './pain001.ts';
import { DUPLICATE_MESSAGE } from './reasons.ts';
import { Refused } from './refused.ts';
import { newReference } from './xml.ts';

const WHOLE_FILE = 'all';

/** One arrival of a file. A second arrival of the same file is another. */
export interface Upload {
  id: string;
  messageId: string;
  format: string;
  count: number;
  /** Of its first payment. */
  payerIban: string;
  receivedAt: string;
  /** The reason code, if the whole file was rejected. */
  rejection?: string | undefined;
}

/** An upload with its payments, to be told as they stand at `time`. */
export interface Report {
  upload: Upload;
  bookings: Booking[];
  time: Date;
}

interface Rejections {
  /** `all`, or payments by end-to-end id, record id or place in the file, counted from 1. */
  reject: string[];
  reason: string;
}

type UploadResult =
  | { answer: 'report'; report: Report }
  /** The caller is not told whether the file was booked. */
  | { answer: 'error' | 'hang' };

export interface Uploads {
  /** Only the message id stops a second payment, so that a file made twice shows in the ledger. */
  take(file: PaymentFile, rejections: Rejections): Promise<UploadResult>;
  report(uploadId: string): Promise<Report | undefined>;
  /** Oldest first. */
  list(): Promise<Upload[]>;
}

interface Parts {
  store: SandboxStore;
  ledger: Ledger;
  accounts: Accounts;
  clock: Clock;
}

export function openUploads({ store, ledger, accounts, clock }: Parts): Uploads {
  const inTurn = takeTurns();

  function bookingOf(upload: Upload, payment: FilePayment, fault?: PaymentFault): Booking {
    const { payerIban, instruction, groupId, instructionId } = payment;
    const file = { uploadId: upload.id, messageId: upload.messageId, groupId, instructionId };
    const payer = accounts.named.find(({ iban }) => iban === payerIban)?.id ?? payerIban;
    const order = { payer, payerLast4: payerIban.slice(-4), payerIban, instruction, file };
    return newBooking(order, new Date(upload.receivedAt), fault);
  }

  /** In one transaction: a file is booked whole, and never without its message id. */
  async function keep(upload: Upload, bookings: Booking[]): Promise<UploadResult> {
    await store.addAll([
      { kind: 'upload', id: upload.id, value: upload, tag: upload.messageId },
      ...bookings.map((value): NewEntry => ({
        kind: 'booking',
        id: value.paymentId,
        value,
        tag: value.instruction.identifier,
      })),
    ]);
    return { answer: 'report', report: { upload, bookings, time: new Date(upload.receivedAt) } };
  }

  async function take(file: PaymentFile, { reject, reason }: Rejections): Promise<UploadResult> {
    const { messageId, format, payments } = file;
    const chosen = choose(
      payments,
      reject.filter((name) => name !== WHOLE_FILE),
    );
    const now = clock();
    const upload: Upload = {
      id: newReference(),
      messageId,
      format,
      count: payments.length,
      payerIban: file.payerIban,
      receivedAt: now.toISOString(),
    };
    const earlier = await store.list<Upload>('upload', messageId);
    if (earlier.length > 0) return keep({ ...upload, rejection: DUPLICATE_MESSAGE }, []);
    if (reject.includes(WHOLE_FILE)) return keep({ ...upload, rejection: reason }, []);

    const fault = ledger.takeFault('next_payment');
    if (fault === 'error_before') return { answer: 'error' };

    const today = dayIn(BANK_ZONE, now);
    const laterDays = new Set(payments.map(({ day }) => day).filter((day) => day > today));
    const starts = new Map(Array.from(laterDays, (day) => [day, startOfDay(day, BANK_ZONE).toISOString()]));
    const bookings = payments.map((payment, index): Booking => {
      if (chosen.has(payment)) return { ...bookingOf(upload, payment), rejection: reason };
      const booking = bookingOf(upload, payment, index === 0 ? fault : undefined);
      return booking.rejection
        ? booking
        : { ...booking, decidedAt: starts.get(payment.day) ?? booking.decidedAt };
    });

    const result = await keep(upload, bookings);
    if (fault === 'error_after') return { answer: 'error' };
    return fault === 'hang_after' ? { answer: 'hang' } : result;
  }

  return {
    take: (file, rejections) => inTurn(() => take(file, rejections)),

    async report(uploadId) {
      const upload = await store.get<Upload>('upload', uploadId);
      if (!upload) return undefined;
      const bookings = (await store.list<Booking>('booking')).filter(
        ({ file }) => file?.uploadId === uploadId,
      );
      return { upload, bookings, time: clock() };
    },

    list: () => store.list<Upload>('upload'),
  };
}

/** A name that fits no payment is refused: otherwise a slip of the finger would pay what was to be rejected. */
function choose(payments: FilePayment[], names: string[]): Set<FilePayment> {
  return new Set(
    names.flatMap((name) => {
      const byId = payments.filter(({ instruction }) =>
        [instruction.identifier, instruction.endToEndIdentification].includes(name),
      );
      if (byId.length > 0) return byId;
      const byPlace = /^\d+$/.test(name) && payments[Number(name) - 1];
      if (!byPlace) throw new Refused(`The file has no payment “${name}” to reject. Nothing was booked.`);
      return [byPlace];
    }),
  );
}
