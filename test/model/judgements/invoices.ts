import assert from 'node:assert/strict';
import type { Evidence, History } from '../evidence.ts';
import { returnedInFull } from '../timeline.ts';

/** Whoever asked. Only a full return frees an invoice, and it must still stand when the next payment leaves. */
export function invoicePaidOnce({ debt, released }: History, { paid }: Evidence) {
  if (!debt) return;
  for (const other of paid) {
    if (other.debt !== debt || other.released!.committed >= released!.committed) continue;
    assert.ok(returnedInFull(other, released!), `one invoice was paid twice: ${debt}`);
  }
}
