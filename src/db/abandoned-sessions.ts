import type { Sql } from 'postgres';

/**
 * Ends our own sessions that have waited 30 seconds for the rest of a statement. If a connection goes silent after a
 * statement is described and before it is run, PostgreSQL counts the session as active, and applies neither
 * `idle_in_transaction_session_timeout` nor `statement_timeout`. Its locks would stop all payments for good.
 */
export async function endAbandonedSessions(sql: Sql): Promise<void> {
  await sql`
    select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and usename = session_user and application_name like 'countersign%'
      and state = 'active' and wait_event = 'ClientRead' and state_change < now() - interval '30 seconds'`;
}
