import { HOLD_MESSAGES } from '../../authorizations/messages.ts';
import { isTransfer, type Transfer } from '../../authorizations/terms.ts';
import { heldPayments } from '../../console/queries/records.ts';
import { findTransfer, paymentInWords } from './records.ts';
import type { ListCommand, PrepareTask } from './task.ts';

const MAX_LISTED = 50;

export const cancel: PrepareTask = async ({ db }, [id]) => {
  const record = await findTransfer(db, id);
  if (record.status !== 'scheduled')
    throw new Error(
      `That record is ${record.status}. Only a scheduled or held payment can be cancelled here.`,
    );
  return {
    action: { type: 'cancel', authorization_id: record.id },
    warning: `This would cancel ${paymentInWords(record)}, for good. Its payer reads your note.`,
    done: `Cancelled ${paymentInWords(record)}. Countersign will not send it.`,
  };
};

export const send: PrepareTask = async ({ db }, [id]) => {
  const record = await findTransfer(db, id);
  if (!record.heldFor)
    throw new Error(`That record is ${record.status}, and not held. Only a held payment can be sent.`);
  return {
    action: { type: 'resume', authorization_id: record.id },
    warning: `This would send ${heldInWords(record)} Check that it was not paid another way.`,
    done: `A running server now checks ${paymentInWords(record)} again. It sends it, unless a check still fails.`,
  };
};

export const listHeld: ListCommand = async ({ db }) => {
  const held = (await heldPayments(db, MAX_LISTED + 1)).filter(isTransfer);
  const lines = held.slice(0, MAX_LISTED).map((record) => `${record.id}\n  ${heldInWords(record)}`);
  if (held.length > MAX_LISTED)
    lines.push(`These are the ${MAX_LISTED} that have been due longest. More are held.`);
  return lines.join('\n\n') || 'No payment is held.';
};

function heldInWords(record: Transfer): string {
  return `${paymentInWords(record)}.${record.heldFor ? ` ${HOLD_MESSAGES[record.heldFor]}.` : ''}`;
}
