import type { ProviderNotice } from '../contract.ts';
import type { Method } from './methods.ts';
import { stageOf, type Transfer } from './transfers.ts';

type Change = Transfer['notifications_of_change'][number];

export function noticesOf(transfer: Transfer, method: Method): ProviderNotice[] {
  const corrections = transfer.notifications_of_change.map((change): ProviderNotice => ({
    kind: 'payee_correction',
    reference: `${transfer.id} ${change.created_at.toISOString()} ${change.change_code}`,
    text: correctionText(change),
  }));
  const text = attentionText(transfer, method);
  if (!text) return corrections;
  return [...corrections, { kind: 'needs_attention', reference: `${transfer.id} ${transfer.status}`, text }];
}

function attentionText(transfer: Transfer, method: Method): string | undefined {
  const { id } = transfer;
  const stage = stageOf(transfer, method);
  if (stage === 'waits_for_company')
    return `The transfer ${id} waits for somebody of your company. Approve or cancel it in Increase’s dashboard.`;
  if (stage === 'waits_for_increase') return `The transfer ${id} waits for Increase’s own staff.`;
  return undefined;
}

function correctionText(change: Change): string {
  const corrected = Object.entries({
    'routing number': change.corrected_routing_number,
    'account number': change.corrected_account_number,
    'account type': change.corrected_account_funding,
  }).flatMap(([what, value]) => (value ? [`the ${what} ${value}`] : []));
  const sent = `The payee’s bank sent a notification of change (${change.change_code.replaceAll('_', ' ')}).`;
  if (corrected.length === 0) return `${sent} It gives no new account details. Ask Increase what to correct.`;
  return `${sent} It asks that later payments use ${corrected.join(' and ')}. Confirm that with the payee first.`;
}
