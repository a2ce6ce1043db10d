/** A candidate is a revision that has been planned but not admitted, with everything that it must claim. No I/O. */

import { isTemplate } from '../cloudformation/index.ts';
import { indexBy, unique } from '../model/collections.ts';
import { retarget } from '../model/deferred.ts';
import { DibsError } from '../model/errors.ts';
import { sameJson } from '../model/json.ts';
import type { RevisionTerms, StackState } from '../model/records.ts';
import type { Caller } from '../model/statuses.ts';
import { runInSlices } from '../model/steps.ts';
import type { Conflict } from '../model/wire/problem.ts';
import { type Change, type Holdings, NOTHING } from '../plan/change.ts';
import type { RangeRequest } from '../plan/claims.ts';
import { type InitialWork, planInitialWork } from '../plan/initial-work.ts';
import { planChange } from '../plan/plan-change.ts';
import type { Existing } from '../spec/facts.ts';
import { didYouMean } from '../spec/issues.ts';
import type { IdempotencyKey } from '../store/idempotency.ts';
import type { IdentityClaimRow } from '../store/identities.ts';
import type { RequestOrder } from '../store/order.ts';
import { type Usage, usageOf, WHOLE_STACK } from '../store/quotas.ts';
import type { NewStack } from '../store/stacks.ts';
import type { Resolution } from './resolve.ts';
import type { Submission } from './submission.ts';

/** The ids of the objects that a drift check found missing or changed. */
export interface Repairs {
  missing: ReadonlySet<string>;
  drifted: ReadonlySet<string>;
}

export interface Request {
  caller: Caller;
  submission: Submission;
  /** Of the submission's source. */
  digest: string;
  key?: IdempotencyKey;
  order?: RequestOrder;
  /** Its place in the line, if it has waited there. */
  place?: number;
  repairs?: Repairs;
}

export type Owner = NonNullable<Existing['owner']>;

export interface Candidate {
  request: Request;
  resolution: Resolution;
  /** The stack with this revision as its newest. */
  stack: NewStack;
  terms: RevisionTerms;
  /** Every secret to mask, with those of earlier revisions; and the ones among them that are not stored yet. */
  secrets: string[];
  newSecrets: string[];
  change: Change;
  work: InitialWork;
  /** Names that the stack does not hold yet. */
  names: string[];
  identities: IdentityClaimRow[];
  ranges: RangeRequest[];
  /** Other stacks' objects that it uses. */
  owners: Owner[];
  usage: Usage[];
  /** Reasons to refuse that are known before any claim is tried. */
  conflicts: Conflict[];
}

/** The stack as it stands, for a change. */
export interface CurrentStack {
  state: StackState;
  holdings: Holdings;
}

export function newStack(
  id: string,
  { caller, submission }: Request,
  compiled: Resolution['compiled'],
): NewStack {
  const { name, place, labels, protect, ttlMs, endsAt } = compiled;
  return {
    id,
    name,
    ...place,
    labels,
    protect,
    team: caller.team,
    createdBy: caller.name,
    revision: 1,
    goodRevision: 0,
    degraded: false,
    reason: null,
    conflicts: null,
    holdsClaims: true,
    status: submission.holdMs ? 'HELD' : 'VALID',
    lifetimeMs: submission.holdMs ?? ttlMs,
    endsAt,
  };
}

function nextRevision({ stack }: StackState, { holdMs }: Submission): NewStack {
  const next = { ...stack, revision: stack.revision + 1, reason: null, lifetimeMs: null };
  return holdMs
    ? { ...next, status: 'HELD', heldUntil: stack.now + holdMs }
    : { ...next, status: 'UPDATING' };
}

export function ownersIn({ existing }: Resolution, stackId: string): Owner[] {
  const owners = existing.flatMap(({ owner }) => (owner && owner.stackId !== stackId ? [owner] : []));
  return [...indexBy(owners, ({ objectId }) => objectId).values()];
}

/** The stacks that must stay as they are while it is admitted. */
export function stacksReliedOn(resolution: Resolution, stackId: string): string[] {
  return unique([
    ...ownersIn(resolution, stackId).map((owner) => owner.stackId),
    ...resolution.sourceStacks.map(({ stack }) => stack.id),
  ]);
}

/** A misspelt key would otherwise be answered with "no changes". A repair names objects that it has seen. */
function checkReplace({ submission, repairs }: Request, { nodes }: Resolution['compiled']): void {
  const keys = nodes.map(({ key }) => key);
  const unknown = repairs ? undefined : submission.replace.find((key) => !keys.includes(key));
  if (unknown !== undefined)
    throw new DibsError(
      'invalid-request',
      `There is no resource "${unknown}" to replace${didYouMean(unknown, keys) || '.'}`,
    );
}

export async function makeCandidate(
  id: string,
  request: Request,
  resolution: Resolution,
  current?: CurrentStack,
): Promise<Candidate> {
  const { compiled } = resolution;
  const { submission, repairs } = request;
  checkReplace(request, compiled);
  const stack = current ? nextRevision(current.state, submission) : newStack(id, request, compiled);
  const { revision } = stack;
  const planning = planChange(compiled, resolution.existing, current?.holdings ?? NOTHING, {
    ...submission,
    missing: resolution.missing,
    ...repairs,
    degraded: current?.state.stack.degraded,
    revision,
    sourceStacks: resolution.sourceStacks,
    departed: { ...submission.restores?.departed, ...current?.state.good?.terms.departed },
    room: resolution.room,
  });
  const change = await runInSlices(planning);
  const work = planInitialWork(change, stack, current?.state ?? { objects: [], tasks: [] }, repairs?.drifted);
  const objectIds = new Map(change.steps.map(({ node, objectId }) => [node.key, objectId]));
  const held = new Set(current?.state.objects.map(({ blueprint }) => blueprint.name));
  // An object that moves under the same name brings that name with it.
  for (const { objectId, kept, node } of change.steps)
    if (change.arrivals.has(objectId) && kept?.blueprint.name === node.name) held.add(node.name);
  const counted = work.added.filter(({ quotaUnit }) => !quotaUnit);
  const owners = ownersIn(resolution, id);
  const stored = new Set(current?.state.secrets);
  const newSecrets = compiled.secrets.filter((secret) => !stored.has(secret));
  const terms: RevisionTerms = {
    labels: compiled.labels,
    protect: compiled.protect,
    ttlMs: compiled.ttlMs,
    endsAt: compiled.endsAt,
    keepFailedMs: submission.keepFailedMs,
    outputs: retarget(compiled.outputs, (key) => objectIds.get(key) ?? key),
    uses: owners.map(({ name }) => name).sort(),
    pinned: resolution.pinned,
    generated: Object.keys(compiled.generated).length > 0 ? compiled.generated : undefined,
    exactText: (isTemplate(submission.document.value) && !submission.looseBooleans) || undefined,
    assets: submission.source.assets && Object.values(submission.source.assets),
    deletesFirst: [...change.deletesFirst.keys()],
    inputs: compiled.inputs,
    arrivals: change.arrivals.size > 0 ? [...change.arrivals.values()] : undefined,
    replaces: submission.replace.length > 0 ? submission.replace : undefined,
  };
  return {
    request,
    resolution,
    stack,
    terms,
    secrets: [...stored, ...newSecrets],
    newSecrets,
    change,
    work,
    owners,
    names: compiled.nodes.map(({ name }) => name).filter((name) => !held.has(name)),
    identities: change.steps.flatMap(({ claims }) =>
      claims.identities.map((claim) => ({ stackId: id, revision, ...claim })),
    ),
    ranges: change.steps.flatMap(({ claims }) => claims.ranges),
    usage: usageOf(
      stack,
      current ? counted : [WHOLE_STACK, ...counted],
      stack.status === 'HELD' ? { held: 1 } : { used: 1 },
    ),
    conflicts: [...resolution.conflicts, ...change.conflicts],
  };
}

/** Whether a change would leave a working stack exactly as it is. */
export function changesNothing(
  { work, terms, conflicts, newSecrets }: Candidate,
  { stack, good }: StackState,
): boolean {
  const lasting = (of: RevisionTerms | undefined): object => ({
    ...of,
    keepFailedMs: 0,
    deletesFirst: [],
    replaces: [],
    generated: {},
    exactText: true,
    inputs: [],
    arrivals: [],
  });
  const touched =
    work.added.length + work.revised.length + conflicts.length + newSecrets.length > 0 || terms.arrivals;
  return stack.status === 'COMPLETE' && !touched && sameJson(lasting(terms), lasting(good?.terms));
}
