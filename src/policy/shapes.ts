import { z } from 'zod';
import { parseDisplayText } from '../values/display-text.ts';
import { Refusal } from '../values/refusal.ts';
import { isEmpty, type Mapping } from './entry.ts';

const MISSING = 'is missing. Add it: it has no default.';
const NOT_SINGLE = 'is not a single value. Write one after the colon.';

export const text = z
  .string({ error: ({ input }) => (input === undefined ? MISSING : NOT_SINGLE) })
  .refine((typed) => typed !== '', 'is empty. Write a value after the colon.');

export const lowerCaseText = text.transform((typed) => typed.toLowerCase());

const MAX_NAME_LENGTH = 70;

export const displayName = text.transform(
  parsedBy((typed) => parseDisplayText('name', typed, MAX_NAME_LENGTH)),
);

/** Anything but text counts as left out, so that the keys beside it are still checked together. */
export const optionalText = optional(
  z.transform((value, context) => (typeof value === 'string' ? value : readOn(context, NOT_SINGLE))),
);

const mapping = z.transform((value, context): Mapping => {
  if (value instanceof Map) return value;
  if (isEmpty(value)) return new Map();
  const fix = 'Write "key: value" lines, with a space after each colon and no dash.';
  context.addIssue(value === undefined ? MISSING : `is ${value === null ? 'a list' : 'text'}. ${fix}`);
  return z.NEVER;
});

/** A key that may be left out, or left empty. */
export function optional<Output>(schema: z.ZodType<Output>): z.ZodOptional<z.ZodType<Output | undefined>> {
  return z.preprocess((value) => (isEmpty(value) ? undefined : value), schema.optional()).optional();
}

/** A mapping with fixed keys. Any other key is a problem, so that a typo can't drop a limit. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  const unknown = `is not a known key. Check its spelling and indentation; here the keys are ${known.join(', ')}.`;
  return mapping
    .transform((entries, context): unknown => {
      const given: Record<string, unknown> = {};
      for (const [step, { key, value }] of entries) {
        if (!known.includes(key)) readOn(context, unknown, [step]);
        else if (step !== key) readOn(context, 'appears twice. Keep one.', [step]);
        else given[key] = value;
      }
      return given;
    })
    .pipe(z.object(shape));
}

/** A mapping from ids to rows. Unlike `z.map`, it compares ids once normalised, and picks each row's schema. */
export function table<Row>(
  idSchema: z.ZodType<string>,
  rowSchema: (id: string, value: unknown) => z.ZodType<Row>,
): z.ZodType<Map<string, Row>> {
  return mapping.transform((entries, context) => {
    const rows = new Map<string, Row>();
    for (const [step, { key, value }] of entries) {
      const id = idSchema.safeParse(key);
      const row = id.success ? rowSchema(id.data, value).safeParse(value) : id;
      for (const { message, path } of row.error?.issues ?? [])
        context.addIssue({ code: 'custom', message, path: [step, ...path] });
      if (!id.success) continue;
      if (rows.has(id.data)) readOn(context, `appears twice, as ${id.data}. Keep one.`, [step]);
      rows.set(id.data, row.success ? row.data : z.NEVER);
    }
    return rows;
  });
}

/** Reports a problem without hiding later ones: this is the one code that doesn't stop a zod pipe. */
export function readOn(context: z.RefinementCtx, message: string, path: PropertyKey[] = []): undefined {
  context.addIssue({ code: 'unrecognized_keys', keys: [], message, path, continue: true });
}

/** Makes a transform of a parser that throws refusals. */
export function parsedBy<Input, Output>(
  parse: (input: Input) => Output,
): (input: Input, context: z.RefinementCtx) => Output {
  return (input, context) => {
    try {
      return parse(input);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // A payee's refusal starts with the field at fault, such as "payee.account.number".
      const path = /^payee\.([.\w]+)/.exec(error.message)?.[1]?.split('.') ?? [];
      context.addIssue({ code: 'custom', message: inWords(error), path });
      return z.NEVER;
    }
  };
}

/** The shared parsers address an agent, and name a tool's argument where a problem has its key path. */
function inWords({ code, message, remedy }: Refusal): string {
  const cause = message.replace(/^(?:amount|currency|name|payee[.\w]*) /, '');
  const fix = code === 'invalid_amount' ? 'Write major units in digits, such as 1250 or 12.50.' : remedy;
  return `${cause} ${fix.replace(/^Send/, 'Write').replace('payee.iban', 'iban')}`;
}
