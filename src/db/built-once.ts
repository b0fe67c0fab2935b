import type { Db } from './database.ts';

/**
 * For a read that every page makes: Drizzle takes longer to build it than PostgreSQL to answer it. A prepared
 * statement is tied to its pool or transaction, so one is kept for each.
 */
export function builtOnce<Statement>(prepare: (db: Db) => Statement): (db: Db) => Statement {
  const statements = new WeakMap<Db, Statement>();
  return (db) => {
    const statement = statements.get(db) ?? prepare(db);
    statements.set(db, statement);
    return statement;
  };
}
