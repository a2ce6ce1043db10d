import { expect, onTestFinished, test } from 'vitest';
import { times } from '../gate/fixtures.ts';
import { startTestCloud } from '../support/cloud/index.ts';
import { startHarness } from '../support/harness.ts';
import { describeWithMoto, postgresUrl } from '../support/services.ts';
import { PLATFORM, PREVIEW } from './applications.ts';

const COUNT = Number(process.env.DIBS_TEST_PREVIEWS ?? 50);

describeWithMoto('previews of a whole application', () => {
  test('fifty at once get fifty priorities, take a new image, and leave only the platform', {
    timeout: 1_200_000,
  }, async () => {
    const aws = await startTestCloud();
    const harness = await startHarness({
      databaseUrl: postgresUrl(),
      aws,
      // The server shares its thread with the daemons and the test cloud, so a change may wait long for its turn.
      env: { DIBS_LEASE: '2m', DIBS_POLL: '500ms', DIBS_DATABASE_TIMEOUT: '5m' },
    });
    onTestFinished(() => harness.close().then(aws.close));
    const { dibs } = harness;
    const names = times(COUNT, (pr) => `pr-${pr}`);
    /** One listing for all, since fifty clients that each poll would starve the daemons. */
    async function settled(count) {
      const busy = ['VALID', 'IN_PROGRESS', 'UPDATING', 'ROLLING_BACK', 'DELETING'];
      await expect
        .poll(async () => (await dibs.stacks({ status: busy, brief: true })).items.length, {
          interval: 1000,
          timeout: 400_000,
        })
        .toBe(0);
      const { items } = await dibs.stacks({ live: true, brief: true, limit: 100 });
      expect(items.map(({ status, reason }) => reason ?? status)).toEqual(times(count, () => 'COMPLETE'));
    }
    const ofType = async (wanted) => (await aws.inventory()).filter(({ type }) => type === wanted);
    const priorities = async () =>
      Object.fromEntries((await ofType('listener-rule')).map(({ id, details }) => [id, details.Priority]));
    const applyAll = (image) =>
      Promise.all(names.map((name, pr) => dibs.apply(name, { spec: PREVIEW, params: { pr, image } })));

    await harness.apply(PLATFORM);
    const platform = await aws.inventory();
    await applyAll('nginx:1.28');
    await settled(COUNT + 1);
    const chosen = await priorities();
    expect(new Set(Object.values(chosen)).size).toBe(COUNT);

    await applyAll('nginx:1.29');
    await settled(COUNT + 1);
    const definitions = await ofType('ecs-task-definition');
    expect(definitions.map(({ details }) => details.containerDefinitions[0].image)).toEqual(
      names.map(() => 'nginx:1.29'),
    );
    expect((await ofType('ecs-service')).map(({ details }) => details.taskDefinition).sort()).toEqual(
      definitions.map(({ id }) => id).sort(),
    );
    expect(await priorities()).toEqual(chosen);
    expect((await dibs.drift('pr-1')).items.filter(({ state }) => state !== 'in-sync')).toEqual([]);

    await Promise.all(names.map((name) => dibs.destroy(name)));
    await settled(1);
    const ids = (objects) => objects.map(({ type, id }) => `${type} ${id}`).sort();
    expect(ids(await aws.inventory())).toEqual(ids(platform));
    expect((await dibs.claims()).items.filter(({ claim }) => !claim.startsWith('platform/'))).toEqual([]);
  });
});
