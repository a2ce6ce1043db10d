/** What custom resources' providers have been asked, and what they have answered. */
import { randomUUID } from 'node:crypto';
import { LIMITS } from '../model/limits.ts';
import type { ObjectRecord } from '../model/records.ts';
import type { ProviderAnswer } from '../model/wire/provider-answer.ts';
import { type Database, exists, ms, type Sql } from './database.ts';
import { OBJECT_COLUMNS } from './objects.ts';
import { sealed } from './sealed-columns.ts';
import { hashOf, newSecretUrl } from './signals.ts';
import { addSecrets } from './stack-secrets.ts';
import { lockStacks } from './stacks.ts';

/** `create`, `update` or `keep` brings the object into being. `undo` and `delete` take it away. */
export type RequestKind = 'create' | 'update' | 'keep' | 'undo' | 'delete';

export interface ProviderRequest {
  id: string;
  kind: RequestKind;
  /** What it is about; empty for a create. */
  physicalId: string;
  url: string;
  /** Since it last left. */
  ageMs: number;
  /** Lambda is known to have taken it. */
  delivered: boolean;
  /** In the order of their arrival. There are several if it was carried out more than once. */
  answers: ProviderAnswer[];
}

export interface Generation extends ObjectRecord {
  requests: ProviderRequest[];
  /** It has a task that deletes it. */
  isLeaving: boolean;
  /** Its revision asked for it to be replaced. */
  isForced: boolean;
}

/** All the objects, newest first, that stand or have stood for the same resource as the one with this token. */
export function readGenerations(sql: Sql, token: string): Promise<Generation[]> {
  return sql.query(
    `SELECT ${OBJECT_COLUMNS},
            ${exists("SELECT FROM dibs.tasks t WHERE t.object_id = o.object_id AND t.action = 'delete'")} AS "isLeaving",
            ${exists(`SELECT FROM dibs.revisions v WHERE (v.stack_id, v.revision) = (o.stack_id, o.added_in)
                       AND jsonb_exists(v.terms -> 'replaces', o.blueprint ->> 'key')`)} AS "isForced",
            (SELECT coalesce(json_agg(r), '[]') FROM (
               SELECT request_id AS id, kind, physical_id AS "physicalId", url, delivered, answers,
                      ${ms('clock_timestamp()')} - ${ms('sent_at')} AS "ageMs"
                 FROM dibs.provider_requests WHERE object_id = o.object_id) r) AS requests
       FROM dibs.objects o JOIN dibs.objects own USING (stack_id, resource_name, type)
      WHERE own.token = $1
      ORDER BY o.added_in DESC`,
    [token],
  );
}

/**
 * Committed before the request leaves. A repeat keeps its id and its URL. Undefined if the object is going and
 * this would bring it into being: the objects that it was to replace rely on no such request starting.
 */
export async function openRequest(
  sql: Sql,
  objectId: string,
  { kind, physicalId }: Pick<ProviderRequest, 'kind' | 'physicalId'>,
  base: string,
): Promise<Pick<ProviderRequest, 'id' | 'url'> | undefined> {
  const { path, hash } = newSecretUrl('/signals/custom');
  const [row] = await sql.query<Pick<ProviderRequest, 'id' | 'url'>>(
    `INSERT INTO dibs.provider_requests (request_id, object_id, kind, physical_id, secret_hash, url, answers)
     SELECT $1, object_id, $3, $4, decode($5, 'hex'), $6, $7::text::jsonb FROM dibs.objects
      WHERE object_id = $2 AND (fate = 'kept' OR $3 IN ('undo', 'delete'))
        FOR SHARE
         ON CONFLICT (object_id, kind, md5(physical_id)) DO UPDATE SET sent_at = clock_timestamp()
     RETURNING request_id AS id, url`,
    [
      randomUUID(),
      objectId,
      kind,
      sealed('provider_requests.physical_id', physicalId),
      hash,
      sealed('provider_requests.url', base + path),
      sealed('provider_requests.answers', []),
    ],
  );
  return row;
}

/** With `answer`, for a request that nobody need be sent. */
export async function recordDelivery(sql: Sql, requestId: string, answer?: ProviderAnswer): Promise<void> {
  await sql.query(
    `UPDATE dibs.provider_requests SET delivered = true, answers = coalesce($2::text::jsonb, answers)
      WHERE request_id = $1`,
    [requestId, sealed('provider_requests.answers', answer && [answer])],
  );
}

/** So that the next attempt is a new request. */
export async function dropRequest(sql: Sql, requestId: string): Promise<void> {
  await sql.query('DELETE FROM dibs.provider_requests WHERE request_id = $1', [requestId]);
}

/** An answer commits together with the masks for its `secrets`, so nothing can show them in between. */
export function recordAnswer(
  database: Database,
  secret: string,
  answer: ProviderAnswer,
  secrets: readonly string[],
): Promise<'recorded' | 'repeated' | 'full' | 'unknown'> {
  return database.transaction(async (sql) => {
    const find = async (): Promise<
      { id: string; objectId: string; stackId: string; answers: ProviderAnswer[] }[]
    > =>
      sql.query(
        `SELECT request_id AS id, object_id AS "objectId", stack_id AS "stackId", answers
           FROM dibs.provider_requests JOIN dibs.objects USING (object_id) WHERE secret_hash = decode($1, 'hex')`,
        [hashOf(secret)],
      );
    await lockStacks(
      sql,
      (await find()).map(({ stackId }) => stackId),
    );
    const [request] = await find();
    if (!request) return 'unknown';
    const { answers } = request;
    if (answers.some((each) => each.success === answer.success && each.physicalId === answer.physicalId))
      return 'repeated';
    if (answers.length >= LIMITS.providerAnswers) return 'full';
    await addSecrets(sql, request.stackId, secrets);
    await sql.query(
      'UPDATE dibs.provider_requests SET delivered = true, answers = $2::text::jsonb WHERE request_id = $1',
      [request.id, sealed('provider_requests.answers', [...answers, answer])],
    );
    // Waking the task early is optional, so a locked row is skipped.
    await sql.query(
      `UPDATE dibs.tasks SET run_at = statement_timestamp() WHERE object_id IN (
         SELECT object_id FROM dibs.tasks
          WHERE object_id = $1 AND waiting_on < 1 AND lease_token IS NULL AND run_at > statement_timestamp()
            FOR NO KEY UPDATE SKIP LOCKED)`,
      [request.objectId],
    );
    return 'recorded';
  });
}
