/** A change through the gate. It is planned under its stack's lock, from what the stack has just then. */

import { formatDuration } from '../model/duration.ts';
import { sameJson } from '../model/json.ts';
import { isAtRest, type StackRecord, type StackState } from '../model/records.ts';
import { isRolledBack } from '../model/statuses.ts';
import { pipelined, type Sql } from '../store/database.ts';
import { countHolds } from '../store/holds.ts';
import { readIdentitiesOf } from '../store/identities.ts';
import { appendLog } from '../store/log.ts';
import { readRangesOf } from '../store/ranges.ts';
import { updateTerms } from '../store/revisions.ts';
import { lockStacks, updateStacks } from '../store/stacks.ts';
import { readState } from '../store/state.ts';
import { advanceStacks } from '../store/transitions.ts';
import { lockUseGraph } from '../store/uses.ts';
import {
  type Candidate,
  type CurrentStack,
  changesNothing,
  makeCandidate,
  ownersIn,
  type Request,
  stacksReliedOn,
} from './candidate.ts';
import {
  AdmissionAborted,
  abortUnless,
  claimKeysOf,
  claimOrderOf,
  ownersUnchanged,
  takeClaims,
} from './claim.ts';
import { useConflicts } from './conflicts.ts';
import type { Resolution } from './resolve.ts';

export async function readCurrentStack(sql: Sql, state: StackState): Promise<CurrentStack> {
  const ids = state.objects.map(({ id }) => id);
  const [identities, ranges] = await Promise.all([readIdentitiesOf(sql, ids), readRangesOf(sql, ids)]);
  return { state, holdings: { objects: state.objects, identities, ranges } };
}

/** In id order like any other set of stacks, though its own is locked for change and the rest for use. */
export async function lockWithOwners(
  sql: Sql,
  stackId: string,
  resolution: Resolution,
): Promise<StackRecord[]> {
  const ownerIds = stacksReliedOn(resolution, stackId);
  const locked = await pipelined([
    lockStacks(
      sql,
      ownerIds.filter((id) => id < stackId),
      'use',
    ),
    lockStacks(sql, [stackId]),
    lockStacks(
      sql,
      ownerIds.filter((id) => id > stackId),
      'use',
    ),
  ]);
  return locked.flat();
}

/** An apply that changes nothing is still a successful apply, from which a TTL counts. */
async function renewTtl(
  sql: Sql,
  stack: StackRecord,
  { terms: { ttlMs }, request }: Candidate,
): Promise<void> {
  if (ttlMs === null || stack.now + ttlMs <= (stack.expiresAt ?? 0)) return;
  const message = `applied again with no changes; it expires in ${formatDuration(ttlMs)}`;
  await updateStacks(sql, [{ ...stack, expiresAt: stack.now + ttlMs }]);
  await appendLog(sql, [
    {
      stackId: stack.id,
      revision: stack.goodRevision,
      action: 'EXTEND',
      result: 'SUCCESS',
      actor: request.caller.name,
      message,
    },
  ]);
}

/** Applying the running spec again clears the notice of a change that was rolled back. */
async function closeRollback(
  sql: Sql,
  stack: StackRecord,
  { caller, repairs }: Request,
): Promise<StackRecord> {
  if (repairs || !isRolledBack(stack)) return stack;
  const closed = { ...stack, reason: null };
  await updateStacks(sql, [closed]);
  await appendLog(sql, [
    {
      stackId: stack.id,
      revision: stack.goodRevision,
      action: 'UPDATE',
      result: 'SUCCESS',
      actor: caller.name,
      message: `applied again with no changes, after revision ${stack.revision} was rolled back`,
      detail: { unchanged: true },
    },
  ]);
  return closed;
}

/** Returns whether there was anything to change. Throws `AdmissionAborted` if it must be refused or tried again. */
export async function admitChange(
  sql: Sql,
  request: Request,
  resolution: Resolution,
  seen: StackRecord,
  maxHolds: number = 0,
): Promise<boolean> {
  const owners = ownersIn(resolution, seen.id);
  abortUnless(await claimKeysOf(sql, [{ request, stack: seen }]));
  abortUnless(await claimOrderOf(sql, [{ request }]));
  const locked = await lockWithOwners(sql, seen.id, resolution);
  const state = await readState(sql, seen.id);
  if (!state || !isAtRest(state.stack) || state.stack.revision !== seen.revision)
    throw new AdmissionAborted('the stack has moved on');
  abortUnless(ownersUnchanged(owners, resolution, locked));
  const candidate = await makeCandidate(seen.id, request, resolution, await readCurrentStack(sql, state));
  if (changesNothing(candidate, state)) {
    const { good } = state;
    // It has read other stacks' values afresh, so it is no longer stale.
    if (good && !sameJson(good.terms.inputs ?? [], candidate.terms.inputs))
      await updateTerms(sql, seen.id, good.revision, { ...good.terms, inputs: candidate.terms.inputs });
    // A request for a hold has not been approved, so it must not even renew the TTL.
    if (!request.submission.holdMs)
      await renewTtl(sql, await closeRollback(sql, state.stack, request), candidate);
    return false;
  }
  if (owners.some(({ objectId }) => !resolution.uses.has(objectId))) await lockUseGraph(sql);
  abortUnless(candidate.conflicts.length + (await useConflicts(sql, candidate)).length === 0);
  await updateStacks(sql, [{ ...state.stack, ...candidate.stack }]);
  await takeClaims(sql, [candidate]);
  if (candidate.stack.status === 'HELD') abortUnless((await countHolds(sql, seen.team, 'taken')) <= maxHolds);
  // A change with nothing to do in the cloud is finished already.
  else await advanceStacks(sql, [seen.id], [], request.caller.name);
  return true;
}
