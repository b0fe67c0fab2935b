// What a target is, and the judgements that several share.
import assert from 'node:assert/strict';
import type { Arbitrary } from 'fast-check';
import { asRefusal } from '../../src/values/refusal.ts';

export interface Target {
  inputs: Arbitrary<Buffer>;
  /** Says whether the parser accepted the input. Whatever it throws is a finding. */
  check(input: Buffer): boolean | Promise<boolean>;
}

/** The input as texts, between tildes. UTF-8 has no lone surrogates and JSON does, so `\ud83d` stands for one. */
export function textsIn(input: Buffer): string[] {
  return input
    .toString()
    .replaceAll(/\\u(d[\da-f]{3})/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
    .split('~');
}

/** Gives nothing for a refusal. Any other error is a finding. */
export function unlessRefused<Result>(parse: () => Result): Result | undefined {
  try {
    return parse();
  } catch (error) {
    return refused(error);
  }
}

export function refused(error: unknown): undefined {
  const { code, message, remedy } = asRefusal(error);
  assert(code && message && remedy, 'A refusal has a code, a cause and a remedy');
  assertStorable([message, remedy]);
  return undefined;
}

/** PostgreSQL must take every part of it: text in `jsonb`, and whole numbers in `bigint`. */
export function assertStorable(value: unknown): void {
  if (typeof value === 'string') assert(value.isWellFormed() && !value.includes('\0'), 'Text is storable');
  else if (typeof value === 'bigint') assert.equal(BigInt.asIntN(64, value), value, 'A number fits a bigint');
  else if (typeof value === 'number') assert(Number.isSafeInteger(value), 'A number is whole and exact');
  else if (typeof value === 'object' && value) Object.values(value).forEach(assertStorable);
}

export function assertDay(day: string): void {
  assert.match(day, /^(?!0000)\d{4}-\d\d-\d\d$/);
  assert.equal(new Date(day).toISOString().slice(0, 10), day);
}

export function assertOneLine(text: string): void {
  assert.doesNotMatch(text, /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u);
}
