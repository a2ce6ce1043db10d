/** What the sweep for late arrivals and twins remembers and asks. */

import type { MarkedObject } from '../model/cloud.ts';
import { type JsonObject, sameJson } from '../model/json.ts';
import type { Progress } from '../model/progress.ts';
import type { Place } from '../model/statuses.ts';
import type { Orphan } from '../model/wire/installation.ts';
import { exists, forRows, fromNow, ms, Rows, type Sql } from './database.ts';
import { typeAmong } from './leases.ts';
import { pausesOver } from './pauses.ts';
import { sealed } from './sealed-columns.ts';

export interface SweepTarget extends Place {
  type: string;
}

const THIS_TARGET = '(account, region, type) = ($1, $2, $3)';
const valuesOf = ({ account, region, type }: SweepTarget): string[] => [account, region, type];

/** Committed before any call, so that every type and place in use is swept. */
export async function markInUse(sql: Sql, target: SweepTarget, mayDuplicate: boolean): Promise<void> {
  await sql.query(
    `INSERT INTO dibs.sweeps AS w (account, region, type, active_at)
     VALUES ($1, $2, $3, CASE WHEN $4 THEN clock_timestamp() END)
         ON CONFLICT (account, region, type) DO UPDATE SET active_at = excluded.active_at WHERE $4`,
    [...valuesOf(target), mayDuplicate],
  );
}

/** Committed before the report of an unanswered create call, so that no such call is forgotten. */
export async function markUnanswered(sql: Sql, target: SweepTarget): Promise<void> {
  await sql.query(
    `INSERT INTO dibs.sweeps (account, region, type, unanswered_at) VALUES ($1, $2, $3, clock_timestamp())
         ON CONFLICT (account, region, type) DO UPDATE SET unanswered_at = excluded.unanswered_at`,
    valuesOf(target),
  );
}

export async function addSweepTargets(sql: Sql, targets: readonly SweepTarget[]): Promise<void> {
  await forRows(
    sql,
    targets,
    `INSERT INTO dibs.sweeps (account, region, type)
     SELECT * FROM jsonb_to_recordset($1) AS r(account text, region text, type text) ORDER BY 1, 2, 3
         ON CONFLICT DO NOTHING`,
  );
}

export interface SweepPace {
  /** Between sweeps while an unanswered call may yet land, which is for `lateMs`, or a late arrival stays. */
  uncertainMs: number;
  lateMs: number;
  /** Between sweeps while an answered call may have been delivered twice, which shows within `duplicateMs`. */
  activeMs: number;
  duplicateMs: number;
  /** Between listings of anything else. */
  auditMs: number;
}

/**
 * Takes a target that is due, with unanswered calls first, so that no other daemon sweeps it too. A reason to sweep
 * lasts until a listing has begun late enough to see all that the calls made, however long cleanup was away.
 */
export async function takeSweepTarget(
  sql: Sql,
  types: readonly string[],
  pace: SweepPace,
): Promise<(SweepTarget & { auditDue: boolean }) | undefined> {
  const strays =
    'SELECT FROM dibs.strays s WHERE (s.account, s.region, s.type) = (w.account, w.region, w.type)';
  const unlisted = (since: string, forMs: string): string =>
    `${since} + ${forMs} * interval '1 millisecond' > coalesce(listed_at, '-infinity')`;
  const auditDue = `swept_at IS NULL OR listed_at IS NULL OR listed_at <= ${fromNow('-$6')}`;
  const rows = await sql.query<SweepTarget & { auditDue: boolean }>(
    `WITH due AS MATERIALIZED (
       SELECT account, region, type, ${auditDue} AS "auditDue" FROM dibs.sweeps w
        WHERE ${typeAmong('$1')}
          AND (swept_at IS NULL
               OR swept_at <= ${fromNow('-$2')}
                  AND (${unlisted('unanswered_at', '$3')} OR EXISTS (${strays} AND verdict IN ('stuck', 'undecided')))
               OR swept_at <= ${fromNow('-$4')}
                  AND (${unlisted('active_at', '$5')} OR EXISTS (${strays}) OR ${auditDue}))
          AND NOT EXISTS (SELECT FROM ${pausesOver('w')} AND next_try_at > clock_timestamp())
        ORDER BY ${unlisted('unanswered_at', '$3')} IS NOT TRUE, swept_at NULLS FIRST
        LIMIT 1
          FOR UPDATE SKIP LOCKED)
     UPDATE dibs.sweeps w SET swept_at = clock_timestamp() FROM due
      WHERE (w.account, w.region, w.type) = (due.account, due.region, due.type)
     RETURNING due.*`,
    [types, pace.uncertainMs, pace.lateMs, pace.activeMs, pace.duplicateMs, pace.auditMs],
  );
  return rows[0];
}

/** Whose a token is or was, and when its last create call left. An adopted object's token made none. */
export interface Origin {
  stackId: string;
  resource: string;
  region: string;
  sentAt: number | null;
}

/** What the database knows about a marked object and its token. */
export interface Evidence extends MarkedObject {
  /** Some stack has this very object, or is adopting it. */
  inUse: boolean;
  /** The token's object, if it still has one. */
  live: (Origin & { cloudId: string | null }) | null;
  retired: (Origin & { spared: string | null }) | null;
  /** When the last finished sweep began. */
  listedAt: number | null;
  /** When a create call of this type, in this account, was last found to be unanswered. */
  unansweredAt: number | null;
  /** An earlier sweep saw it while a call of ours could still have made it. */
  seenInTime: boolean;
}

/** One snapshot, taken after the listing: a token is committed before its call, so none can be missed. */
export function readEvidence(
  sql: Sql,
  target: SweepTarget,
  found: readonly MarkedObject[],
): Promise<Evidence[]> {
  return forRows(
    sql,
    found.map((each) => ({ ...each, id: sealed('objects.cloud_id', each.id), adopt: each.id })),
    `SELECT r.id, r.installation, r.token,
            ${exists('SELECT FROM dibs.objects WHERE cloud_id = r.id AND account = $2')}
              OR ${exists("SELECT FROM dibs.objects WHERE blueprint ->> 'adopt' = r.adopt AND account = $2")} AS "inUse",
            (SELECT json_build_object('stackId', stack_id, 'resource', resource_name, 'cloudId', cloud_id,
                                      'region', region,
                                      'sentAt', coalesce(progress_state -> 'sentAt', progress_state #> '{origin,sentAt}'))
               FROM dibs.objects WHERE token = known.token AND (account, type) = ($2, $3)) AS live,
            (SELECT json_build_object('stackId', stack_id, 'resource', resource_name, 'spared', spared,
                                      'region', region, 'sentAt', ${ms('sent_at')})
               FROM dibs.retired_tokens WHERE token = known.token AND (account, type) = ($2, $3)) AS retired,
            (SELECT ${ms('listed_at')} FROM dibs.sweeps WHERE (account, type, region) = ($2, $3, $4)) AS "listedAt",
            (SELECT ${ms('max(unanswered_at)')} FROM dibs.sweeps WHERE (account, type) = ($2, $3)) AS "unansweredAt",
            EXISTS (SELECT FROM dibs.strays
                     WHERE (account, type, region, cloud_id) = ($2, $3, $4, r.id)
                       AND verdict IN ('stuck', 'undecided')) AS "seenInTime"
       FROM jsonb_to_recordset($1) AS r(id text, adopt text, installation text, token text),
            LATERAL (SELECT CASE WHEN r.token ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN r.token::uuid END AS token) known`,
    target.account,
    target.type,
    target.region,
  );
}

export interface OpenRequest {
  token: string;
  stackId: string;
  resource: string;
  request: JsonObject;
}

/** Unanswered creates of a name or a position that left within the last `withinMs`, and whose claims are released. */
export function readOpenRequests(sql: Sql, target: SweepTarget, withinMs: number): Promise<OpenRequest[]> {
  return sql.query(
    `SELECT token, stack_id AS "stackId", resource_name AS resource, request FROM dibs.retired_tokens
      WHERE ${THIS_TARGET} AND request IS NOT NULL AND sent_at > ${fromNow('-$4')}`,
    [...valuesOf(target), withinMs],
  );
}

/** Whether some stack has made, or may be making, the very thing that an open request asked for. */
export async function isClaimed(
  sql: Sql,
  target: SweepTarget,
  cloudId: string,
  request: JsonObject,
): Promise<boolean> {
  const rows = await sql.query<{ progress: Progress | null }>(
    `SELECT NULL AS progress FROM dibs.objects WHERE cloud_id = $3 AND (account, type) = ($1, $2)
     UNION ALL
     SELECT o.progress_state FROM dibs.tasks t JOIN dibs.objects o USING (object_id)
      WHERE (o.account, o.type) = ($1, $2) AND o.cloud_id IS NULL AND o.progress_state ->> 'state' <> 'unsent'`,
    [target.account, target.type, sealed('objects.cloud_id', cloudId)],
  );
  return rows.some(
    ({ progress }) => !progress || ('request' in progress && sameJson(progress.request, request)),
  );
}

export async function closeRequest(sql: Sql, token: string): Promise<void> {
  await sql.query('UPDATE dibs.retired_tokens SET request = NULL WHERE token = $1', [token]);
}

export interface Stray {
  cloudId: string;
  /** `stuck` is ours, with a delete that failed. `undecided` may be ours, once its token's object has an id. */
  verdict: 'stuck' | 'undecided' | NonNullable<Orphan['cause']>;
  reason: string;
}

/** The end of a sweep. Only one that listed everything, starting `listingMs` ago, can say that an unmanaged object has gone. */
export async function recordSweep(
  sql: Sql,
  target: SweepTarget,
  strays: readonly Stray[],
  listingMs: number | undefined,
): Promise<void> {
  const rows = strays.map(({ cloudId, verdict, reason }) => ({
    cloudId: sealed('strays.cloud_id', cloudId),
    verdict,
    reason: sealed('strays.reason', reason),
  }));
  await sql.query(
    `WITH found AS (SELECT * FROM jsonb_to_recordset($4) AS r("cloudId" text, verdict text, reason text)),
          listed AS (UPDATE dibs.sweeps SET listed_at = ${fromNow('-$5')} WHERE ${THIS_TARGET} AND $6),
          vanished AS (DELETE FROM dibs.strays WHERE ${THIS_TARGET} AND ($6 OR verdict = 'stuck')
                          AND cloud_id NOT IN (SELECT "cloudId" FROM found))
     INSERT INTO dibs.strays AS s (account, region, type, cloud_id, verdict, reason)
     SELECT DISTINCT ON ("cloudId") $1, $2, $3, * FROM found ORDER BY "cloudId", verdict <> 'stuck'
         ON CONFLICT (account, region, type, cloud_id) DO UPDATE SET verdict = excluded.verdict, reason = excluded.reason
      WHERE (s.verdict, s.reason) <> (excluded.verdict, excluded.reason)`,
    [...valuesOf(target), new Rows(rows), listingMs ?? 0, listingMs !== undefined],
  );
}
