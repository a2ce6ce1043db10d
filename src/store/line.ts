/** The requests that wait for others' claims or for room in a quota. A row is written under its stack's lock. */
import { exists, forKeys, forRows, lockAdvisory, type Sql } from './database.ts';
import { isOvertaken } from './order.ts';
import { sealed } from './sealed-columns.ts';

export interface LineEntry {
  stackId: string;
  place: number;
  team: string;
  name: string;
  lacks: string[];
  lapsed: boolean;
  /** It is a change, and a later request has taken effect on its stack. */
  overtaken: boolean;
}

export interface NewLineEntry extends Pick<LineEntry, 'stackId' | 'team' | 'name' | 'lacks'> {
  /** The back of the line unless set. */
  place?: number;
  ticket?: number;
  sequence?: number;
  request: object;
  digest: string;
  wants: object;
  topics: string[];
}

/** An expression for how far the stack with that id is from the front, among those that want what it lacks. */
export function positionOf(stackId: string): string {
  return `(SELECT 1 + (SELECT count(*)::int FROM dibs.line ahead WHERE ahead.place < l.place AND ahead.topics && l.lacks)
             FROM dibs.line l WHERE l.stack_id = ${stackId})`;
}

/** Those who join the line, and those who want something that it wants, take turns. */
export function lockLine(sql: Sql): Promise<void> {
  return lockAdvisory(sql, ['the line']);
}

export async function isAnyoneInLine(sql: Sql): Promise<boolean> {
  return (await sql.query('SELECT FROM dibs.line LIMIT 1')).length > 0;
}

/** Returns how many requests the team then has waiting. */
export async function insertLineEntry(sql: Sql, entry: NewLineEntry): Promise<number> {
  const { stackId, place, team, name, ticket, sequence, request, digest, wants, topics, lacks } = entry;
  const [row] = await sql.query<{ waiting: number }>(
    `INSERT INTO dibs.line (stack_id, place, team, name, ticket, sequence, request, digest, wants, topics, lacks)
     VALUES ($1, coalesce($2, nextval('dibs.tickets')), $3, $4, $5, $6, $7::text::json, $8, $9::text::jsonb, $10, $11)
     RETURNING 1 + (SELECT count(*)::int FROM dibs.line WHERE team = $3) AS waiting`,
    [
      stackId,
      place,
      team,
      name,
      ticket,
      sequence,
      sealed('line.request', request),
      sealed('line.digest', digest),
      sealed('line.wants', wants),
      sealed('line.topics', topics),
      sealed('line.lacks', lacks),
    ],
  );
  return row?.waiting ?? 0;
}

export async function deleteLineEntry(sql: Sql, stackId: string): Promise<void> {
  await sql.query('DELETE FROM dibs.line WHERE stack_id = $1', [stackId]);
}

/** From the front: everyone, or those who want any of these. */
export function readLine(sql: Sql, topics?: readonly string[]): Promise<LineEntry[]> {
  return sql.query(
    `SELECT l.stack_id AS "stackId", place::float8, l.team, l.name, lacks,
            (SELECT expires_at <= statement_timestamp() FROM dibs.stacks s WHERE s.stack_id = l.stack_id) AS lapsed,
            ${exists(`SELECT FROM dibs.request_order o
                     WHERE (o.team, o.name) = (l.team, l.name) AND ${isOvertaken('l')}`)} AS overtaken
       FROM dibs.line l ${topics ? 'WHERE topics && $1' : ''} ORDER BY l.place`,
    topics ? [sealed('line.topics', topics)] : [],
  );
}

export function readWants<Wants>(
  sql: Sql,
  ids: readonly string[],
): Promise<{ stackId: string; wants: Wants }[]> {
  return forKeys(sql, ids, 'SELECT stack_id AS "stackId", wants FROM dibs.line WHERE stack_id = ANY($1)');
}

export interface WaitingRequest<Request, Wants> {
  stackId: string;
  place: number;
  topics: string[];
  request: Request;
  wants: Wants;
}

export async function readWaitingRequest<Request, Wants>(
  sql: Sql,
  { team, name }: Pick<LineEntry, 'team' | 'name'>,
): Promise<WaitingRequest<Request, Wants> | undefined> {
  const [row] = await sql.query<WaitingRequest<Request, Wants>>(
    `SELECT stack_id AS "stackId", place::float8, topics, request, wants FROM dibs.line WHERE (team, name) = ($1, $2)`,
    [team, name],
  );
  return row;
}

export async function readPosition(sql: Sql, stackId: string): Promise<number | undefined> {
  const [row] = await sql.query<{ position: number | null }>(`SELECT ${positionOf('$1')} AS position`, [
    stackId,
  ]);
  return row?.position ?? undefined;
}

/** It affects only the positions that are shown, so a locked row is left for the next pass. */
export async function updateLacks(
  sql: Sql,
  entries: readonly Pick<LineEntry, 'stackId' | 'lacks'>[],
): Promise<void> {
  await forRows(
    sql,
    entries.map(({ stackId, lacks }) => ({ stackId, lacks: sealed('line.lacks', lacks) })),
    `WITH free AS MATERIALIZED (
       SELECT stack_id, r.lacks FROM jsonb_to_recordset($1) AS r("stackId" uuid, lacks text[])
         JOIN dibs.line l ON l.stack_id = r."stackId" FOR UPDATE OF l SKIP LOCKED)
     UPDATE dibs.line l SET lacks = free.lacks FROM free WHERE l.stack_id = free.stack_id`,
  );
}

/** For a change that has been admitted: its record in the line now leads to the stack that it changed. */
export async function pointToStack(sql: Sql, recordId: string, stackId: string): Promise<void> {
  await sql.query('UPDATE dibs.stacks SET admitted_to = $2 WHERE stack_id = $1', [recordId, stackId]);
}
