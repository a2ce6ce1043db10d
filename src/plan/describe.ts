/** A planned change in the words of `dibs plan`. */

import { addTo, unique } from '../model/collections.ts';
import { display, retarget } from '../model/deferred.ts';
import { formatDuration } from '../model/duration.ts';
import { reachable } from '../model/graph.ts';
import { isObject, type Json, type JsonObject, sameJson } from '../model/json.ts';
import { appliedOf } from '../model/progress.ts';
import type { ObjectRecord, RevisionTerms } from '../model/records.ts';
import { MASK, redact, redactNumbers } from '../model/secrets.ts';
import { mapInSteps, type Steps } from '../model/steps.ts';
import type { FieldChange, PlannedChange } from '../model/wire/change.ts';
import type { Catalogue } from '../resources/kit/catalogue.ts';
import { dataLostWith } from '../resources/kit/contract.ts';
import { mapSecrets, shapeOf } from '../resources/kit/shape.ts';
import { article } from '../spec/names.ts';
import type { Change } from './change.ts';
import type { Step } from './match.ts';

export interface ValueFormatter {
  (type: string, field: string, value: Json | undefined): Json | undefined;
  /** Only for comparing, since two secrets look alike once masked. */
  unmasked(value: Json | undefined): Json | undefined;
}

/** Makes values fit to be shown: references by key, and secrets masked. */
export function valueFormatter(
  catalogue: Catalogue,
  keys: ReadonlyMap<string, string>,
  secrets: readonly string[],
): ValueFormatter {
  const unmasked: ValueFormatter['unmasked'] = (value) =>
    display(retarget(value, (id) => keys.get(id) ?? id));
  const show = (type: string, field: string, value: Json | undefined): Json | undefined => {
    const shape = type ? shapeOf(catalogue.get(type).schema).properties?.[field] : undefined;
    return redactNumbers(redact(unmasked(mapSecrets(shape, value, () => MASK)), secrets), secrets);
  };
  return Object.assign(show, { unmasked });
}

function isBlank(value: Json | undefined): boolean {
  return (
    value === undefined ||
    value === false ||
    (typeof value === 'object' && Object.keys(value ?? {}).length === 0)
  );
}

/** A mapping such as `tags` is compared key by key. */
function fieldChanges(
  { type, field, forcesReplacement }: { type: string; field: string; forcesReplacement: boolean },
  values: [before: Json | undefined, after: Json | undefined],
  show: ValueFormatter,
): FieldChange[] {
  const [before, after] = values.map((value) => show(type, field, value));
  if (!isObject(before) || !isObject(after)) return [{ field, before, after, forcesReplacement }];
  const [was, is] = values.map(show.unmasked) as JsonObject[];
  return unique([...Object.keys(before), ...Object.keys(after)])
    .filter((key) => !sameJson(was?.[key], is?.[key]))
    .map((key) => ({ field: `${field}.${key}`, before: before[key], after: after[key], forcesReplacement }));
}

function bookkeeping({ kept, blueprint }: Step): FieldChange[] {
  const options = (of: typeof blueprint): JsonObject => ({
    shared: of.sharedWith,
    retain: of.retain,
    protect: of.protect ?? false,
  });
  const [before, after] = [kept && options(kept.blueprint), options(blueprint)];
  return Object.keys(after)
    .filter((field) => (before ? !sameJson(before[field], after[field]) : !isBlank(after[field])))
    .map((field) => ({ field, before: before?.[field], after: after[field], forcesReplacement: false }));
}

function dataLost(object: ObjectRecord | undefined, catalogue: Catalogue): string | undefined {
  if (!object || object.blueprint.retain) return undefined;
  return dataLostWith(catalogue.get(object.type), appliedOf(object.progress));
}

function describeStep(
  step: Step,
  change: Change,
  catalogue: Catalogue,
  show: ValueFormatter,
  sourceNames: ReadonlyMap<string, string>,
): PlannedChange | undefined {
  const { node, kept, replaced, blueprint } = step;
  const old = kept ?? replaced;
  const wanted = { ...(step.wanted ?? blueprint.props), ...blueprint.allocated };
  const comparable = old?.type === node.type;
  // A check's object is only a record in Dibs, so replacing it is shown as an update and needs no consent.
  const rechecks = comparable && catalogue.get(node.type).verifies === 'dependencies';
  const names = comparable ? step.changed : Object.keys(wanted).filter((field) => !isBlank(wanted[field]));
  const fields = names.flatMap((field) => {
    const before = comparable ? appliedOf(old.progress)[field] : undefined;
    const forcesReplacement = !rechecks && step.forcing.includes(field);
    return fieldChanges({ type: node.type, field, forcesReplacement }, [before, wanted[field]], show);
  });
  fields.push(...(replaced ? [] : bookkeeping(step)));
  const renamedFrom = old && old.blueprint.name !== node.name ? old.blueprint.name : undefined;
  const fromStack = change.arrivals.has(step.objectId) ? sourceNames.get(kept?.stackId ?? '') : undefined;
  const moves = fromStack !== undefined || (kept !== undefined && kept.blueprint.key !== node.key);
  const unsure = kept?.progress.state === 'changing';
  if (kept && fields.length === 0 && !renamedFrom && !moves && !unsure) return undefined;
  const retyped = replaced && !comparable ? `it was ${article([replaced.type])}` : undefined;
  const inTheWay = replaced && change.deletesFirst.get(replaced.id);
  const action = kept || rechecks ? 'update' : replaced ? 'replace' : 'create';
  return {
    name: node.name,
    type: node.type,
    action,
    effect: moves ? 'move' : action === 'create' && node.adopts ? 'adopt' : action,
    wave: node.wave,
    fields,
    renamedFrom,
    fromStack,
    guessed: kept && step.guessed && dataLostWith(catalogue.get(kept.type), appliedOf(kept.progress)),
    adopts: kept ? undefined : node.adopts?.cloudId,
    retained: replaced?.blueprint.retain || undefined,
    loses: dataLost(replaced, catalogue),
    deletesFirst: inTheWay ? true : undefined,
    because: unsure
      ? 'an earlier update did not finish'
      : (retyped ?? (replaced && change.mustReplace.get(replaced.id))),
  };
}

function describeRemoval(object: ObjectRecord, change: Change, catalogue: Catalogue): PlannedChange {
  const { id, type, blueprint } = object;
  const because = change.deletesFirst.get(id);
  const { name, wave, retain } = blueprint;
  return {
    name,
    type,
    action: 'delete',
    effect: retain ? 'retain' : 'delete',
    wave,
    fields: [],
    retained: retain || undefined,
    loses: dataLost(object, catalogue),
    deletesFirst: because ? true : undefined,
    because,
  };
}

/** `sourceNames` are by stack id. */
export function* describeChange(
  change: Change,
  catalogue: Catalogue,
  show: ValueFormatter,
  sourceNames: ReadonlyMap<string, string> = new Map(),
): Steps<PlannedChange[]> {
  const entries = yield* mapInSteps(change.steps, (step) => {
    const entry = describeStep(step, change, catalogue, show, sourceNames);
    return entry ? [{ step, entry }] : [];
  });
  const described = entries.flat();
  const follows = new Map<string, string[]>();
  const names = new Map(change.steps.map((step) => [step.node.key, step.node.name]));
  const cascaded = new Set<string>();
  const replacing = new Set(described.filter(({ step }) => step.replaced).map(({ step }) => step.node.key));
  for (const { step } of described.filter(({ entry }) => entry.action !== 'create')) {
    for (const key of step.node.dependsOn.filter((each) => replacing.has(each))) {
      addTo(follows, key, step.node.key);
      cascaded.add(step.node.key);
    }
  }
  // Only where a cascade starts, or a long chain would list itself over and over.
  for (const { step, entry } of described.filter(
    ({ step }) => follows.has(step.node.key) && !cascaded.has(step.node.key),
  )) {
    entry.cascadesTo = [...reachable(follows, [step.node.key])]
      .slice(1)
      .flatMap((key) => names.get(key) ?? []);
  }
  const replaced = new Set(change.steps.map((step) => step.replaced?.id));
  const removals = change.outgoing
    .filter(({ id }) => !replaced.has(id))
    .map((object) => describeRemoval(object, change, catalogue));
  return [...described.map(({ entry }) => entry), ...removals.sort((left, right) => right.wave - left.wave)];
}

export function describeSettings(
  before: RevisionTerms | undefined,
  after: RevisionTerms,
  show: ValueFormatter,
): FieldChange[] {
  const settings = ({ labels, protect, ttlMs, endsAt, outputs, uses }: RevisionTerms): JsonObject => ({
    labels,
    protect,
    ttl: ttlMs === null ? undefined : formatDuration(ttlMs),
    expires: endsAt === undefined ? undefined : new Date(endsAt).toISOString(),
    outputs,
    uses,
  });
  const [old, now] = [before, after].map((terms) =>
    terms ? (show.unmasked(settings(terms)) as JsonObject) : {},
  );
  return Object.keys(settings(after))
    .filter((field) => !sameJson(old?.[field], now?.[field]) && (before || !isBlank(now?.[field])))
    .flatMap((field) =>
      fieldChanges({ type: '', field, forcesReplacement: false }, [old?.[field], now?.[field]], show),
    );
}
