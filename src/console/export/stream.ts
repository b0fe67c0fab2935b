import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { recordEvent } from '../../audit/events.ts';
import type { Core } from '../../authorizations/core.ts';
import type { Session } from '../../identity/sessions.ts';
import { refuseCardNumber } from '../../values/card-number.ts';
import type { Fields } from '../../search/filter.ts';
import type { Search } from '../../search/page.ts';
import type { Format } from './formats.ts';
import { batchesOf } from './rows.ts';

const FLUSH_MS = 250;

/** Of the records that a search finds. */
export function startExport(
  core: Core,
  operator: Session,
  { typed, search, format }: { typed: Fields; search: Search; format: Format },
): Promise<Readable> {
  return streamAudited(core, operator, typed, format, batchesOf(core.db, search));
}

/** The audit event commits before the first byte exists. */
export async function streamAudited<Line>(
  core: Core,
  operator: Session,
  typed: Record<string, string>,
  format: Format<Line>,
  batches: AsyncIterable<Line[]>,
): Promise<Readable> {
  const filter = Object.fromEntries(Object.entries(typed).map(([field, text]) => [field, loggable(text)]));
  await core.db.transaction((tx) =>
    recordEvent(tx, {
      at: core.clock(),
      type: 'exported',
      actor: { kind: 'operator', principalId: operator.principal.id },
      data: { format: format.extension, filter },
    }),
  );
  // Reading keeps pace with the download.
  return Readable.from(chunksOf(batches, format), { objectMode: false });
}

async function* chunksOf<Line>(batches: AsyncIterable<Line[]>, format: Format<Line>): AsyncGenerator<string> {
  let start = format.start;
  try {
    for await (const rows of batches) {
      yield start + format.lines(rows);
      start = '';
    }
    if (start) yield start;
  } catch (error) {
    // Throwing cuts the connection, which fails the download. A proxy may hide that, so the file says it too.
    yield format.failure;
    await sleep(FLUSH_MS);
    throw error;
  }
}

/** The audit log can't be edited, so a card number that someone searched for must never reach it (G4). */
function loggable(text: string): string {
  try {
    refuseCardNumber('filter', text);
    return text;
  } catch {
    return '(withheld: like a card number)';
  }
}
