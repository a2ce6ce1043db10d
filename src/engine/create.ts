/** Bringing an object into being exactly once, though any call may go unanswered. */
import { randomUUID } from 'node:crypto';
import type { Created, Creation, Observation } from '../model/cloud.ts';
import { CloudError, isCloudError } from '../model/cloud-error.ts';
import type { JsonObject } from '../model/json.ts';
import { lastingPartOf, type Sent, settlesAt, UNSENT, type Unknown, versionsOf } from '../model/progress.ts';
import { differences, fieldsIn } from '../resources/kit/compare.ts';
import {
  carriesMark,
  couldHaveMade,
  generateName,
  looksFirst,
  namingOf,
} from '../resources/kit/ownership.ts';
import { converge, readAttributes } from './converge.ts';
import { findOutsideClash, reallocateRange } from './reallocate.ts';
import type { Outcome, TaskRun } from './task-run.ts';

/** The object has an id from now on. */
function recognise(run: TaskRun, progress: Sent | Unknown, { id, receipt }: Created): void {
  const { applied, inputs, sentAt, request, write } = progress;
  const mayLand = progress.state === 'unknown' && progress.unanswered > 0;
  run.findings.cloudId = id;
  run.progress = {
    state: 'starting',
    origin: { kind: 'created', sentAt, lateRequest: mayLand ? request : undefined },
    applied,
    inputs,
    receipt,
    write: mayLand ? write : undefined,
    freshUntil: run.now() + run.settings.DIBS_SETTLE,
    unmarked: run.type.ownership.proof === 'marked-after' || undefined,
  };
}

/** What was found accounts for one of the unanswered calls. */
function recogniseFound(run: TaskRun, progress: Unknown, id: string, receipt?: string): void {
  recognise(run, { ...progress, unanswered: Math.max(0, progress.unanswered - 1) }, { id, receipt });
}

/** The cloud has the request, so no call with this token can make anything more. */
function accept(run: TaskRun, progress: Sent | Unknown, receipt: string): Unknown {
  const accepted = { ...progress, state: 'unknown', unanswered: 0, receipt, write: undefined } as const;
  run.progress = accepted;
  return accepted;
}

/** Whatever a failed create left is Dibs's to delete. The token is given up only once it is known to have left nothing. */
async function afterFailure(
  run: TaskRun,
  progress: Unknown,
  { error, suspect }: Creation & { state: 'failed' },
): Promise<Outcome | undefined> {
  const isLast = error.kind === 'permanent' || run.job.action === 'delete';
  if (suspect !== undefined && (isLast || (await run.driver.observe(suspect)).state !== 'gone')) {
    recognise(run, progress, { id: suspect });
    if (run.job.action === 'delete') return undefined;
    throw new CloudError('permanent', error.message, error);
  }
  const write = progress.write ?? { settlesAt: run.now() + run.settings.DIBS_SETTLE };
  const leftMs = suspect === undefined ? 0 : run.until(settlesAt({ ...progress, write }));
  if (leftMs > 0) {
    run.progress = { ...progress, write };
    const note = `what it may have left may not show yet, after ${error.message}`;
    return { kind: 'wait', why: 'settling', note, atMostMs: leftMs };
  }
  startOver(run);
  if (run.job.action === 'delete') return undefined;
  throw error.kind === 'exists' ? existsOutside(error.message, error) : error;
}

/** Asks the cloud what the token's request made. If no answer came, the only way to ask is to send it again, even in cleanup. */
async function follow(run: TaskRun, progress: Unknown): Promise<Outcome | undefined> {
  const { request, receipt, sentAt } = progress;
  const isRepeat = !receipt && run.job.action === 'create';
  if (isRepeat && (run.effort.attempts ?? 0) > run.settings.DIBS_MAX_ATTEMPTS) throw noAnswer(run);
  const props = await (isRepeat ? run.secrets.reveal(request) : run.secrets.recall(request));
  const seen = await run.driver.follow?.({ props, mark: run.mark, receipt, ageMs: run.now() - sentAt });
  if (seen?.state === 'accepted') return follow(run, accept(run, progress, seen.receipt));
  if (seen?.state === 'pending')
    return { kind: 'wait', why: 'pending', note: seen.detail, atLeastMs: seen.retryAfterMs };
  if (seen?.state === 'failed') return afterFailure(run, progress, seen);
  return seen && void recogniseFound(run, progress, seen.id, seen.receipt);
}

function noAnswer({ effort }: TaskRun): CloudError {
  return new CloudError('permanent', `no attempt got an answer; the last: ${effort.note}`);
}

/**
 * Looks for what an unanswered call made. "Not there" counts only once the settle time has passed,
 * and until then this asks to wait. Cleanup uses it too, so it never sends.
 */
export async function resolveUnknown(run: TaskRun): Promise<Outcome | undefined> {
  const { progress } = run;
  if (progress.state !== 'unknown') return undefined;
  if (run.driver.follow) return follow(run, progress);
  // With every call answered, sending another is safe at once.
  const leftMs =
    run.job.action === 'create' && progress.unanswered === 0 ? 0 : run.until(settlesAt(progress));
  const [id] = await run.driver.find(await run.secrets.recall(progress.request), run.mark);
  if (id !== undefined) return void recogniseFound(run, progress, id);
  const note = 'a call went unanswered, and what it may have made may not show yet';
  return leftMs > 0 ? { kind: 'wait', why: 'settling', note, atMostMs: leftMs } : undefined;
}

/** The token is known to have no object, which is the only time that it is safe to take another. */
function startOver(run: TaskRun): void {
  run.retireToken();
  Object.assign(run.findings, {
    status: 'RESERVED',
    token: null,
    cloudId: null,
    attributes: {},
    progress: UNSENT,
  });
}

function existsOutside(detail: string, cause?: CloudError): CloudError {
  return new CloudError('exists', `it exists outside Dibs: ${detail}`, {
    code: cause?.code,
    requestId: cause?.requestId,
  });
}

function firstRequest(run: TaskRun): JsonObject {
  const { type, job, mark } = run;
  const [props, naming] = [run.withMark(run.wanted()), namingOf(type.ownership)];
  if (!naming || props.name !== undefined) return props;
  return { ...props, name: generateName(naming, props, [job.stackName, job.object.blueprint.key], mark) };
}

/** What a look would find, by the create call's answer. */
function observationIn(ready: NonNullable<Created['ready']>, request: JsonObject): Observation {
  const unset = Object.fromEntries((ready.lacks ?? []).map((field) => [field, undefined]));
  return { state: 'ready', attributes: ready.attributes, actual: { ...request, ...unset } };
}

/**
 * A create that was refused as a duplicate may have been delivered twice, so the original may be ours and not show yet.
 * The sweep would find one with an assigned id. Any other must be waited for, unless a stranger's is seen in its place.
 */
async function findOwnDuplicate(run: TaskRun, request: JsonObject): Promise<void> {
  const refused: Unknown = { unanswered: 0, ...(run.progress as Sent | Unknown), state: 'unknown' };
  run.progress = refused;
  if (run.driver.follow) return;
  if (run.hasReusableId)
    run.progress = { ...refused, write: { settlesAt: run.now() + run.settings.DIBS_SETTLE } };
  await resolveUnknown(run);
  if (run.findings.cloudId !== null || !run.hasReusableId) return;
  const occupant = await run.driver.occupant(request);
  if (occupant && !couldHaveMade(run.type.ownership, run.mark, occupant)) run.progress = refused;
}

async function send(run: TaskRun, before: typeof UNSENT | Sent | Unknown): Promise<Observation | undefined> {
  const { findings, driver, effort, type } = run;
  if ((effort.attempts ?? 0) >= run.settings.DIBS_MAX_ATTEMPTS) throw noAnswer(run);
  findings.token ??= randomUUID();
  const frozen =
    before.state === 'unsent'
      ? ({ state: 'sent', request: firstRequest(run), applied: run.wanted() } as const)
      : before;
  const request = await run.secrets.reveal(frozen.request);
  const occupant = looksFirst(type.ownership) ? await driver.occupant(request) : undefined;
  if (occupant) {
    // The name is claimed, so an earlier object of this installation's is on its way out, or will be swept.
    if (occupant.mark?.installation === run.mark.installation && occupant.mark.token !== findings.token)
      throw new CloudError('cooling', `${occupant.id}, which Dibs made earlier, is still there`);
    // Nothing is ours that was there before any call of ours could have made it.
    if (frozen.state !== 'unknown' || !couldHaveMade(type.ownership, run.mark, occupant))
      throw existsOutside(occupant.id);
    return void recogniseFound(run, frozen, occupant.id);
  }
  const sending = { ...frozen, sentAt: run.now(), inputs: run.job.object.blueprint.dependsOn };
  findings.status = 'CREATING';
  run.progress = sending;
  try {
    const answer = await run.write(() => driver.create(request, run.mark));
    if (answer.id === undefined) return void accept(run, sending, answer.receipt);
    recognise(run, sending, answer);
    // Only the object's own tags would show that the call answered with a stranger's.
    if (!answer.ready || (type.ownership.takesOver && carriesMark(type.ownership))) return undefined;
    run.progress = { ...run.made, unread: true };
    return observationIn(answer.ready, request);
  } catch (error) {
    if (isCloudError(error, 'spent')) startOver(run);
    if (!isCloudError(error, 'exists')) throw error;
    await findOwnDuplicate(run, request);
    if (findings.cloudId === null && !driver.follow) throw existsOutside(error.message, error);
    return undefined;
  }
}

/** Only looks. The object is marked once its revision has succeeded, so a failure leaves it as it was. */
async function adopt(run: TaskRun, id: string): Promise<Outcome> {
  const wanted = run.wanted();
  const revealed = await run.secrets.reveal(wanted);
  const seen = await run.driver.observe(id, undefined, fieldsIn(wanted));
  if (seen.state === 'pending') return { kind: 'wait', why: 'pending', note: seen.detail };
  if (seen.state !== 'ready')
    throw new CloudError('permanent', `${id} cannot be adopted: it is ${seen.state}`);
  const mismatch = differences(run.type, revealed, seen.actual).find(({ field }) => field !== 'tags');
  if (mismatch)
    throw new CloudError('permanent', `${id} cannot be adopted: its ${mismatch.field} does not match`);
  const attributes = await readAttributes(run, id, seen.attributes);
  Object.assign(run.findings, { status: 'CREATED', token: randomUUID(), cloudId: id, attributes });
  run.progress = {
    state: 'changing',
    origin: { kind: 'adopted' },
    applied: wanted,
    tried: [],
    inputs: run.job.object.blueprint.dependsOn,
    freshUntil: 0,
    unmarked: true,
  };
  return { kind: 'done', action: 'ADOPT' };
}

async function objectToAdopt(run: TaskRun): Promise<string | undefined> {
  const asked = run.job.object.blueprint.adopt;
  if (asked !== true) return asked;
  const occupant =
    run.findings.token === null
      ? await run.driver.occupant(await run.secrets.reveal(run.wanted()))
      : undefined;
  return occupant?.matches ? occupant.id : undefined;
}

/** Deletes what a create left half made, and has the next attempt start afresh. */
async function remake(run: TaskRun, reason: string): Promise<never> {
  run.progress = { ...lastingPartOf(run.made), state: 'deleting', tried: [] };
  await run.write(() => run.driver.delete(run.findings.cloudId ?? '', versionsOf(run.made)));
  startOver(run);
  throw new CloudError('transient', `it is made again, because ${reason}`);
}

export async function create(run: TaskRun): Promise<Outcome> {
  if (run.progress.state === 'deleting') return remake(run, 'it was left half made');
  const existing = await objectToAdopt(run);
  if (existing) return adopt(run, existing);
  const unsettled = await resolveUnknown(run);
  if (unsettled) return unsettled;
  const { progress } = run;
  let answered: Observation | undefined;
  if (progress.state === 'unsent' || progress.state === 'sent' || progress.state === 'unknown') {
    try {
      answered = await send(run, progress);
    } catch (error) {
      const clash = isCloudError(error, 'exists') ? await findOutsideClash(run) : undefined;
      if (!clash) throw error;
      startOver(run);
      const note = await reallocateRange(run, clash);
      if (note === undefined) throw error;
      return { kind: 'wait', why: 'blocked', note };
    }
  }
  const underWay = await resolveUnknown(run);
  if (underWay) return underWay;
  const result = await converge(run, answered);
  if (result.kind === 'not-ours') {
    const id = run.findings.cloudId;
    startOver(run);
    throw existsOutside(`the create call answered with ${id}, which does not carry its mark`);
  }
  if (result.kind === 'unusable') return remake(run, result.reason);
  if (result.kind !== 'missing') return result;
  if (result.goneReason === undefined)
    return { kind: 'wait', why: 'lagging', note: 'it was made, and does not show yet' };
  startOver(run);
  throw new CloudError('transient', `it died before it was ready: ${result.goneReason}`);
}
