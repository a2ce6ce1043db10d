/** What the clock makes due: teardowns, refused stacks and pruning. Each takes a bounded batch. */

import { exists, forKeys, fromNow, type Sql } from './database.ts';
import { UNREAD_EVENT } from './events.ts';

/** An expired owner is left out until its last user has gone. */
export async function readExpiredStacks(sql: Sql, limit: number): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `SELECT stack_id AS id FROM dibs.stacks s
      WHERE holds_claims AND expires_at <= statement_timestamp() AND status IN ('COMPLETE', 'DEGRADED', 'FAILED')
        AND NOT EXISTS (SELECT FROM dibs.uses WHERE owner_id = s.stack_id)
      ORDER BY expires_at LIMIT $1`,
    [limit],
  );
  return rows.map(({ id }) => id);
}

/** Returns the refused stacks that cleanup had not seen yet. The schema ensures that they hold nothing. */
export async function closeRefusedStacks(sql: Sql, limit: number): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `WITH due AS MATERIALIZED (
       SELECT stack_id FROM dibs.stacks WHERE NOT holds_claims AND cleaned_at IS NULL AND status <> 'QUEUED'
        LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED)
     UPDATE dibs.stacks s SET cleaned_at = clock_timestamp() FROM due WHERE s.stack_id = due.stack_id
     RETURNING s.stack_id AS id`,
    [limit],
  );
  return rows.map(({ id }) => id);
}

/**
 * Returns how many stacks went. Run it in a transaction, so that their logs go with them.
 * One stays while a webhook may want an event that only its log has.
 */
export async function pruneStacks(sql: Sql, retentionMs: number, limit: number): Promise<number> {
  const rows = await sql.query<{ id: string }>(
    `WITH old AS MATERIALIZED (
       SELECT stack_id FROM dibs.stacks s WHERE NOT holds_claims AND cleaned_at < (SELECT ${fromNow('-$1')})
          AND NOT (EXISTS (SELECT FROM dibs.webhooks)
                   AND ${exists(`SELECT FROM dibs.execution_log l WHERE l.stack_id = s.stack_id AND ${UNREAD_EVENT}`)})
          AND NOT EXISTS (SELECT FROM dibs.fleet_members m WHERE m.stack_id = s.stack_id)
        ORDER BY cleaned_at LIMIT $2 FOR UPDATE SKIP LOCKED)
     DELETE FROM dibs.stacks s USING old WHERE s.stack_id = old.stack_id
     RETURNING s.stack_id AS id`,
    [retentionMs, limit],
  );
  const ids = rows.map(({ id }) => id);
  await forKeys(sql, ids, 'DELETE FROM dibs.execution_log WHERE stack_id = ANY($1)');
  return ids.length;
}

/** What a call asked for may hold a secret, and is of no use once the call can no longer land. */
export async function forgetRequests(sql: Sql, afterMs: number, limit: number): Promise<number> {
  const rows = await sql.query(
    `WITH old AS MATERIALIZED (
       SELECT token FROM dibs.retired_tokens WHERE request IS NOT NULL AND sent_at < (SELECT ${fromNow('-$1')})
        LIMIT $2 FOR UPDATE SKIP LOCKED)
     UPDATE dibs.retired_tokens t SET request = NULL FROM old WHERE t.token = old.token
     RETURNING 1`,
    [afterMs, limit],
  );
  return rows.length;
}

/** The tokens of spared objects stay for ever, since their objects may. */
export async function pruneTokens(sql: Sql, retentionMs: number, limit: number): Promise<number> {
  const rows = await sql.query(
    `WITH old AS MATERIALIZED (
       SELECT token FROM dibs.retired_tokens WHERE spared IS NULL AND retired_at < (SELECT ${fromNow('-$1')})
        LIMIT $2 FOR UPDATE SKIP LOCKED)
     DELETE FROM dibs.retired_tokens t USING old WHERE t.token = old.token
     RETURNING 1`,
    [retentionMs, limit],
  );
  return rows.length;
}
