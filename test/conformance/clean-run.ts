/** A type's life with nothing going wrong, in one stack with all that it needs. */
import assert from 'node:assert/strict';
import type { Stack } from '../../src/client/index.ts';
import { unique } from '../../src/model/collections.ts';
import { sameJson } from '../../src/model/json.ts';
import type { CloudObject, Conditions } from '../support/cloud/index.ts';
import { type Example, submissionOf, supportOf, textOf, type Version } from './example.ts';
import { assertSame, idsOf, settingsOf } from './judge.ts';
import type { BareRig, Rig } from './rig.ts';

const SLOW_CLOUD: Conditions = {
  lag: { calls: 2 },
  newRoles: { calls: 2 },
  slow: { calls: 2 },
  paging: { size: 1, empty: true },
};

interface Built {
  stack: Stack;
  cloudId: string;
  /** Moto's objects of the subject's type, and their settings. */
  objects: CloudObject[];
  settings: string[];
}

/** Dibs's own types live in the database alone, and nobody can list what a provider has made. */
export function isInCloud({ type }: Pick<Example, 'type'>): boolean {
  return type.permissions.service !== 'dibs' && !type.hasProvider;
}

async function checkReading(rig: BareRig, { type }: Example, { stack, cloudId }: Built): Promise<void> {
  const driver = rig.driver(type.name);
  const seen = await driver.observe(cloudId, undefined, type.inPlace);
  assert(seen.state === 'ready', `observe says ${seen.state}`);
  const unreported = type.inPlace.filter(
    (field) => !(field in seen.actual) && !type.unobserved?.includes(field),
  );
  assert(unreported.length === 0, `observe does not report ${unreported.join(', ')}`);
  const recorded = stack.resources.find(({ key }) => key === 'subject')?.attributes ?? {};
  const misrecorded = Object.entries(seen.attributes).filter(
    ([name, value]) => !sameJson(value, recorded[name]),
  );
  assert(misrecorded.length === 0, `the build did not record ${JSON.stringify(misrecorded)}`);
  const listed = (await driver.list()).some(({ id }) => id === cloudId);
  assert(listed || !type.list, 'list does not show the subject, so the sweep would miss its twins');
}

/** Applies a version, and has `judge` look at what it made. */
async function build(
  rig: BareRig,
  example: Example,
  version: Version,
  judge: (built: Built) => unknown,
): Promise<Built> {
  const submission = submissionOf(example, version, { resources: supportOf(example) });
  const stack = await rig.apply({ ...submission, allowDestroy: true });
  const cloudId = stack.resources.find(({ key }) => key === 'subject')?.cloudId ?? '';
  const others = stack.resources.filter(({ key }) => key !== 'subject').map((other) => other.cloudId);
  return rig.eventually(async () => {
    const objects = await rig.inDetail(await rig.inventory([example.type.name]));
    const built = { stack, cloudId, objects, settings: settingsOf(objects, textOf(example) + others) };
    await judge(built);
    return built;
  });
}

async function checkUpdate(rig: BareRig, example: Example, original: Built): Promise<Built> {
  await build(rig, example, 'updated', (updated) => {
    assert.equal(updated.cloudId, original.cloudId, "the example's update replaced the subject");
    assert.equal(updated.objects.length, original.objects.length, 'the update made or lost an object');
    if (isInCloud(example))
      assert.notDeepEqual(updated.settings, original.settings, 'the update does not show in the inventory');
  });
  return build(rig, example, 'original', ({ settings }) =>
    assertSame(settings, original.settings, 'after the update was taken back'),
  );
}

async function checkReplacement(rig: BareRig, example: Example, original: Built): Promise<void> {
  const replaced = await build(rig, example, 'replaced', async ({ stack, objects }) => {
    const { items } = await rig.dibs.log({ stack: stack.id, resource: 'subject', action: ['CREATE'] });
    const anew = items.some(({ revision }) => revision === stack.revision);
    assert(anew, "the example's replacement kept the subject");
    assert.equal(objects.length, original.objects.length, 'the replacement left its old object');
    if (isInCloud(example))
      assert.notDeepEqual(objects, original.objects, 'the replacement does not show in the inventory');
  });
  if (!isInCloud(example)) return;
  await rig.sweep(example.type.name);
  await rig.eventually(async () =>
    assertSame(idsOf(await rig.inventory([example.type.name])), idsOf(replaced.objects), 'after a sweep'),
  );
}

export async function cleanRun(rig: BareRig, example: Example): Promise<void> {
  const original = await build(rig, example, 'original', async (built) => {
    if (!isInCloud(example)) return;
    assert(built.objects.length > 0, "the example's `inventory` does not list the subject");
    await checkReading(rig, example, built);
  });
  await checkReplacement(rig, example, example.update ? await checkUpdate(rig, example, original) : original);
  await rig.destroy(original.stack.id);
  const types = unique(original.stack.resources.map(({ type }) => type));
  await rig.eventually(async () => assertSame(idsOf(await rig.inventory(types)), [], 'after destroy'));
}

/** The same under lagging reads, slow states and paging. */
export async function slowCloudRun(rig: Rig, example: Example): Promise<void> {
  rig.aws.set(SLOW_CLOUD);
  await cleanRun(rig, example);
  rig.aws.set({ lag: false, newRoles: false, slow: false, paging: false });
}
