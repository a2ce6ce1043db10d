/** Brings an object that exists to the wanted state. Creation, updates, rollbacks and drift repair all end here. */
import type { Attributes, Change, Observation } from '../model/cloud.ts';
import { CloudError } from '../model/cloud-error.ts';
import { unique } from '../model/collections.ts';
import { type JsonObject, sameJson } from '../model/json.ts';
import {
  type Changing,
  lastingPartOf,
  type Made,
  type Starting,
  settlesAt,
  versionsOf,
} from '../model/progress.ts';
import { differences, fieldsIn, staleTags } from '../resources/kit/compare.ts';
import { ownerOf } from '../resources/kit/ownership.ts';
import type { Outcome, TaskRun } from './task-run.ts';

/** How often one run observes an object. A type that needs more rounds gets them in the task's next run. */
const MAX_ROUNDS = 4;

export type NotOurs = { kind: 'not-ours' };

/** Adds the attributes that cost a call of their own. */
export async function readAttributes(run: TaskRun, id: string, observed: Attributes): Promise<Attributes> {
  const attributes = { ...observed };
  for (const name of run.job.object.blueprint.asks ?? []) attributes[name] = await run.driver.read(id, name);
  return run.secrets.conceal(attributes);
}

/** Returns undefined if the observed object is ours to change. `freshMs` must have been read before it was observed. */
export function checkOwner(run: TaskRun, seen: Observation, freshMs: number): Outcome | NotOurs | undefined {
  const owner = ownerOf(run.type.ownership, run.mark, run.made, seen);
  if (owner === 'ours') return undefined;
  if (owner === 'theirs' || freshMs === 0) return { kind: 'not-ours' };
  return { kind: 'wait', why: 'settling', note: 'its mark does not show yet', atMostMs: freshMs };
}

/** In-place fields that the cloud does not report in full, and that Dibs may have left at another value. */
function unconfirmedFields({ made, type }: TaskRun, wanted: JsonObject, actual: JsonObject): string[] {
  if ('told' in made && sameJson(made.told, wanted)) return [];
  return type.inPlace.filter(
    (field) =>
      (!(field in actual) || type.partlyObserved?.includes(field)) &&
      versionsOf(made).some((version) => !sameJson(version[field], wanted[field])),
  );
}

/** How long an earlier write, of different properties, could still land on top of this one or be missing from reads. */
function unsettledMs(run: TaskRun, wanted: JsonObject): number {
  const { made } = run;
  const triedOthers = 'tried' in made && made.tried.some((version) => !sameJson(version, wanted));
  return triedOthers ? run.until(Math.max(settlesAt(made), made.repeatableAt ?? 0)) : 0;
}

/** The receipt of the last write, but only if that write was of the properties that are wanted now. */
function receiptFor(made: Made, wanted: JsonObject): string | undefined {
  if (made.state === 'starting') return made.receipt;
  return made.state === 'changing' && sameJson(made.tried.at(-1), wanted) ? made.receipt : undefined;
}

async function changeFor(
  run: TaskRun,
  id: string,
  props: JsonObject,
  actual: JsonObject,
  unseen: string[],
): Promise<Change | undefined> {
  const wanted = run.withMark(props);
  const versions = await run.secrets.recallAll(versionsOf(run.made));
  const stale = staleTags(wanted, actual, versions);
  const differing = differences(run.type, wanted, actual).map(({ field }) => field);
  const fields = new Set([
    ...differing.filter((field) => run.type.inPlace.includes(field)),
    ...(stale.length ? ['tags'] : []),
    ...unseen,
  ]);
  return fields.size > 0 ? { id, wanted, actual, fields, staleTags: stale, versions } : undefined;
}

function isUnrepeatable({ type }: TaskRun, { fields }: Change): boolean {
  return type.unrepeatable?.some((field) => fields.has(field)) ?? false;
}

/** Whatever happens to the call, a rollback or a delete must know that these properties may be on the object. */
function aboutToTry({ made, job }: TaskRun, wanted: JsonObject): Starting | Changing {
  if (made.state === 'starting') return made;
  const earlier = 'tried' in made ? made.tried.filter((version) => !sameJson(version, wanted)) : [];
  const inputs = unique([...made.inputs, ...job.object.blueprint.dependsOn]);
  return { ...lastingPartOf(made), state: 'changing', tried: [...earlier, wanted], inputs };
}

/** Returns whether the type has more to do. `told` is what to remember as sent once the call is answered. */
async function configure(
  run: TaskRun,
  change: Change,
  wanted: JsonObject,
  told?: JsonObject,
): Promise<boolean> {
  const before = aboutToTry(run, wanted);
  const call = (): ReturnType<typeof run.driver.configure> => run.driver.configure(change);
  const unrepeatable = isUnrepeatable(run, change);
  const settled = (): number | undefined =>
    unrepeatable ? run.now() + run.settings.DIBS_SETTLE : before.repeatableAt;
  run.progress = { ...before, repeatableAt: settled() };
  // A new object has no earlier values to lose, so a write that is safe to repeat needs no record.
  const result = await (before.state === 'starting' && !unrepeatable ? call() : run.write(call));
  run.progress = { ...before, repeatableAt: settled(), receipt: result?.receipt, told };
  return result?.again === true;
}

async function conclude(
  run: TaskRun,
  id: string,
  wanted: JsonObject,
  observed: Attributes,
): Promise<Outcome> {
  const { findings, job } = run;
  findings.attributes = await readAttributes(run, id, observed);
  findings.status = 'CREATED';
  const { unmarked, freshUntil, ...lasting } = lastingPartOf(run.made);
  run.progress = {
    ...lasting,
    state: 'ready',
    applied: wanted,
    inputs: job.object.blueprint.dependsOn,
    freshUntil: unmarked && run.hasReusableId ? run.now() + run.settings.DIBS_SETTLE : freshUntil,
  };
  return { kind: 'done', action: job.action === 'create' ? 'CREATE' : 'UPDATE' };
}

function waitFor(
  { findings, secrets }: TaskRun,
  { detail: note, awaits, retryAfterMs }: Observation & { state: 'pending' },
): Outcome {
  if (awaits?.attributes) findings.attributes = secrets.conceal(awaits.attributes);
  return {
    kind: 'wait',
    why: awaits ? 'unready' : 'pending',
    note,
    atMostMs: awaits?.leftMs,
    atLeastMs: retryAfterMs,
  };
}

/** The object will never become ready, but deleting it and creating another may succeed. */
export type Unusable = { kind: 'unusable'; reason: string };

/** `known` stands in for the first look. */
export async function converge(
  run: TaskRun,
  known?: Observation,
): Promise<Outcome | NotOurs | Unusable | { kind: 'missing'; goneReason?: string }> {
  const id = run.findings.cloudId ?? '';
  const wanted = run.wanted();
  const revealed = await run.secrets.reveal(wanted);
  let expectsMore = true;
  for (let round = 1; ; round += 1) {
    const { made } = run;
    const [leftMs, freshMs] = [unsettledMs(run, wanted), run.until(made.freshUntil)];
    const staleMs = made.repeatableAt ? run.until(Math.max(made.repeatableAt, settlesAt(made))) : 0;
    const asked = fieldsIn(wanted, ...versionsOf(made));
    const seen = (round === 1 && known) || (await run.driver.observe(id, receiptFor(made, wanted), asked));
    if (seen.state === 'gone') return { kind: 'missing', goneReason: seen.goneReason };
    const objection = checkOwner(run, seen, freshMs);
    if (objection) return objection;
    if (seen.state === 'pending') return waitFor(run, seen);
    if (seen.state === 'failed' && seen.remake && made.state === 'starting') {
      const { reason } = seen;
      return freshMs > 0
        ? { kind: 'wait', why: 'settling', note: reason, atMostMs: freshMs }
        : { kind: 'unusable', reason };
    }
    // A field that the cloud does not report cannot be checked afterwards, so it is sent only when no late write can undo it.
    const unseen = (actual: JsonObject): string[] =>
      leftMs > 0 ? [] : unconfirmedFields(run, wanted, actual);
    const change = seen.actual && (await changeFor(run, id, revealed, seen.actual, unseen(seen.actual)));
    if (seen.state === 'failed' && !(change && expectsMore && made.state !== 'starting')) {
      // The same change may be asked for again, and must then be sent again.
      if (made.state === 'changing' || (made.state === 'starting' && seen.cause))
        run.progress = { ...made, receipt: undefined, told: undefined };
      throw seen.cause ?? new CloudError('permanent', seen.reason);
    }
    const attributes = seen.state === 'ready' ? seen.attributes : {};
    if (!change && leftMs > 0)
      return { kind: 'wait', why: 'settling', note: 'an earlier update may yet land', atMostMs: leftMs };
    if (!change) return conclude(run, id, wanted, attributes);
    const note = `its ${[...change.fields].join(', ')} does not show as set yet`;
    if (staleMs > 0 && isUnrepeatable(run, change))
      return { kind: 'wait', why: 'settling', note, atMostMs: staleMs };
    if (!expectsMore || round === MAX_ROUNDS) return { kind: 'wait', why: 'lagging', note };
    expectsMore = await configure(run, change, wanted, leftMs === 0 ? wanted : undefined);
    // A new object has no other writer and no earlier values, so a successful call needs no second look.
    if (!expectsMore && made.state === 'starting') return conclude(run, id, wanted, attributes);
  }
}
