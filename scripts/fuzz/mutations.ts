// Makes inputs by changing the bytes of seeds.
import * as fc from 'fast-check';

/** Characters that change in length, case or direction, or that some reader takes for a mark. */
const AWKWARD = [
  ...Array.from('\0\t\n\r\u0085\u00a0\u00ad\u0301\u030c\u200c\u200d\u200f\u202e\u2028\u3000\ufe0f\ufeff'),
  ...Array.from('İıßẞŉΣǅﬃﷺ½²٤４𝟜😀葛ب–−’&<>"\' .,-/0019'),
  String.raw`\ud83d`,
  String.raw`\ude00`,
];
/** Enough for quadratic time to show. */
const STRETCHED_BYTES = 100_000;

/** `words` are pieces that mean something to the parser, which chance would not come to. */
export function piecesWith(words: string[]): fc.Arbitrary<string> {
  return fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom(...words, '') },
    { weight: 3, arbitrary: fc.constantFrom(...AWKWARD) },
    { weight: 2, arbitrary: fc.string({ maxLength: 3 }) },
    { weight: 1, arbitrary: fc.string({ unit: 'grapheme', maxLength: 1 }) },
  );
}

/** Without fast-check's liking for small numbers, which would keep changes at the start of a file. */
export const PLACE = fc.noBias(fc.nat());

export function mutationsOf(seeds: (string | Uint8Array)[], words: string[]): fc.Arbitrary<Buffer> {
  const seed = fc.constantFrom(...seeds.map((one) => Buffer.from(one)));
  const piece = piecesWith(words).map((text) => Buffer.from(text));
  const length = fc.oneof(fc.nat(4), fc.nat(40), fc.nat(400));
  const inserted = fc.oneof(
    { weight: 600, arbitrary: piece },
    { weight: 100, arbitrary: fc.uint8Array({ maxLength: 2 }) },
    {
      weight: 200,
      arbitrary: fc
        .tuple(seed, PLACE, length)
        .map(([other, at, count]) => other.subarray(at % other.length).subarray(0, count)),
    },
    { weight: 100, arbitrary: fc.tuple(piece, length).map(([part, times]) => repeated(part, times)) },
    {
      weight: 1,
      arbitrary: fc.noBias(piece).map((part) => repeated(part, STRETCHED_BYTES / (part.length || 1))),
    },
  );
  const removed = fc.oneof(
    { weight: 3, arbitrary: fc.constant(0) },
    { weight: 2, arbitrary: fc.nat(3) },
    length,
  );
  const changes = fc.oneof(
    ...[1, 3, 8].map((maxLength) =>
      fc.array(fc.tuple(PLACE, removed, fc.noBias(inserted)), { minLength: 1, maxLength }),
    ),
  );

  return fc.tuple(seed, changes).map(([start, all]) =>
    all.reduce((bytes: Buffer, [place, count, part]) => {
      const at = place % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, at), part, bytes.subarray(at + count)]);
    }, start),
  );
}

function repeated(part: Buffer, times: number): Buffer {
  return part.length > 0 ? Buffer.alloc(part.length * Math.floor(times), part) : part;
}
