/** From a submission to yes or no. */

import { randomUUID } from 'node:crypto';
import { conflictsFor } from '../access/visibility.ts';
import { Batcher } from '../model/batcher.ts';
import { DibsError, isDibsError } from '../model/errors.ts';
import { Memo } from '../model/memo.ts';
import type { StackRecord } from '../model/records.ts';
import type { Caller } from '../model/statuses.ts';
import { TeamLimiter } from '../model/team-limiter.ts';
import type { Conflict } from '../model/wire/problem.ts';
import type { Admitted } from '../model/wire/stack.ts';
import { pipelined, type Sql } from '../store/database.ts';
import { contended } from '../store/errors.ts';
import { readKeys } from '../store/idempotency.ts';
import { appendLog } from '../store/log.ts';
import { noteSequence } from '../store/order.ts';
import { insertStacks, type NewStack, readLiveStack, readStacks } from '../store/stacks.ts';
import { refusalEntries } from '../store/transitions.ts';
import { newStackView, readStackView } from '../views/stack.ts';
import { requireAssets } from './assets.ts';
import { type Candidate, makeCandidate, newStack } from './candidate.ts';
import { AdmissionAborted, abortUnless, admitNewStacks, claimKeysOf, claimOrderOf } from './claim.ts';
import { arrivalConflicts } from './conflicts.ts';
import type { Context } from './context.ts';
import {
  decide,
  obstaclesTo,
  readSituation,
  readStateAtRevision,
  untilDecided,
  withTicket,
} from './decision.ts';
import { Intake } from './intake.ts';
import { canWaitFor, joinLine } from './line/join.ts';
import { LineServer } from './line/server.ts';
import { prepareCandidate } from './prepare.ts';
import * as refusals from './refusals.ts';
import type { GateInput, ParsedRequest } from './request.ts';
import { resolveSubmission } from './resolve.ts';
import { admitChange, readCurrentStack } from './revise.ts';

/** A batch gives up on a lock at once, and its members go on alone, so none waits for a name that it does not want. */
const BATCH_LOCK_TIMEOUT_MS = 20;
const BATCH_RESOURCES = 500;
const WAITING_FOR_LOCKS = 1000;

export interface Admission {
  /** Nothing new was admitted. */
  repeat: boolean;
  stack: Admitted;
}

function busy({ id, name, status }: StackRecord, conflict: Conflict, ticket?: number): DibsError {
  return new DibsError('busy', `The ${conflict.message}. ${conflict.advice}`, {
    stack: { id, name, status },
    conflicts: [conflict],
    ticket,
  });
}

export class Gate {
  /** Look-ups that requests share. */
  readonly memo = new Memo();
  readonly line: LineServer;
  readonly intake: Intake;
  readonly #lockWaits: TeamLimiter;
  readonly #newStacks: Batcher<Candidate, StackRecord>;

  constructor(readonly context: Context) {
    const { database, settings } = context;
    const pool = settings.DIBS_DATABASE_POOL;
    this.#lockWaits = new TeamLimiter({
      perTeam: Math.max(1, Math.floor(pool / 3)),
      inAll: Math.max(1, Math.floor((2 * pool) / 3)),
      mayWait: WAITING_FOR_LOCKS,
      refusal: "Too many of your team's requests are waiting for each other. Try again shortly.",
    });
    this.intake = new Intake(context);
    this.line = new LineServer(context, this.memo);
    const admit = (candidates: Candidate[], lockTimeoutMs?: number): Promise<StackRecord[]> =>
      database.transaction((sql) => admitNewStacks(sql, candidates, settings.DIBS_MAX_HOLDS), {
        lockTimeoutMs,
      });
    this.#newStacks = new Batcher({
      lanes: 2,
      capacity: BATCH_RESOURCES,
      weigh: ({ names }) => names.length,
      together: (candidates) => admit(candidates, BATCH_LOCK_TIMEOUT_MS),
      alone: async (candidate, batchError, batchSize) => {
        if (isDibsError(batchError, 'database-unavailable')) throw batchError;
        // A try with a short lock timeout comes first, so that only a request that is really blocked has to queue.
        const quick = batchSize > 1 ? admit([candidate], BATCH_LOCK_TIMEOUT_MS) : Promise.reject(batchError);
        const [stack] = await quick.catch((error: unknown) => {
          if (!isDibsError(error, 'contended')) throw error;
          return this.waitingForLocks(candidate.stack.team, () => admit([candidate]));
        });
        return stack as StackRecord;
      },
    });
  }

  /** For a transaction that may wait long for a lock. It keeps its connection meanwhile, so only a few may run. */
  waitingForLocks<Result>(team: string, work: () => Promise<Result>): Promise<Result> {
    const giveUpAt = performance.now() + this.context.settings.DIBS_DATABASE_TIMEOUT / 2;
    return this.#lockWaits.run(team, 1, () =>
      performance.now() > giveUpAt ? Promise.reject(contended()) : work(),
    );
  }

  #transaction<Result>({ caller }: ParsedRequest, work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.waitingForLocks(caller.team, () => this.context.database.transaction(work));
  }

  /** Throws a `refused` error that lists every conflict. */
  submit(input: GateInput): Promise<Admission> {
    return this.intake.take(input, (request) => this.#submit(request));
  }

  async #submit(arrived: ParsedRequest): Promise<Admission> {
    const { database } = this.context;
    const { mayChange, outline, ifMatch, order, submission } = arrived;
    // A repair uses what its stack has already, whoever uploaded it.
    if (!arrived.repairs)
      await requireAssets(database, arrived.caller.team, submission.source, submission.queueMs);
    // With nothing to look up, trying is cheaper than first asking whether it would work.
    const optimistic =
      !mayChange &&
      !outline.needsLookUps &&
      !ifMatch &&
      (submission.ticket ?? submission.sequence) === undefined;
    const request = optimistic ? arrived : await withTicket(database, arrived);
    if (order) await noteSequence(database, order);
    return untilDecided((tries) =>
      optimistic && tries === 0 ? this.#create(request, false) : this.#carryOut(request),
    );
  }

  async #carryOut(request: ParsedRequest): Promise<Admission> {
    const { database } = this.context;
    const replayed = await this.#replay(request);
    if (replayed) return replayed;
    const decision = decide(request, await readSituation(database, request));
    switch (decision.kind) {
      case 'create':
        return this.#create(request, true);
      case 'change':
        return this.#change(request, decision.live);
      case 'requeue':
        return this.#requeue(request, decision.live);
      case 'repeat':
        return this.#repeat(request, decision.live);
      case 'busy':
        throw busy(decision.live, decision.conflict, request.order?.ticket);
      case 'refuse':
        return this.#refuse(request, [decision.conflict], decision.changed);
    }
  }

  async #replay(request: ParsedRequest): Promise<Admission | undefined> {
    const { key } = request;
    const [answered] = await readKeys(this.context.database, key ? [key] : []);
    if (!key || !answered) return undefined;
    if (answered.digest !== key.digest) throw refusals.keyReused();
    return this.answerAgain(request.caller, answered.stackId, request.outline.compiled.warnings);
  }

  /** The answer to a repeat of the request that came to this stack. */
  async answerAgain(
    caller: Caller,
    stackId: string,
    warnings: Admitted['warnings'] = [],
  ): Promise<Admission> {
    const [stack] = await readStacks(this.context.database, [stackId]);
    if (stack?.status === 'INVALID')
      throw refusals.refusal(stack, conflictsFor(caller, stack.conflicts ?? []));
    const view = await readStackView(this.context, caller, stack?.admittedTo ?? stackId);
    return { repeat: true, stack: { ...view, warnings } };
  }

  /** It changes nothing, but it does overtake earlier requests that would. */
  async #repeat(request: ParsedRequest, seen: StackRecord): Promise<Admission> {
    await this.#transaction(request, async (sql) => {
      const candidates = [{ request: request, stack: seen }];
      const [keyWasNew, , live] = await pipelined([
        claimKeysOf(sql, candidates),
        claimOrderOf(sql, candidates),
        readLiveStack(sql, seen.name),
      ]);
      abortUnless(keyWasNew && live?.id === seen.id && live.revision === seen.revision);
    });
    return this.#answer(request, seen.id, true);
  }

  async #create(request: ParsedRequest, explainAbort: boolean): Promise<Admission> {
    const { context } = this;
    const candidate = await prepareCandidate(context, this.memo, request);
    try {
      abortUnless(
        candidate.conflicts.length + (await arrivalConflicts(context.database, candidate)).length === 0,
      );
      const stack = await this.#newStacks.add(candidate);
      if (stack.status === 'VALID') context.database.announce();
      return {
        repeat: false,
        stack: {
          warnings: candidate.resolution.compiled.warnings,
          ...newStackView(context, stack, candidate),
        },
      };
    } catch (error) {
      if (!(error instanceof AdmissionAborted) || !explainAbort) throw error;
      return this.#explain(request, candidate, undefined);
    }
  }

  async #change(request: ParsedRequest, live: StackRecord): Promise<Admission> {
    const { database } = this.context;
    const before = await readStateAtRevision(database, live);
    const resolution = await resolveSubmission(this.context, this.memo, { ...request, before });
    try {
      const changed = await this.#transaction(request, (sql) =>
        admitChange(sql, request, resolution, live, this.context.settings.DIBS_MAX_HOLDS),
      );
      if (changed) database.announce();
      return await this.#answer(request, live.id, !changed, resolution.compiled.warnings);
    } catch (error) {
      if (!(error instanceof AdmissionAborted)) throw error;
      return this.#explain(
        request,
        await makeCandidate(live.id, request, resolution, await readCurrentStack(database, before)),
        live,
      );
    }
  }

  async #requeue(request: ParsedRequest, waiting: StackRecord): Promise<Admission> {
    const candidate = await prepareCandidate(this.context, this.memo, request);
    return this.#queueOrRefuse(
      candidate,
      request,
      waiting,
      await obstaclesTo(this.context, candidate, waiting),
    );
  }

  /** Queues or refuses a candidate whose admission was aborted. Aborts again, for a retry, if nothing blocks it now. */
  async #explain(
    request: ParsedRequest,
    candidate: Candidate,
    seen: StackRecord | undefined,
  ): Promise<Admission> {
    const conflicts = await obstaclesTo(this.context, candidate, seen);
    abortUnless(conflicts.length > 0);
    return this.#queueOrRefuse(candidate, request, seen, conflicts);
  }

  async #queueOrRefuse(
    candidate: Candidate,
    request: ParsedRequest,
    seen: StackRecord | undefined,
    conflicts: Conflict[],
  ): Promise<Admission> {
    if (!request.submission.queueMs || !canWaitFor(conflicts, candidate))
      return this.#refuse(request, conflicts, seen?.status === 'QUEUED' ? undefined : seen);
    const id = await this.#transaction(request, (sql) => joinLine(sql, candidate, seen, conflicts));
    const { stack } = await this.#answer(request, id, false, candidate.resolution.compiled.warnings);
    return { repeat: false, stack: stack.status === 'QUEUED' ? { ...stack, conflicts } : stack };
  }

  /** A refusal is a stack of its own, which holds nothing, even when what it refuses is a change. */
  async #refuse(request: ParsedRequest, conflicts: Conflict[], changed?: StackRecord): Promise<never> {
    const actor = request.caller.name;
    const refused: NewStack = {
      ...newStack(randomUUID(), request, request.outline.compiled),
      status: 'INVALID',
      holdsClaims: false,
      lifetimeMs: null,
      endsAt: undefined,
      changeTo: changed?.id,
      conflicts,
      reason: refusals.summarise(conflicts),
    };
    const stack = await this.context.database.transaction(async (sql) => {
      abortUnless(await claimKeysOf(sql, [{ request: request, stack: refused }]));
      const [stacks] = await pipelined([
        insertStacks(sql, [refused]),
        appendLog(sql, refusalEntries(refused, actor)),
      ]);
      return stacks[0] as StackRecord;
    });
    throw refusals.refusal(stack, conflicts);
  }

  async #answer(
    { caller, outline }: ParsedRequest,
    stackId: string,
    repeat: boolean,
    warnings = outline.compiled.warnings,
  ): Promise<Admission> {
    return {
      repeat,
      stack: { ...(await readStackView(this.context, caller, stackId)), warnings },
    };
  }
}
