/** A typed client for the Dibs API. It has no dependencies, and runs in Node and in browsers. */

import { parseDuration } from '../model/duration.ts';
import type { LogAction, LogResult, Role, StackStatus } from '../model/statuses.ts';
import type { AuditRow } from '../model/wire/audit.ts';
import type { Asset, DriftItem, Plan, Submission } from '../model/wire/change.ts';
import type { Fleet, FleetPlan, FleetRequest, FleetSummary } from '../model/wire/fleet.ts';
import type * as Installation from '../model/wire/installation.ts';
import type { AppliedPool, Pool, PoolSetting, PoolSummary, TakeRequest } from '../model/wire/pool.ts';
import type { Page } from '../model/wire/problem.ts';
import type { AppliedRevision, RevisionDiff, RollbackPlan, RollbackRequest } from '../model/wire/revision.ts';
import type { Admitted, LogRow, Revision, Stack, StackSummary } from '../model/wire/stack.ts';
import type { Trust, TrustRequest } from '../model/wire/trusts.ts';
import type { CreatedWebhook, Delivery, Webhook, WebhookRequest } from '../model/wire/webhooks.ts';
import type { Why } from '../model/wire/why.ts';
import { type Call, type ClientOptions, type Query, sleep, Transport } from './transport.ts';

export { documentsIn } from '../model/documents.ts';
export { formatDuration } from '../model/duration.ts';
export type {
  EventType,
  LogAction,
  LogResult,
  ResourceStatus,
  Role,
  StackStatus,
} from '../model/statuses.ts';
export { EVENT_TYPES, LOG_ACTIONS, LOG_RESULTS, STACK_STATUSES } from '../model/statuses.ts';
export type { AuditAction, AuditRow } from '../model/wire/audit.ts';
export type { Asset, DriftItem, FieldChange, Plan, PlannedChange, Submission } from '../model/wire/change.ts';
export type { Fleet, FleetMember, FleetPlan, FleetRequest, FleetSummary } from '../model/wire/fleet.ts';
export type {
  Account,
  AddressSpace,
  Grant,
  HeldClaim,
  HoldCounts,
  IssuedToken,
  Orphan,
  Overview,
  Quota,
  Token,
} from '../model/wire/installation.ts';
export type {
  AppliedPool,
  Pool,
  PoolMember,
  PoolSetting,
  PoolSummary,
  TakeRequest,
} from '../model/wire/pool.ts';
export type { Conflict, Holder, Page, Problem, SpecIssue } from '../model/wire/problem.ts';
export type { AppliedRevision, RevisionDiff, RollbackPlan, RollbackRequest } from '../model/wire/revision.ts';
export type {
  Admitted,
  LogDetail,
  LogRow,
  Resource,
  Revision,
  Stack,
  StackSummary,
  Task,
} from '../model/wire/stack.ts';
export type { Trust, TrustRequest } from '../model/wire/trusts.ts';
export type {
  CreatedWebhook,
  Delivery,
  Webhook,
  WebhookEvent,
  WebhookRequest,
} from '../model/wire/webhooks.ts';
export type { Wait, Why } from '../model/wire/why.ts';
export { type FormerResource, formerResources } from './history.ts';
export { ApiError, type ClientOptions } from './transport.ts';

export type Paging = { limit?: number; cursor?: string };
export type StackFilter = Paging & {
  status?: StackStatus[];
  team?: string;
  label?: string[];
  labelPart?: string[];
  q?: string;
  live?: boolean;
  /** False leaves out the records of changes that were refused. */
  refusedChanges?: boolean;
};
export type LogFilter = Paging & {
  /** All stacks unless set. */
  stack?: string;
  /** With `stack`, also the other stacks that have had its name. Not for `follow`. */
  namesakes?: boolean;
  resource?: string;
  /** A final `*` stands for anything. */
  actor?: string;
  action?: LogAction[];
  result?: LogResult[];
  since?: string;
  until?: string;
  /** Start with the last `limit` rows. */
  tail?: boolean;
};
export type AuditFilter = Paging & { actor?: string; action?: string; since?: string; until?: string };
export type QuotaSubject = { team: string; type: string } | { account: string; region: string; type: string };
export type GrantRequest = Omit<Installation.Grant, 'account'> & { account?: string };

export interface SubmitOptions {
  /** A fresh one unless set, so that the client's own retries are safe. */
  idempotencyKey?: string;
  /** A plan's `ifMatch`, or that of `asSeen`. */
  ifMatch?: string;
}

export interface ActionOptions extends SubmitOptions {
  /** Act only if the stack has one of these statuses. */
  ifStatus?: StackStatus[];
}

export interface WaitOptions<State = Stack> {
  signal?: AbortSignal;
  /** Called with each state that is read, and awaited. */
  onProgress?(state: State): unknown;
  /** Ends the wait sooner, if it returns true. */
  until?(state: State): boolean;
}

/** `repeat` is true if nothing new was admitted: the same stack, or no change. */
export type Submitted = Admitted & { repeat: boolean };

const FOLLOW_AGAIN_MS = 250;

/** Whether nothing more will happen to a stack by itself, or nothing but GC's retries. */
export function isSettled({ status, cleanedUp, resources }: Stack): boolean {
  if (status !== 'FAILED' && status !== 'DELETING')
    return cleanedUp || ['COMPLETE', 'DEGRADED', 'HELD'].includes(status);
  return resources.every(
    ({ status: state, task }) =>
      !task || task.state === 'blocked' || (state === 'ORPHANED' && task.state === 'waiting'),
  );
}

/** A wait looks often at first and then once a second, so that its cost and its lateness both stay small. */
function longerPause(pauseMs: number): number {
  return Math.min(pauseMs * 1.4, 1000);
}

/** Every item of a list, page after page. */
export async function* everyItem<Item>(list: (paging: Paging) => Promise<Page<Item>>): AsyncGenerator<Item> {
  let cursor: string | undefined;
  do {
    const page = await list({ limit: 1000, cursor });
    yield* page.items;
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined);
}

/**
 * The precondition that a stack is still as it was read. A build may move on, but a hold or a request in line
 * must still be one, since until then there is nothing to lose.
 */
export function asSeen({
  id,
  revision,
  status,
}: Pick<StackSummary, 'id' | 'revision' | 'status'>): ActionOptions {
  return {
    ifMatch: `"${revision}@${id}"`,
    ifStatus: status === 'HELD' || status === 'QUEUED' ? [status] : undefined,
  };
}

/** For `idempotencyKey`. */
export function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join('-');
}

function headersFor({ idempotencyKey = randomKey(), ifMatch }: SubmitOptions): Call['headers'] {
  return { 'idempotency-key': idempotencyKey, 'if-match': ifMatch };
}

function quotaPath(subject: QuotaSubject): string[] {
  return [
    'quotas',
    ...('team' in subject ? [subject.team] : [subject.account, subject.region]),
    subject.type,
  ];
}

/** Wherever a method takes `stack`, an id or a name will do. A refusal is an `ApiError` with the code `refused`. */
export class Dibs {
  readonly #http: Transport;
  readonly #signal: AbortSignal | undefined;

  constructor(options: ClientOptions) {
    this.#http = new Transport(options);
    this.#signal = options.signal;
  }

  /** Creates a stack. Never changes one. */
  submit(submission: Submission, options?: SubmitOptions): Promise<Submitted> {
    return this.#admit('POST', ['stacks'], submission, options);
  }

  /** Creates or changes a stack. */
  apply(stack: string, submission: Submission, options?: SubmitOptions): Promise<Submitted> {
    return this.#admit('PUT', ['stacks', stack], submission, options);
  }

  plan(submission: Submission): Promise<Plan> {
    return this.#http.json({ method: 'POST', path: ['plans'], body: submission });
  }

  /** Uploads an archive that a submission's `assets` name. `digest` is `sha256:` and its hash in hexadecimal. */
  uploadAsset(digest: string, content: Uint8Array): Promise<Asset> {
    const headers = { 'content-type': 'application/octet-stream' };
    return this.#http.json({ method: 'PUT', path: ['assets', digest], body: content, headers });
  }

  stacks(filter?: StackFilter): Promise<Page<StackSummary>> {
    return this.#get(['stacks'], { ...filter, brief: true });
  }

  /** With `reveal`, its outputs show their secrets, and the audit trail says so. */
  stack(stack: string, options?: { reveal?: boolean }): Promise<Stack> {
    return this.#get(['stacks', stack], { reveal: options?.reveal });
  }

  /** What failed, or what the stack waits for, and what to do next. */
  why(stack: string): Promise<Why> {
    return this.#get(['stacks', stack, 'why']);
  }

  /** Resolves once the stack has settled, however it ended. */
  async wait(stack: string, { signal = this.#signal, onProgress, until }: WaitOptions = {}): Promise<Stack> {
    for (let [id, pauseMs] = [stack, 20]; ; pauseMs = longerPause(pauseMs)) {
      const current = await this.#http.json<Stack>({ method: 'GET', path: ['stacks', id], signal });
      // A change that waited in line goes on in the stack that it was for.
      id = current.admittedTo ?? current.id;
      if (current.admittedTo) continue;
      await onProgress?.(current);
      if (isSettled(current) || until?.(current)) return current;
      await sleep(pauseMs + current.resources.length / 2, signal);
    }
  }

  /** `overrideProtect` is for admins. */
  destroy(
    stack: string,
    {
      sequence,
      overrideProtect,
      ...options
    }: ActionOptions & { sequence?: number; overrideProtect?: boolean } = {},
  ): Promise<Stack> {
    return this.#act(
      { method: 'DELETE', path: ['stacks', stack], query: { sequence, overrideProtect } },
      options,
    );
  }

  commit(
    stack: string,
    { revision, ...options }: ActionOptions & { revision?: number } = {},
  ): Promise<Stack> {
    return this.#act({ method: 'POST', path: ['stacks', stack, 'commit'], query: { revision } }, options);
  }

  /** Ends the hold on a new stack or on a change. It never deletes anything. */
  cancel(stack: string, options?: ActionOptions): Promise<Stack> {
    return this.#act({ method: 'POST', path: ['stacks', stack, 'cancel'] }, options);
  }

  /** With `from`, only if the stack's `expiresAt` is still that. */
  extend(
    stack: string,
    by: string,
    { from, ...options }: ActionOptions & { from?: string } = {},
  ): Promise<Stack> {
    return this.#act({ method: 'POST', path: ['stacks', stack, 'extend'], body: { by, from } }, options);
  }

  revisions(stack: string, paging?: Paging): Promise<Page<Revision>> {
    return this.#get(['stacks', stack, 'revisions'], paging);
  }

  /** Its spec and parameters, with secrets masked. */
  revision(stack: string, revision: number): Promise<AppliedRevision> {
    return this.#get(['stacks', stack, 'revisions', String(revision)]);
  }

  diff(stack: string, revisions?: { from?: number; to?: number }): Promise<RevisionDiff> {
    return this.#get(['stacks', stack, 'diff'], revisions);
  }

  planRollback(stack: string, request: RollbackRequest = {}): Promise<RollbackPlan> {
    return this.#http.json({ method: 'POST', path: ['stacks', stack, 'rollback', 'plan'], body: request });
  }

  /** Applies an earlier revision again, as a new one. */
  rollback(stack: string, request: RollbackRequest = {}, options?: SubmitOptions): Promise<Submitted> {
    return this.#admit('POST', ['stacks', stack, 'rollback'], request, options);
  }

  drift(stack: string): Promise<Page<DriftItem>> {
    return this.#get(['stacks', stack, 'drift']);
  }

  repair(stack: string, options: { allowDestroy?: boolean } = {}): Promise<Submitted> {
    return this.#admit('POST', ['stacks', stack, 'repair'], options);
  }

  /** Creates or changes a fleet. Its new members are admitted all or none. */
  applyFleet(fleet: string, request: FleetRequest): Promise<Fleet> {
    return this.#http.json({ method: 'PUT', path: ['fleets', fleet], body: request });
  }

  planFleet(fleet: string, request: FleetRequest): Promise<FleetPlan> {
    return this.#http.json({ method: 'POST', path: ['fleets', fleet, 'plan'], body: request });
  }

  fleets(paging?: Paging): Promise<Page<FleetSummary>> {
    return this.#get(['fleets'], paging);
  }

  /** `brief` leaves out the members' outputs. */
  fleet(fleet: string, options?: { brief?: boolean; reveal?: boolean }): Promise<Fleet> {
    return this.#get(['fleets', fleet], options);
  }

  /** Resolves once its rollout has finished or stopped. What it reads is `brief`. */
  async waitForFleet(
    fleet: string,
    { signal = this.#signal, onProgress, until }: WaitOptions<Fleet> = {},
  ): Promise<Fleet> {
    for (let pauseMs = 20; ; pauseMs = longerPause(pauseMs)) {
      const current = await this.#http.json<Fleet>({
        method: 'GET',
        path: ['fleets', fleet],
        query: { brief: true },
        signal,
      });
      await onProgress?.(current);
      if (!['IN_PROGRESS', 'DELETING'].includes(current.status) || until?.(current)) return current;
      await sleep(pauseMs + current.size / 2, signal);
    }
  }

  resetMember(fleet: string, member: string, options?: SubmitOptions): Promise<Fleet> {
    return this.#act({ method: 'POST', path: ['fleets', fleet, 'members', member, 'reset'] }, options);
  }

  destroyFleet(fleet: string): Promise<Fleet> {
    return this.#http.json({ method: 'DELETE', path: ['fleets', fleet] });
  }

  log({ stack, ...query }: LogFilter = {}): Promise<Page<LogRow>> {
    return this.#get(stack === undefined ? ['log'] : ['stacks', stack, 'log'], query);
  }

  /** Each row once, in order, across reconnects, until the loop is left or the signal fires. */
  async *follow(
    { stack, tail, ...query }: LogFilter = {},
    signal: AbortSignal | undefined = this.#signal,
  ): AsyncGenerator<LogRow> {
    // By id, so that a reconnect cannot land on a newer stack of the same name.
    const path = stack === undefined ? ['log'] : ['stacks', (await this.stack(stack)).id, 'log'];
    try {
      // The tail is read once, as a page. Asked for again after a reconnect, it would skip what came meanwhile.
      const last =
        tail && query.cursor === undefined
          ? await this.#http.json<Page<LogRow>>({ method: 'GET', path, query: { ...query, tail }, signal })
          : undefined;
      yield* last?.items ?? [];
      for (let cursor = last?.items.at(-1)?.id ?? query.cursor; ; await sleep(FOLLOW_AGAIN_MS, signal)) {
        for await (const data of this.#http.events({
          method: 'GET',
          path,
          query: { ...query, cursor },
          signal,
        })) {
          const row: LogRow = JSON.parse(data);
          cursor = row.id;
          yield row;
        }
      }
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
  }

  pools(): Promise<Page<PoolSummary>> {
    return this.#get(['pools']);
  }

  pool(pool: string): Promise<Pool> {
    return this.#get(['pools', pool]);
  }

  /** Creates or changes a pool. */
  applyPool(pool: string, setting: PoolSetting): Promise<AppliedPool> {
    return this.#http.json({ method: 'PUT', path: ['pools', pool], body: setting });
  }

  /** Stacks that have been taken stay. */
  destroyPool(pool: string): Promise<Pool> {
    return this.#http.json({ method: 'DELETE', path: ['pools', pool] });
  }

  /** Resolves to a stack that is built and is now yours. Destroying it gives it back. */
  take(
    pool: string,
    request: TakeRequest = {},
    { idempotencyKey = randomKey(), signal }: { idempotencyKey?: string; signal?: AbortSignal } = {},
  ): Promise<Stack> {
    return this.#http.json({
      method: 'POST',
      path: ['pools', pool, 'take'],
      body: request,
      headers: { 'idempotency-key': idempotencyKey },
      waitsMs: parseDuration(request.queue ?? ''),
      signal,
    });
  }

  claims(filter?: Paging & { q?: string; stack?: string }): Promise<Page<Installation.HeldClaim>> {
    return this.#get(['claims'], filter);
  }

  ranges(paging?: Paging): Promise<Page<Installation.AddressSpace>> {
    return this.#get(['ranges'], paging);
  }

  holds(): Promise<Installation.HoldCounts> {
    return this.#get(['holds']);
  }

  orphans(paging?: Paging): Promise<Page<Installation.Orphan>> {
    return this.#get(['orphans'], paging);
  }

  retryOrphan(orphan: string): Promise<void> {
    return this.#act({ method: 'POST', path: ['orphans', orphan, 'retry'] });
  }

  abandonOrphan(orphan: string, options?: { idempotencyKey?: string }): Promise<void> {
    return this.#act({ method: 'POST', path: ['orphans', orphan, 'abandon'] }, options);
  }

  quotas(): Promise<Page<Installation.Quota>> {
    return this.#get(['quotas']);
  }

  setQuota(
    subject: QuotaSubject,
    setting: { capacity: number; overbook?: number },
  ): Promise<Installation.Quota> {
    return this.#http.json({ method: 'PUT', path: quotaPath(subject), body: setting });
  }

  removeQuota(subject: QuotaSubject): Promise<void> {
    return this.#http.json({ method: 'DELETE', path: quotaPath(subject) });
  }

  webhooks(): Promise<Page<Webhook>> {
    return this.#get(['webhooks']);
  }

  webhook(id: string): Promise<Webhook> {
    return this.#get(['webhooks', id]);
  }

  createWebhook(request: WebhookRequest): Promise<CreatedWebhook> {
    return this.#http.json({ method: 'POST', path: ['webhooks'], body: request, once: true });
  }

  removeWebhook(id: string): Promise<void> {
    return this.#http.json({ method: 'DELETE', path: ['webhooks', id] });
  }

  deliveries(webhook: string, filter?: Paging & { status?: Delivery['status'] }): Promise<Page<Delivery>> {
    return this.#get(['webhooks', webhook, 'deliveries'], filter);
  }

  tokens(): Promise<Page<Installation.Token>> {
    return this.#get(['tokens']);
  }

  /** With `stack`, the token is limited to that stack, and is of its team unless `team` is set. */
  createToken(request: {
    team?: string;
    stack?: string;
    role?: Role;
    name?: string;
    expiresIn?: string;
  }): Promise<Installation.IssuedToken> {
    return this.#http.json({ method: 'POST', path: ['tokens'], body: request, once: true });
  }

  revokeToken(id: string): Promise<Installation.Token> {
    return this.#http.json({ method: 'DELETE', path: ['tokens', id] });
  }

  trusts(): Promise<Page<Trust>> {
    return this.#get(['trusts']);
  }

  addTrust(trust: TrustRequest): Promise<Trust> {
    return this.#http.json({ method: 'POST', path: ['trusts'], body: trust });
  }

  removeTrust(id: string): Promise<void> {
    return this.#http.json({ method: 'DELETE', path: ['trusts', id] });
  }

  accounts(): Promise<Page<Installation.Account>> {
    return this.#get(['accounts']);
  }

  setAccount(
    name: string,
    setting: { roleArn: string; readerRoleArn?: string; externalId?: string },
  ): Promise<Installation.Account> {
    return this.#http.json({ method: 'PUT', path: ['accounts', name], body: setting });
  }

  removeAccount(name: string): Promise<void> {
    return this.#http.json({ method: 'DELETE', path: ['accounts', name] });
  }

  grants(): Promise<Page<Installation.Grant>> {
    return this.#get(['grants']);
  }

  addGrant(grant: GrantRequest): Promise<Installation.Grant> {
    return this.#http.json({ method: 'POST', path: ['grants'], body: grant });
  }

  removeGrant(grant: GrantRequest): Promise<void> {
    return this.#http.json({ method: 'DELETE', path: ['grants'], query: grant });
  }

  /** Newest first. */
  audit(filter?: AuditFilter): Promise<Page<AuditRow>> {
    return this.#get(['audit'], filter);
  }

  overview(): Promise<Installation.Overview> {
    return this.#get(['overview']);
  }

  #get<Result>(path: string[], query?: Query): Promise<Result> {
    return this.#http.json({ method: 'GET', path, query });
  }

  #act<Result>(call: Call, { ifStatus, ...options }: ActionOptions = {}): Promise<Result> {
    return this.#http.json({ ...call, query: { ...call.query, ifStatus }, headers: headersFor(options) });
  }

  async #admit(
    method: 'POST' | 'PUT',
    path: string[],
    body: object,
    options: SubmitOptions = {},
  ): Promise<Submitted> {
    const answer = await this.#http.exchange<Admitted>({ method, path, body, headers: headersFor(options) });
    return { ...answer.body, repeat: answer.status === 200 };
  }
}
