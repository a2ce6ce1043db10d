/** Compares a stack with the cloud. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Cloud, Entry, Observation } from '../model/cloud.ts';
import { isCloudError } from '../model/cloud-error.ts';
import { unique } from '../model/collections.ts';
import { mapConcurrently } from '../model/concurrently.ts';
import { DibsError } from '../model/errors.ts';
import { mapValues } from '../model/json.ts';
import { appliedOf, isMade, versionsOf } from '../model/progress.ts';
import { isBeingRemoved, type ObjectRecord, type StackState, typeOf } from '../model/records.ts';
import { holdsSecret, withReferences } from '../model/secret-references.ts';
import { MASK, redact } from '../model/secrets.ts';
import type { Catalogue } from '../resources/kit/catalogue.ts';
import { type Difference, differences, fieldsIn } from '../resources/kit/compare.ts';
import type { ResourceType } from '../resources/kit/contract.ts';
import { ownerOf } from '../resources/kit/ownership.ts';
import type { Database } from '../store/database.ts';

const READS_AT_ONCE = 16;
const THROTTLED_TRIES = 20;
const LOOKS_AT_UNREAD = 3;
const LOOK_PAUSE_MS = 100;

export interface Inspecting {
  database: Database;
  cloud: Cloud;
  catalogue: Catalogue;
  installation: string;
}

export interface Finding {
  object: ObjectRecord;
  missing: boolean;
  differences: Difference[];
  entries: readonly Entry[];
}

const NOT_OURS: Difference = {
  field: 'mark',
  expected: "this resource's dibs: tags",
  actual: 'other tags or none, so it may be another object',
};

/** A server cannot read secrets, so it cannot recognise them in the cloud's values. It masks any field that may hold one. */
function compare(type: ResourceType, object: ObjectRecord, seen: Observation): Difference[] {
  const applied = appliedOf(object.progress);
  const versions = isMade(object.progress) ? versionsOf(object.progress) : [applied];
  if (!holdsSecret(versions)) return compareAll(type, object, seen);
  if (seen.state !== 'ready')
    return compareAll(type, object, seen).map((each) => ({ ...each, actual: seen.state }));
  const actual = mapValues(seen.actual, (value, field) => withReferences(value, applied[field]));
  return differences(type, applied, actual).map((each) =>
    versions.some((version) => holdsSecret(version[each.field])) ? { ...each, actual: MASK } : each,
  );
}

function compareAll(type: ResourceType, object: ObjectRecord, seen: Observation): Difference[] {
  switch (seen.state) {
    case 'ready':
      return differences(type, appliedOf(object.progress), seen.actual);
    case 'pending':
      return [{ field: 'state', expected: 'ready', actual: seen.detail }];
    case 'failed':
      return [{ field: 'health', expected: 'working', actual: seen.reason }];
    case 'gone':
      return [];
  }
}

async function lookOnce(
  { cloud, catalogue, installation }: Inspecting,
  { stack, secrets }: StackState,
  object: ObjectRecord,
): Promise<Finding> {
  const driver = cloud.driver(typeOf(object), { account: stack.account, region: stack.region });
  for (let tries = 1; ; tries += 1) {
    try {
      const seen = await driver.observe(
        object.cloudId ?? '',
        undefined,
        fieldsIn(appliedOf(object.progress)),
      );
      const type = catalogue.get(typeOf(object));
      const mark = { installation, token: object.token ?? '' };
      const isOurs =
        !isMade(object.progress) || ownerOf(type.ownership, mark, object.progress, seen) === 'ours';
      return {
        object,
        missing: seen.state === 'gone',
        differences: isOurs ? compare(type, object, seen) : [NOT_OURS],
        entries: (isOurs && seen.state === 'ready' && seen.entries) || [],
      };
    } catch (error) {
      if (!isCloudError(error)) throw error;
      if (error.kind !== 'throttled' || tries === THROTTLED_TRIES)
        throw new DibsError(
          'look-up-failed',
          redact(`${object.blueprint.name} could not be checked: ${error.message}`, secrets),
        );
      await sleep(error.retryAfterMs ?? 200);
    }
  }
}

/** One that was not read back when it was made may not show yet, so a single read does not prove it missing. */
export async function inspect(
  context: Inspecting,
  state: StackState,
  object: ObjectRecord,
): Promise<Finding> {
  const { progress } = object;
  if (!isMade(progress) || !progress.unread) return lookOnce(context, state, object);
  const trustedAt = performance.now() + progress.freshUntil - state.stack.now;
  for (let looks = 1; ; looks += 1) {
    const isTrusted = looks >= LOOKS_AT_UNREAD && performance.now() >= trustedAt;
    const finding = await lookOnce(context, state, object);
    if (isTrusted || !(finding.missing || finding.differences.includes(NOT_OURS))) return finding;
    await sleep(looks * LOOK_PAUSE_MS);
  }
}

export async function inspectAll(context: Inspecting, state: StackState): Promise<Finding[]> {
  const objects = state.objects
    .filter((object) => !isBeingRemoved(object))
    .sort(
      (left, right) =>
        left.blueprint.wave - right.blueprint.wave || left.blueprint.name.localeCompare(right.blueprint.name),
    );
  await context.catalogue.load(unique(objects.map(({ type }) => type)));
  return mapConcurrently(objects, READS_AT_ONCE, (object) => inspect(context, state, object));
}

export function idsOf(findings: readonly Finding[]): Set<string> {
  return new Set(findings.map(({ object }) => object.id));
}
