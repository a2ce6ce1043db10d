/** A fleet's row is the lock on its members, and is taken before any lock on a stack. Each write moves its version. */
import type { FleetOrders, FleetRecord, MemberProgress, MemberRecord } from '../model/fleets.ts';
import type { JsonObject } from '../model/json.ts';
import { exists, forKeys, forRows, fromNow, ms, type Sql } from './database.ts';
import { sealed } from './sealed-columns.ts';

const COLUMNS = `name, team, revision, version::float8, ticket::float8, digest, at_once AS "atOnce",
  destroyed_by AS "destroyedBy", ${ms('updated_at')} AS "updatedAt"`;

export async function readFleet(sql: Sql, name: string): Promise<FleetRecord | undefined> {
  return (await sql.query<FleetRecord>(`SELECT ${COLUMNS} FROM dibs.fleets WHERE name = $1`, [name]))[0];
}

/** Those that have members, by name. */
export function listFleets(
  sql: Sql,
  team: string | undefined,
  after: string,
  limit: number,
): Promise<FleetRecord[]> {
  return sql.query(
    `SELECT ${COLUMNS} FROM dibs.fleets f
      WHERE name > $2 AND ($1::text IS NULL OR team = $1)
        AND EXISTS (SELECT FROM dibs.fleet_members WHERE fleet = f.name)
      ORDER BY name LIMIT $3`,
    [team, after, limit],
  );
}

/** Those whose rollouts may be able to move. One that has stopped is left out. */
export function readUnfinishedFleets(sql: Sql): Promise<FleetRecord[]> {
  return sql.query(
    `SELECT ${COLUMNS}
       FROM (SELECT DISTINCT fleet FROM dibs.fleet_members WHERE step IS NOT NULL OR awaited IS NOT NULL) unfinished
       JOIN dibs.fleets f ON f.name = unfinished.fleet
      WHERE NOT EXISTS (SELECT FROM dibs.fleet_members WHERE fleet = f.name AND error IS NOT NULL)
         OR EXISTS (SELECT FROM dibs.fleet_members m
                     WHERE fleet = f.name
                       AND (awaited IS NOT NULL OR step = 'reset'
                            OR (step = 'remove' AND f.destroyed_by IS NOT NULL AND error IS NULL)
                            OR (step = 'remove' AND NOT (SELECT holds_claims FROM dibs.stacks WHERE stack_id = m.stack_id))))
      ORDER BY name`,
  );
}

export type NewFleet = Pick<FleetRecord, 'name' | 'team' | 'ticket' | 'digest' | 'atOnce'> & {
  orders: FleetOrders;
};

/** Locks it too. Returns false if it is no longer at that revision, which is 0 for a new one. */
export async function writeFleet(sql: Sql, fleet: NewFleet, revision: number): Promise<boolean> {
  const { name, team, ticket, digest, orders, atOnce } = fleet;
  const rows = await sql.query(
    `INSERT INTO dibs.fleets AS f (name, team, ticket, digest, orders, at_once) VALUES ($1, $2, $3, $4, $5::text::json, $6)
         ON CONFLICT ON CONSTRAINT one_fleet_per_name DO UPDATE
        SET team = $2, ticket = $3, digest = $4, orders = excluded.orders, at_once = $6, destroyed_by = NULL,
            revision = f.revision + 1, version = f.version + 1, updated_at = excluded.updated_at
      WHERE f.revision = $7
     RETURNING 1`,
    [name, team, ticket, sealed('fleets.digest', digest), sealed('fleets.orders', orders), atOnce, revision],
  );
  return rows.length > 0;
}

/** Returns nothing if it is another team's by now or, where a version is given, has been written since. */
export async function lockFleet(
  sql: Sql,
  { name, team }: FleetRecord,
  version?: number,
): Promise<FleetRecord | undefined> {
  const [row] = await sql.query<FleetRecord>(
    `UPDATE dibs.fleets SET version = version + 1
      WHERE name = $1 AND team = $2 AND version = coalesce($3::bigint, version)
     RETURNING ${COLUMNS}`,
    [name, team, version],
  );
  return row;
}

export async function markDestroyed(sql: Sql, name: string, actor: string): Promise<void> {
  await sql.query(
    `WITH leaving AS (UPDATE dibs.fleet_members SET step = 'remove', awaited = NULL, error = NULL WHERE fleet = $1)
     UPDATE dibs.fleets
        SET destroyed_by = $2, revision = revision + 1, ticket = nextval('dibs.tickets'), updated_at = clock_timestamp()
      WHERE name = $1`,
    [name, actor],
  );
}

/** In the roster's order. */
export function readMembers(sql: Sql, ...fleets: string[]): Promise<MemberRecord[]> {
  return forKeys(
    sql,
    fleets,
    `SELECT m.fleet, m.name, m.stack_id AS "stackId", m.step, m.awaited, m.error, s.status, s.revision,
            s.protect OR ${exists("SELECT FROM dibs.objects o WHERE o.stack_id = s.stack_id AND o.blueprint ->> 'protect' = 'true'")}
              AS protect,
            s.holds_claims AS "holdsClaims", s.reason, ${ms('s.expires_at')} AS "expiresAt",
            (SELECT digest FROM dibs.revisions r WHERE r.stack_id = s.stack_id
                AND r.revision = CASE WHEN s.status = 'COMPLETE' THEN s.good_revision ELSE s.revision END) AS digest,
            (SELECT json_build_object('outcome', r.outcome, 'error', r.error) FROM dibs.revisions r
              WHERE r.stack_id = s.stack_id AND r.revision = m.awaited) AS verdict,
            s.status IN ('DELETING', 'FAILED')
              AND (SELECT count(*) > 0 FROM dibs.tasks t WHERE t.stack_id = s.stack_id AND orphaned) AS orphaned,
            (SELECT coalesce(json_agg(DISTINCT u.stack_id), '[]') FROM dibs.uses u WHERE owner_id = s.stack_id) AS users
       FROM dibs.fleet_members m JOIN dibs.stacks s USING (stack_id)
      WHERE m.fleet = ANY($1)
      ORDER BY m.position, m.name`,
  );
}

export interface MemberOrders {
  orders: FleetOrders;
  params: JsonObject;
  generated: Record<string, string> | null;
  ticket: number;
}

export async function readOrders(sql: Sql, fleet: string, member: string): Promise<MemberOrders | undefined> {
  const [row] = await sql.query<MemberOrders>(
    `SELECT f.orders, m.params, m.generated, m.ticket::float8
       FROM dibs.fleet_members m JOIN dibs.fleets f ON f.name = m.fleet WHERE m.fleet = $1 AND m.name = $2`,
    [fleet, member],
  );
  return row;
}

/** In the roster's order. Their steps count as asked for now. */
export async function writeRoster(
  sql: Sql,
  fleet: string,
  members: readonly (MemberProgress & { params: JsonObject })[],
): Promise<void> {
  await forRows(
    sql,
    members.map((member, position) => ({
      ...member,
      position,
      params: sealed('fleet_members.params', member.params),
    })),
    `INSERT INTO dibs.fleet_members AS m (fleet, name, position, params, stack_id, step, awaited, error, ticket)
     SELECT $2, name, position, params::json, "stackId", step, awaited, error, (SELECT nextval('dibs.tickets'))
       FROM jsonb_to_recordset($1)
         AS r(name text, position integer, params text, "stackId" uuid, step text, awaited integer, error text)
         ON CONFLICT ON CONSTRAINT one_member_per_name DO UPDATE
        SET position = excluded.position, params = excluded.params, stack_id = excluded.stack_id, step = excluded.step,
            awaited = excluded.awaited, error = excluded.error, ticket = excluded.ticket,
            generated = CASE WHEN m.stack_id = excluded.stack_id THEN m.generated END`,
    fleet,
  );
}

/** A member that is given a step which it did not have gets a new ticket with it. */
export async function updateMembers(
  sql: Sql,
  fleet: string,
  members: readonly MemberProgress[],
): Promise<void> {
  await forRows(
    sql,
    members.map(({ name, stackId, step, awaited, error }) => ({ name, stackId, step, awaited, error })),
    `UPDATE dibs.fleet_members m
        SET stack_id = r."stackId", step = r.step, awaited = r.awaited, error = r.error,
            ticket = CASE WHEN r.step IS NULL OR r.step = m.step THEN m.ticket ELSE nextval('dibs.tickets') END
       FROM jsonb_to_recordset($1) AS r(name text, "stackId" uuid, step text, awaited integer, error text)
      WHERE m.fleet = $2 AND m.name = r.name`,
    fleet,
  );
}

export async function keepGenerated(
  sql: Sql,
  fleet: string,
  member: string,
  generated: object,
): Promise<void> {
  await sql.query('UPDATE dibs.fleet_members SET generated = $3::text::json WHERE fleet = $1 AND name = $2', [
    fleet,
    member,
    sealed('fleet_members.generated', generated),
  ]);
}

/** The fleet's spec, which may hold secrets, goes with its last member. */
export async function deleteMembers(sql: Sql, fleet: string, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  await sql.query('DELETE FROM dibs.fleet_members WHERE fleet = $1 AND name = ANY($2)', [fleet, names]);
  await sql.query(
    `UPDATE dibs.fleets f SET orders = NULL, digest = NULL
      WHERE name = $1 AND NOT EXISTS (SELECT FROM dibs.fleet_members WHERE fleet = f.name)`,
    [fleet],
  );
}

/** Forgets fleets that have had no stack for as long as a stack's record is kept. */
export async function pruneFleets(sql: Sql, retentionMs: number, limit: number): Promise<number> {
  const rows = await sql.query(
    `WITH old AS MATERIALIZED (
       SELECT name, version FROM dibs.fleets f
        WHERE updated_at < (SELECT ${fromNow('-$1')})
          AND NOT EXISTS (SELECT FROM dibs.fleet_members m JOIN dibs.stacks s USING (stack_id)
                           WHERE m.fleet = f.name
                             AND (m.step = 'reset' OR s.holds_claims OR s.cleaned_at >= (SELECT ${fromNow('-$1')})))
        LIMIT $2),
     unmoved AS MATERIALIZED (SELECT name FROM dibs.fleets f JOIN old USING (name, version) FOR UPDATE OF f SKIP LOCKED)
     DELETE FROM dibs.fleets f USING unmoved WHERE f.name = unmoved.name
     RETURNING 1`,
    [retentionMs, limit],
  );
  return rows.length;
}
