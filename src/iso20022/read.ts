import { decode } from './decode.ts';
import type { Piece } from './documents.ts';
import { isZip, refuseOtherFormats } from './formats.ts';
import { MAX_FILE_BYTES, MEGABYTE } from './limits.ts';
import { readMessages } from './messages.ts';
import { overLimit } from './unreadable.ts';
import { readZip } from './zip.ts';

/** Enough to tell a file's format and encoding. */
const HEAD_BYTES = 1024;
/** The limits are checked between chunks, so a chunk must be small whatever the caller sends. */
const CHUNK_BYTES = 32 * 1024;

/**
 * Reads status reports and statements, singly or zipped. A fault may come to light after pieces have been
 * given, so nothing that was read counts until the generator has ended. The fault is thrown as a refusal.
 */
export async function* readBankFile(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Piece> {
  yield* withHead(bytes, (head, chunks) =>
    isZip(head) ? readZip(chunks, (member) => withHead(member, readXml)) : readXml(head, chunks),
  );
}

function readXml(head: Buffer, chunks: AsyncIterable<Uint8Array>): AsyncIterable<Piece> {
  refuseOtherFormats(head);
  return readMessages(decode(head, chunks));
}

/** Gives `read` the first bytes to look at, and then the whole file, those bytes included. */
async function* withHead(
  bytes: AsyncIterable<Uint8Array>,
  read: (head: Buffer, chunks: AsyncIterable<Uint8Array>) => AsyncIterable<Piece>,
): AsyncGenerator<Piece> {
  const rest = inChunks(bytes);
  let head = Buffer.alloc(0);
  async function* whole(): AsyncGenerator<Uint8Array> {
    yield head;
    yield* rest;
  }

  try {
    while (head.length < HEAD_BYTES) {
      const next = await rest.next();
      if (next.done) break;
      head = Buffer.concat([head, next.value]);
    }
    yield* read(head.subarray(0, HEAD_BYTES), whole());
  } finally {
    await rest.return();
  }
}

async function* inChunks(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw overLimit('The file has', MAX_FILE_BYTES / MEGABYTE, 'MB');
    for (let start = 0; start < chunk.length; start += CHUNK_BYTES)
      yield chunk.subarray(start, start + CHUNK_BYTES);
  }
}
