import { sql, type SQL, type SQLWrapper } from 'drizzle-orm';
import type { Db } from './database.ts';

const ONE_ROW = sql`(values (1)) as one_row`;

type Values<Reads extends Record<string, SQL>> = { [Name in keyof Reads]: Reads[Name]['_']['type'] };

/** Evaluates several expressions in one prepared statement, and so in one round trip and one snapshot. */
export async function readTogether<Reads extends Record<string, SQL>>(
  db: Db,
  reads: Reads,
): Promise<Values<Reads>> {
  const [row] = await db.select(reads).from(ONE_ROW).prepare('reads').execute();
  return row as Values<Reads>;
}

/** Makes several writes in one prepared statement. None of them sees the rows of another. */
export async function writeTogether(db: Db, writes: SQLWrapper[]): Promise<void> {
  const parts = writes.map((write, place) => db.$with(`write_${place}`, {}).as(write.getSQL()));
  await db
    .with(...parts)
    .select({})
    .from(ONE_ROW)
    .prepare('writes')
    .execute();
}
