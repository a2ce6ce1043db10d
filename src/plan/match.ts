/** Decides, for each resource of a new revision, which of the stack's objects can go on serving it. */

import { randomUUID } from 'node:crypto';
import { asProperty, couldBeGiven, isRangeClaim } from '../model/claims.ts';
import { groupBy, indexBy, unique } from '../model/collections.ts';
import { referencesIn, retarget } from '../model/deferred.ts';
import { ExpressionError } from '../model/functions.ts';
import { type JsonObject, own, sameJson } from '../model/json.ts';
import { appliedOf } from '../model/progress.ts';
import type { Blueprint, IdentityRecord, ObjectRecord } from '../model/records.ts';
import { mapInSteps, type Steps } from '../model/steps.ts';
import type { ResourceType } from '../resources/kit/contract.ts';
import { TYPES_THAT_INFER_RENAMES } from '../resources/released.ts';
import type { Existing } from '../spec/facts.ts';
import type { CompiledStack, Node } from '../spec/stack.ts';
import { type Claims, claimsOf, type Scopes } from './claims.ts';
import { originOf } from './moves.ts';
import { type Known, knowledgeOf, wantedProps } from './wanted.ts';

export interface Step {
  node: Node;
  objectId: string;
  scope: string;
  blueprint: Blueprint;
  claims: Claims;
  /** The object that goes on serving it. */
  kept?: ObjectRecord;
  /** The object that it takes the place of. */
  replaced?: ObjectRecord;
  /** Its properties, as far as they are known. Absent in a first revision, where nothing is compared. */
  wanted?: JsonObject;
  /** Fields that differ from the kept or replaced object, and those of them that force a replacement. */
  changed: string[];
  forcing: string[];
  /** A kept object has work to do in the cloud. */
  updates: boolean;
  /** The kept object had another key, and nothing but their likeness says that it is the one meant. */
  guessed?: true;
}

export interface Matching {
  stack: CompiledStack;
  existing: readonly Existing[];
  /** The objects that are not already on their way out. */
  objects: readonly ObjectRecord[];
  identities: readonly IdentityRecord[];
  revision: number;
  /** The new key of each object that is moved, by its id. */
  moved: ReadonlyMap<string, string>;
  /** Objects that may not be kept. */
  mustReplace: ReadonlySet<string>;
  /** Objects that have vanished from the cloud, and those that have drifted. */
  missing: ReadonlySet<string>;
  drifted: ReadonlySet<string>;
}

interface Comparison {
  object: ObjectRecord;
  allocated: Blueprint['allocated'];
  wanted: JsonObject;
  changed: string[];
  forcing: string[];
  guessed?: true;
}

/** What an object already has satisfies "any free one", so nobody is renumbered. */
function rangesKept(node: Node, has: JsonObject): Blueprint['allocated'] {
  const kept = node.claims.filter(isRangeClaim).flatMap((claim) => {
    const range = String(has[claim.field]);
    return couldBeGiven(claim, range) ? [[claim.field, asProperty(range)]] : [];
  });
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** The attributes of each key that cost a call of their own and that something reads. */
function askedAttributes(stack: CompiledStack): (node: Node, type: ResourceType) => string[] | undefined {
  const references = groupBy(
    referencesIn([stack.outputs, ...stack.nodes.map((node) => node.props)]),
    ({ of }) => of,
  );
  return (node, type) => {
    const read =
      node.sharedWith.length > 0
        ? Object.keys(type.attributes)
        : references.get(node.key)?.map(({ attribute }) => attribute);
    const costly = unique(read ?? []).filter((name) => own(type.attributes, name)?.read);
    return costly.length > 0 ? costly : undefined;
  };
}

class Matcher {
  private readonly steps = new Map<string, Step>();
  private readonly known = new Map<string, Known>();
  private readonly taken = new Set<string>();
  private readonly byKey: Map<string, ObjectRecord[]>;
  private readonly byId: Map<string, ObjectRecord>;
  private readonly bySlot: Map<string, IdentityRecord[]>;
  /** Objects whose key the new revision no longer has, by type. */
  private readonly unkeyed: Map<string, ObjectRecord[]>;
  /** Objects that only the key which they move to may have. */
  private readonly promised: Map<string, string>;
  private readonly asks: ReturnType<typeof askedAttributes>;
  private readonly scopes: Scopes;

  constructor(private readonly input: Matching) {
    const { stack, objects, identities, existing, moved } = input;
    const keys = new Set(stack.nodes.map((node) => node.key));
    const destinations = new Set(moved.values());
    const keyOf = ({ id, blueprint: { key } }: ObjectRecord): string =>
      moved.get(id) ?? (destinations.has(key) ? '' : key);
    const scopeById = new Map(existing.map((each) => [each.cloudId, each.scope]));
    this.byKey = groupBy(
      objects.toSorted((left, right) => right.addedIn - left.addedIn),
      keyOf,
    );
    this.byId = indexBy(objects, (object) => object.id);
    this.bySlot = groupBy(
      identities.filter(({ mode }) => mode === null),
      ({ slot }) => slot,
    );
    this.unkeyed = groupBy(
      objects.filter((object) => !keys.has(keyOf(object))),
      (object) => object.type,
    );
    this.promised = new Map([...moved].filter(([, key]) => keys.has(key)));
    this.asks = askedAttributes(stack);
    this.scopes = {
      place: stack.place,
      ofKey: (key) => this.steps.get(key)?.scope ?? key,
      ofId: (id) => scopeById.get(id),
    };
  }

  *run(): Steps<Step[]> {
    const steps = yield* mapInSteps(this.input.stack.nodes, (node) => this.step(node));
    // An object that another key took over is not replaced after all.
    for (const step of steps)
      if (step.replaced && this.taken.has(step.replaced.id)) step.replaced = undefined;
    return steps;
  }

  private wanted(type: ResourceType, props: JsonObject, allocated: Blueprint['allocated']): JsonObject {
    try {
      return wantedProps(this.input.stack.catalogue, type, { props, allocated }, knowledgeOf(this.known));
    } catch (error) {
      // It counts as a change, and the build says what is wrong with it.
      if (error instanceof ExpressionError) return props;
      throw error;
    }
  }

  private compare(node: Node, props: JsonObject, object: ObjectRecord): Comparison {
    const type = this.input.stack.catalogue.get(node.type);
    const before = appliedOf(object.progress);
    const allocated = rangesKept(node, before);
    const wanted = this.wanted(type, props, allocated);
    const changed = unique([...Object.keys(wanted), ...Object.keys(before)]).filter((field) => {
      const spellsOutAwsChoice =
        before[field] === undefined && !type.inPlace.includes(field) && own(type.attributes, field)?.echoes;
      return (
        !type.advisory?.includes(field) &&
        !sameJson(wanted[field], before[field]) &&
        !(spellsOutAwsChoice && sameJson(wanted[field], object.attributes[field]))
      );
    });
    const cannot = [...(type.replaces?.(before, wanted) ?? []), ...(node.replaceOnChange ?? [])];
    const forcing = changed.filter((field) => !type.inPlace.includes(field) || cannot.includes(field));
    return { object, allocated, wanted, changed, forcing };
  }

  private free(node: Node, objects: readonly (ObjectRecord | undefined)[] = []): ObjectRecord[] {
    const adopted = node.adopts?.cloudId;
    return objects.filter(
      (object): object is ObjectRecord =>
        object?.type === node.type &&
        !this.taken.has(object.id) &&
        !this.input.mustReplace.has(object.id) &&
        (this.promised.get(object.id) ?? node.key) === node.key &&
        (!adopted || object.cloudId === adopted),
    );
  }

  /** The object to keep: the one with this key, else the one with the same identity, else the only lookalike of a renamed key. */
  private reusable(node: Node, props: JsonObject): Comparison | undefined {
    const fitting = (objects: ObjectRecord[]): Comparison[] =>
      objects
        .map((object) => this.compare(node, props, object))
        .filter(({ forcing }) => forcing.length === 0);
    const [sameKey] = fitting(this.free(node, this.byKey.get(node.key)));
    if (sameKey) return sameKey;
    const type = this.input.stack.catalogue.get(node.type);
    const { identities, ranges } = claimsOf(node, type, '', this.scopes);
    const holders = identities
      .flatMap(({ slot }) => this.bySlot.get(slot) ?? [])
      .map(({ objectId }) => this.byId.get(objectId));
    const [sameIdentity] = fitting(
      this.free(node, [this.byId.get(node.adopts?.owner?.objectId ?? ''), ...holders]),
    );
    // A name says which object is meant. An address or a port, which any successor could have, does not.
    if (sameIdentity && sameIdentity.object.blueprint.key !== node.key && !node.adopts)
      sameIdentity.guessed = type.ownership.identity === 'assigned' || undefined;
    const mayBeRenamed =
      TYPES_THAT_INFER_RENAMES.has(node.type) && !this.byKey.has(node.key) && !node.movedFrom;
    const unkeyed = mayBeRenamed ? this.free(node, this.unkeyed.get(node.type)) : [];
    const candidates = unkeyed.filter(({ blueprint }) => !blueprint.protect);
    if (sameIdentity || candidates.length > MAX_RENAME_CANDIDATES) return sameIdentity;
    const alike = fitting(candidates).filter(
      ({ changed }) => ranges.length > 0 || changed.every((field) => field === 'tags'),
    );
    return alike[0] && alike.length === 1 ? { ...alike[0], guessed: true } : undefined;
  }

  /** A successor inherits it, so that a rollback finds its way across a replacement too. */
  private pastOf(node: Node, old: ObjectRecord | undefined): Pick<Blueprint, 'movedFrom' | 'formerly'> {
    if (!old) return { movedFrom: originOf(node) };
    const { key, name, movedFrom, formerly } = old.blueprint;
    if (key === node.key && name === node.name && !this.input.moved.has(old.id))
      return { movedFrom, formerly };
    const past = [...(formerly ?? []), { name, key, until: this.input.revision }];
    return { movedFrom: originOf(node), formerly: past.slice(-MAX_FORMER_NAMES) };
  }

  private step(node: Node): Step {
    const type = this.input.stack.catalogue.get(node.type);
    const idOfKey = (key: string): string => this.steps.get(key)?.objectId ?? key;
    const props = retarget(node.props, idOfKey);
    const reusable = this.input.objects.length > 0 ? this.reusable(node, props) : undefined;
    const predecessor = reusable
      ? undefined
      : this.byKey.get(node.key)?.find(({ id }) => !this.taken.has(id));
    const compared =
      reusable ?? (predecessor?.type === node.type ? this.compare(node, props, predecessor) : undefined);
    const keepsRanges = reusable || this.input.missing.has(predecessor?.id ?? '');
    const allocated = keepsRanges ? compared?.allocated : node.adopts && rangesKept(node, node.adopts.props);
    const objectId = reusable?.object.id ?? randomUUID();
    const blueprint: Blueprint = {
      key: node.key,
      name: node.name,
      props,
      allocated,
      dependsOn: node.dependsOn.map(idOfKey),
      wave: node.wave,
      sharedWith: node.sharedWith,
      retain: node.retain,
      protect: node.protect,
      ...this.pastOf(node, reusable?.object ?? predecessor),
      asks: this.asks(node, type),
      schema: type.pinned,
      adopt: node.adopts?.cloudId ?? (node.adoptsMatch || undefined),
    };
    const step: Step = {
      node,
      objectId,
      scope: reusable?.object.scope ?? node.adopts?.scope ?? objectId,
      blueprint,
      claims: { identities: [], ranges: [] },
      kept: reusable?.object,
      replaced: predecessor,
      wanted: this.input.objects.length > 0 || node.adopts ? this.wanted(type, props, allocated) : undefined,
      changed: compared?.changed ?? [],
      forcing: compared?.forcing ?? [],
      updates: reusable !== undefined && this.needsWork(reusable, blueprint),
      guessed: reusable?.guessed,
    };
    this.steps.set(node.key, step);
    step.claims = claimsOf(node, type, objectId, this.scopes);
    for (const rangeRequest of step.claims.ranges)
      rangeRequest.range = String(allocated?.[rangeRequest.field] ?? rangeRequest.range);
    if (reusable) this.keep(reusable, type);
    else if (node.adopts) this.known.set(objectId, node.adopts);
    return step;
  }

  private isUnsure({ id, progress }: ObjectRecord): boolean {
    return progress.state === 'changing' || this.input.drifted.has(id);
  }

  private needsWork({ object, changed }: Comparison, blueprint: Blueprint): boolean {
    const unread = blueprint.asks?.some((name) => !object.blueprint.asks?.includes(name)) ?? false;
    return changed.length > 0 || unread || this.isUnsure(object);
  }

  /** What refers to a kept object can rely on its attributes, except those that its update may move. */
  private keep({ object, changed }: Comparison, type: ResourceType): void {
    const steady = Object.entries(object.attributes).filter(([name]) => {
      const movers = own(type.attributes, name)?.changesWith ?? [];
      return !movers.some((field) => changed.includes(field) || this.isUnsure(object));
    });
    this.taken.add(object.id);
    this.known.set(object.id, { cloudId: object.cloudId, attributes: Object.fromEntries(steady) });
  }
}

/** Looking for a renamed key compares every pair, so past this many only identities are followed. */
const MAX_RENAME_CANDIDATES = 100;
const MAX_FORMER_NAMES = 50;

/** One step for each resource, dependencies first. */
export function match(input: Matching): Steps<Step[]> {
  return new Matcher(input).run();
}
