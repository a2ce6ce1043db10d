/** A waiting request goes through the gate again, against the world as it is when its turn comes. */
import { closeAdmittedChange, refuseWait } from '../../lifecycle/line.ts';
import { type DibsError, ERROR_STATUS, isDibsError } from '../../model/errors.ts';
import type { Memo } from '../../model/memo.ts';
import { expiryOf, isAtRest, type StackRecord } from '../../model/records.ts';
import { redactConflicts } from '../../model/secrets.ts';
import type { Conflict } from '../../model/wire/problem.ts';
import type { Database, Sql } from '../../store/database.ts';
import { countHolds } from '../../store/holds.ts';
import {
  deleteLineEntry,
  type LineEntry,
  readWaitingRequest,
  type WaitingRequest,
} from '../../store/line.ts';
import { lockStacks, readStacks, updateStacks } from '../../store/stacks.ts';
import type { Candidate } from '../candidate.ts';
import { AdmissionAborted, abortUnless, ownersUnchanged, takeClaims } from '../claim.ts';
import { describeObstacles, findConflicts } from '../conflicts.ts';
import type { Context } from '../context.ts';
import { readStateAtRevision } from '../decision.ts';
import { prepareCandidate } from '../prepare.ts';
import * as refusals from '../refusals.ts';
import { type ParsedRequest, parseRequest } from '../request.ts';
import { admitChange, lockWithOwners } from '../revise.ts';
import { readSubmission } from '../submission.ts';
import type { Wants } from '../wants.ts';
import { readInUseFor } from './ahead.ts';
import { canWaitFor, type StoredRequest } from './join.ts';

type Stored = WaitingRequest<StoredRequest, Wants>;
type Named = Pick<LineEntry, 'stackId' | 'team' | 'name'>;

/** What the log calls whoever ends a wait. */
const ACTOR = 'the line';

async function readStored(sql: Sql, entry: Named): Promise<Stored | undefined> {
  const stored = await readWaitingRequest<StoredRequest, Wants>(sql, entry);
  return stored?.stackId === entry.stackId ? stored : undefined;
}

/** What is in a waiting request's way now. */
export async function awaitedBy(sql: Sql, entry: Named): Promise<Conflict[]> {
  const stored = await readStored(sql, entry);
  if (!stored) return [];
  const { wants, place, request } = stored;
  const inUse = await readInUseFor(sql, [{ ...entry, place }], [wants]);
  return redactConflicts(
    await describeObstacles(sql, request.caller, inUse.obstaclesTo(wants)),
    request.secrets,
  );
}

export function refuse(
  database: Database,
  { stackId }: Named,
  conflicts: Conflict[],
  preface: string = '',
): Promise<void> {
  return database.transaction(async (sql) => {
    const [waiting] = await lockStacks(sql, [stackId]);
    if (waiting?.status !== 'QUEUED') return;
    await refuseWait(sql, waiting, { conflicts, reason: preface + refusals.summarise(conflicts) }, ACTOR);
  });
}

export async function lapse(database: Database, entry: Named): Promise<void> {
  const conflicts = await awaitedBy(database, entry);
  if (conflicts.length > 0) return refuse(database, entry, conflicts, 'its time in line ran out: ');
  return refuse(database, entry, [refusals.turnCameTooLate(entry.name)]);
}

async function admitNewStack(sql: Sql, candidate: Candidate, maxHolds: number): Promise<void> {
  const { stack, owners, terms, request } = candidate;
  const locked = await lockWithOwners(sql, stack.id, candidate.resolution);
  const waiting = locked.find(({ id }) => id === stack.id);
  if (waiting?.status !== 'QUEUED') throw new AdmissionAborted('it has left the line');
  abortUnless(ownersUnchanged(owners, candidate.resolution, locked));
  const { holdMs } = request.submission;
  const expiresAt = holdMs ? waiting.now + holdMs : expiryOf(terms, waiting.now);
  await updateStacks(sql, [{ ...waiting, ...stack, expiresAt }]);
  await takeClaims(sql, [candidate]);
  await deleteLineEntry(sql, stack.id);
  if (holdMs) abortUnless((await countHolds(sql, stack.team, 'taken')) <= maxHolds);
}

async function admitWaitingChange(
  sql: Sql,
  candidate: Candidate,
  live: StackRecord,
  recordId: string,
  maxHolds: number,
): Promise<void> {
  const changed = await admitChange(sql, candidate.request, candidate.resolution, live, maxHolds);
  // Out of the lock order, but whoever else holds this record waits for nothing that has been locked here.
  const [waiting] = await lockStacks(sql, [recordId]);
  if (waiting?.status !== 'QUEUED') throw new AdmissionAborted('it has left the line');
  const revision = changed ? live.revision + 1 : live.goodRevision;
  await closeAdmittedChange(sql, waiting, { id: live.id, revision }, ACTOR);
}

async function requestFrom({ request, place }: Stored, context: Context): Promise<ParsedRequest> {
  const { caller, change, secrets: _secrets, source, ...options } = request;
  const submission = { ...readSubmission(JSON.stringify(source)), ...options };
  return {
    ...(await parseRequest({ caller, submission, mayChange: true }, context)),
    order: change?.order,
    place,
  };
}

/** Returns what it must be refused for. That is nothing if it was admitted, and also if it may go on waiting. */
async function judge(context: Context, memo: Memo, stored: Stored, name: string): Promise<Conflict[]> {
  const { database, settings } = context;
  const { change } = stored.request;
  const [live] = change ? await readStacks(database, [change.stackId]) : [];
  if (change && !(live && isAtRest(live) && live.revision === change.revision))
    return [refusals.overtaken(name)];
  const before = live && (await readStateAtRevision(database, live));
  const request = await requestFrom(stored, context);
  const candidate = await prepareCandidate(context, memo, request, {
    before,
    id: live?.id ?? stored.stackId,
  });
  try {
    abortUnless(candidate.conflicts.length === 0);
    await database.transaction((sql) =>
      live
        ? admitWaitingChange(sql, candidate, live, stored.stackId, settings.DIBS_MAX_HOLDS)
        : admitNewStack(sql, candidate, settings.DIBS_MAX_HOLDS),
    );
    database.announce();
    return [];
  } catch (error) {
    if (!(error instanceof AdmissionAborted)) throw error;
  }
  const conflicts = await findConflicts(database, candidate, settings.DIBS_MAX_HOLDS);
  // Otherwise one change to a shared stack would turn the whole line away.
  const ownerIsBusy = conflicts.some(({ kind, heldBy }) => kind === 'use' && heldBy);
  return ownerIsBusy || canWaitFor(conflicts, candidate) ? [] : conflicts;
}

function isFinal(error: unknown): error is DibsError {
  return isDibsError(error) && ERROR_STATUS[error.code] < 500;
}

/** Safe for several servers to do at once. */
export async function admitFromLine(context: Context, memo: Memo, entry: Named): Promise<void> {
  const stored = await readStored(context.database, entry);
  if (!stored) return;
  const conflicts = await judge(context, memo, stored, entry.name).catch((error: unknown) => {
    if (error instanceof AdmissionAborted) return [];
    if (!isFinal(error)) throw error;
    return [refusals.noLongerValid(entry.name, error)];
  });
  if (conflicts.length > 0) await refuse(context.database, entry, conflicts);
}
