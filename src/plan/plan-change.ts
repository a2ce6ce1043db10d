/** Compares what a stack has with what a revision asks for: what is kept, made and removed, and in what order. */

import { isNumber, isOpen, rangeInWords } from '../model/claims.ts';
import { addTo, groupBy, indexBy } from '../model/collections.ts';
import { isDeferred, referencesIn } from '../model/deferred.ts';
import { canonicalJson } from '../model/json.ts';
import { type Arrival, isBeingRemoved, isProtected, type ObjectRecord } from '../model/records.ts';
import type { Steps } from '../model/steps.ts';
import type { Conflict } from '../model/wire/problem.ts';
import type { Catalogue } from '../resources/kit/catalogue.ts';
import { differences } from '../resources/kit/compare.ts';
import type { Existing } from '../spec/facts.ts';
import { article } from '../spec/names.ts';
import type { CompiledStack } from '../spec/stack.ts';
import type { Change, ChangeOptions, Holdings } from './change.ts';
import { identitiesClash, rangesClash } from './claims.ts';
import { match, type Step } from './match.ts';
import { departureConflicts, moveConflicts } from './move-conflicts.ts';
import { findMoves } from './moves.ts';
import { makeRoom } from './quota-room.ts';
import { distantWaits, outdated } from './verifiers.ts';

interface Obstacle {
  step: Step;
  object: ObjectRecord;
  claim: string;
}

/** Old objects that hold a claim that a step needs. The database allows that within one stack, but the cloud does not. */
function obstacles(steps: readonly Step[], leaving: readonly ObjectRecord[], holdings: Holdings): Obstacle[] {
  const byId = indexBy(leaving, (object) => object.id);
  const identities = groupBy(
    holdings.identities.filter(({ objectId }) => byId.has(objectId)),
    ({ slot }) => slot,
  );
  const ranges = groupBy(
    holdings.ranges.filter(({ objectId }) => byId.has(objectId)),
    ({ parent }) => parent,
  );
  return steps.flatMap((step) => {
    const held = [
      ...step.claims.identities.flatMap((wanted) =>
        (identities.get(wanted.slot) ?? [])
          .filter((old) => !wanted.stackWide && identitiesClash(wanted, old))
          .map((old) => ({ id: old.objectId, claim: wanted.label })),
      ),
      ...step.claims.ranges.flatMap((wanted) =>
        (ranges.get(wanted.parent) ?? [])
          .filter((old) => rangesClash(wanted, old))
          .map((old) => ({ id: old.objectId, claim: rangeInWords(wanted) })),
      ),
    ];
    return held.flatMap(({ id, claim }) => {
      const object = byId.get(id);
      return object ? [{ step, object, claim }] : [];
    });
  });
}

/** Extends `deletesFirst` to whatever lives in those objects, since the cloud deletes nothing that is in use. */
function cascade(
  deletesFirst: Map<string, string>,
  objects: readonly ObjectRecord[],
  missing: ReadonlySet<string>,
): void {
  const byId = indexBy(objects, (object) => object.id);
  const dependents = new Map<string, ObjectRecord[]>();
  for (const object of objects) {
    for (const { of, attribute } of referencesIn(object.blueprint.props))
      if (attribute === 'id') addTo(dependents, of, object);
  }
  for (const id of deletesFirst.keys()) {
    for (const dependent of missing.has(id) ? [] : (dependents.get(id) ?? [])) {
      if (!deletesFirst.has(dependent.id))
        deletesFirst.set(
          dependent.id,
          `it depends on ${byId.get(id)?.blueprint.name}, which must be deleted first`,
        );
    }
  }
}

function ownConflict(
  kind: string,
  claim: string,
  resource: string,
  message: string,
  advice: string,
): Conflict {
  return { kind, claim, resource, heldBy: null, message, advice };
}

function adoptionConflicts({ node, kept, wanted = {} }: Step, catalogue: Catalogue): Conflict[] {
  if (!node.adopts || kept) return [];
  const { cloudId, owner, props } = node.adopts;
  if (owner) {
    const message = `${node.name} must be replaced, and it says to adopt ${cloudId}, the very object that would go`;
    return [ownConflict('adopt', cloudId, node.name, message, 'Remove `adopt` to have it replaced.')];
  }
  const mismatches = differences(catalogue.get(node.type), wanted, props).filter(
    ({ field }) => field !== 'tags',
  );
  return mismatches.map(({ field, expected, actual }) => {
    const said = isDeferred(expected) ? 'something that does not exist yet' : canonicalJson(expected);
    const message = `${cloudId} does not match ${node.name}: its ${field} is ${canonicalJson(actual)}, and the spec says ${said}`;
    return ownConflict(
      'adopt',
      cloudId,
      node.name,
      message,
      'Describe the object as it is, adopt it, then change it.',
    );
  });
}

function destructionConflicts(change: Change, options: ChangeOptions): Conflict[] {
  return change.outgoing.flatMap(({ id, blueprint: { name, retain } }) => {
    const why = change.deletesFirst.get(id);
    if (!why || options.missing?.has(id) || (options.allowDestroy && !retain)) return [];
    const advice = retain
      ? 'It is retained, so it would stay in the way. Apply `retain: false` first, or give its successor another identity.'
      : 'Pass --allow-destroy (allowDestroy) to accept that a failure would leave the stack DEGRADED, or give the new object another identity.';
    return [
      ownConflict(
        'destructive',
        name,
        name,
        `${name} must be deleted before the change can succeed: ${why}`,
        advice,
      ),
    ];
  });
}

/** CloudFormation would have kept the object, so a replacement for this reason alone must be asked for. */
function handoverConflicts(
  { node, replaced }: Step,
  catalogue: Catalogue,
  options: ChangeOptions,
): Conflict[] {
  if (!replaced || options.replace.includes(node.key) || options.missing?.has(replaced.id)) return [];
  const standsFor = (one: string, other: string): boolean => catalogue.get(one).standsFor?.type === other;
  if (!standsFor(node.type, replaced.type) && !standsFor(replaced.type, node.type)) return [];
  return [
    ownConflict(
      'handover',
      node.name,
      node.name,
      `${node.name} is ${article([replaced.type])} and would become ${article([node.type])}; an object cannot pass between a native type and Cloud Control`,
      `Pass --replace ${node.key} for a new object. To keep this one, apply it with \`retain\`, remove it, and then \`adopt\` it.`,
    ),
  ];
}

function leftoverConflict({ step, object, claim }: Obstacle): Conflict {
  const message = `${claim} is still held by an earlier ${object.blueprint.name} (${object.cloudId ?? 'no id'}), which could not be deleted yet`;
  return ownConflict(
    'orphan',
    claim,
    step.node.name,
    message,
    'See `dibs orphans`, and apply again once it has gone.',
  );
}

/** A range that the gate once chose is not in the spec, so reading the spec cannot show that it is taken. */
function chosenRangeConflicts(steps: readonly Step[]): Conflict[] {
  const ranges = steps.flatMap(({ node, blueprint, claims }) =>
    claims.ranges.map((range) => ({
      ...range,
      name: node.name,
      chosen: !!blueprint.allocated?.[range.field],
    })),
  );
  const written = groupBy(
    ranges.filter((range) => !range.chosen && !isOpen(range)),
    ({ parent }) => parent,
  );
  return ranges
    .filter(({ chosen }) => chosen)
    .flatMap((held) =>
      (written.get(held.parent) ?? [])
        .filter((wanted) => rangesClash(wanted, held))
        .map((wanted) => {
          const claim = rangeInWords(wanted);
          const subject = isNumber(held.range)
            ? `${claim} is what`
            : `${claim} overlaps ${held.range}, which`;
          return ownConflict(
            wanted.kind,
            claim,
            wanted.name,
            `${subject} this stack's ${held.name} was given and keeps`,
            `Choose another ${wanted.kind}, or have ${held.name} replaced (--replace) so that it gets a new one.`,
          );
        }),
    );
}

function protectionConflicts({ outgoing, steps }: Change, missing: ReadonlySet<string>): Conflict[] {
  const replaced = new Set(steps.map((step) => step.replaced));
  return outgoing
    .filter((object) => isProtected(object) && !missing.has(object.id))
    .map((object) => {
      const { name } = object.blueprint;
      const message = `${name} is protected, and this change would ${replaced.has(object) ? 'replace' : 'remove'} it`;
      return ownConflict('protected', name, name, message, 'First apply it as it is, with `protect: false`.');
    });
}

/** Outgoing objects that hold a claim or a unit of quota that a step needs, and whatever lives in them. */
function clearTheWay(
  steps: readonly Step[],
  outgoing: readonly ObjectRecord[],
  holdings: Holdings,
  { missing = new Set(), allowDestroy, room }: ChangeOptions,
): Pick<Change, 'deletesFirst' | 'makesWayFor' | 'quotaUnits'> {
  const objects = holdings.objects.filter((object) => !isBeingRemoved(object));
  const deletesFirst = new Map<string, string>();
  const makesWayFor = new Map<string, string[]>();
  const quotaUnits = new Map<string, string>();
  for (const { step, object, claim } of obstacles(steps, outgoing, holdings)) {
    deletesFirst.set(object.id, `the new ${step.node.name} needs ${claim}, which it holds`);
    addTo(makesWayFor, step.objectId, object.id);
  }
  cascade(deletesFirst, objects, missing);
  if (!room?.size) return { deletesFirst, makesWayFor, quotaUnits };
  const costsNothing = ({ id }: ObjectRecord): boolean => missing.has(id) || deletesFirst.has(id);
  const spare = outgoing
    .filter(({ id, blueprint }) => missing.has(id) || (allowDestroy && !blueprint.retain))
    .sort((left, right) => +costsNothing(right) - +costsNothing(left));
  for (const [{ node, objectId }, { id, quotaUnit }] of makeRoom(steps, spare, room)) {
    if (!deletesFirst.has(id))
      deletesFirst.set(id, `the ${node.type} quota is full, and the new ${node.name} needs its place`);
    addTo(makesWayFor, objectId, id);
    quotaUnits.set(objectId, quotaUnit ?? id);
  }
  cascade(deletesFirst, objects, missing);
  return { deletesFirst, makesWayFor, quotaUnits };
}

/** Until its revision has succeeded, what comes from another stack keeps its claims there and is not touched. */
function setArrivalsAside(steps: readonly Step[], offered: readonly ObjectRecord[]): Map<string, Arrival> {
  const foreign = new Set(offered);
  const arrivals = new Map<string, Arrival>();
  for (const step of steps) {
    const { objectId, kept, replaced, blueprint } = step;
    if (replaced && foreign.has(replaced)) step.replaced = undefined;
    if (!kept || !foreign.has(kept)) continue;
    Object.assign(step, { updates: false, claims: { identities: [], ranges: [] } });
    blueprint.formerly = blueprint.formerly?.map(({ name }) => ({ name }));
    arrivals.set(objectId, { objectId, from: kept.stackId, blueprint });
  }
  return arrivals;
}

export function* planChange(
  stack: CompiledStack,
  existing: readonly Existing[],
  holdings: Holdings,
  options: ChangeOptions,
): Steps<Change> {
  const {
    missing = new Set<string>(),
    drifted = new Set<string>(),
    sourceStacks = [],
    revision = 1,
  } = options;
  const own = holdings.objects.filter((object) => !isBeingRemoved(object));
  const moves = findMoves(stack, own, sourceStacks, options.restores?.revision);
  const objects = [...own, ...moves.offered];
  const identities = [
    ...holdings.identities,
    ...sourceStacks.flatMap((sourceStack) => sourceStack.identities),
  ];
  const mustReplace = new Map<string, string>();
  for (const { id, blueprint, status } of objects) {
    if (missing.has(id) || status !== 'CREATED') mustReplace.set(id, 'it is missing from the cloud');
    else if (options.replace.includes(moves.keys.get(id) ?? blueprint.key))
      mustReplace.set(id, 'a replacement was asked for');
  }
  // Each round marks at least one more object for replacement, so there are no more rounds than objects.
  for (;;) {
    const steps = yield* match({
      stack,
      existing,
      objects,
      identities,
      revision,
      moved: moves.keys,
      mustReplace: new Set(mustReplace.keys()),
      missing,
      drifted,
    });
    const arrivals = setArrivalsAside(steps, moves.offered);
    const kept = new Set(steps.map((step) => step.kept?.id));
    const outgoing = own.filter((object) => !kept.has(object.id));
    const way = clearTheWay(steps, outgoing, holdings, options);
    const newlyReplaced = [...outdated(steps, stack.catalogue, options.degraded), ...way.deletesFirst].filter(
      ([id]) => kept.has(id),
    );
    for (const [id, why] of newlyReplaced) mustReplace.set(id, why);
    if (newlyReplaced.length > 0) continue;
    const waits = distantWaits(steps, stack.catalogue);
    const moved = new Set(moves.keys.keys());
    const change: Change = { steps, outgoing, ...way, waits, mustReplace, moved, arrivals, conflicts: [] };
    change.conflicts = [
      ...moveConflicts(stack, moves, change, sourceStacks),
      ...departureConflicts(change, options),
      ...protectionConflicts(change, missing),
      ...steps.flatMap((step) => adoptionConflicts(step, stack.catalogue)),
      ...steps.flatMap((step) => handoverConflicts(step, stack.catalogue, options)),
      ...chosenRangeConflicts(steps),
      ...destructionConflicts(change, options),
      ...obstacles(steps, holdings.objects.filter(isBeingRemoved), holdings).map(leftoverConflict),
    ];
    return change;
  }
}
