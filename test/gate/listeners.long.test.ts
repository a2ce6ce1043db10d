/** What stacks claim on a shared listener: priorities, hosts and paths, and room. */
import { beforeAll, describe, expect, test } from 'vitest';
import { markTags } from '../../src/model/mark.ts';
import { problemOf } from '../support/harness.ts';
import { describeWithPostgres } from '../support/services.ts';
import { sharedHarness } from '../support/shared-harness.ts';
import { race, times } from './fixtures.ts';
import { anotherServer } from './servers.ts';

const PLACE = { account: 'default', region: 'us-east-1' };
const ANSWER = [{ type: 'fixed-response', fixedResponseConfig: { statusCode: '200' } }];

describeWithPostgres('a shared listener', () => {
  const harness = sharedHarness();
  let platforms = 0;
  let turn = 0;
  let servers = [];
  beforeAll(async () => {
    servers = await Promise.all(times(3, () => anotherServer(harness)));
    return () => Promise.all(servers.map(({ close }) => close()));
  });

  /** A listener of its own for each test, and the means to put rules on it. */
  async function platform(settings = {}) {
    const name = `platform-${++platforms}`;
    const { resources } = await harness.apply({
      stack: name,
      scoped: true,
      resources: {
        vpc: { type: 'vpc', cidr: '10.0.0.0/16' },
        a: { type: 'subnet', vpc: 'vpc', cidr: '/24', zone: 0 },
        b: { type: 'subnet', vpc: 'vpc', cidr: '/24', zone: 1 },
        lb: { type: 'load-balancer', subnets: ['a', 'b'], from: [] },
        http: { type: 'listener', loadBalancer: 'lb', port: 80, shared: true, ...settings },
        other: { type: 'listener', loadBalancer: 'lb', port: 81, shared: true },
      },
    });
    const arn = resources.find(({ key }) => key === 'http').cloudId;
    const spec = (stack, fields = {}) => ({
      stack: `${name}-${stack}`,
      scoped: true,
      uses: { http: `${name}/http`, other: `${name}/other` },
      resources: {
        rule: {
          type: 'listener-rule',
          listener: 'http',
          hosts: [`${stack}.example.com`],
          actions: ANSWER,
          ...fields,
        },
      },
    });
    return {
      arn,
      spec,
      apply: (stack, fields) => harness.apply(spec(stack, fields)),
      submit: (stack, fields, rest = {}) =>
        servers[turn++ % servers.length].dibs.apply(`${name}-${stack}`, {
          spec: spec(stack, fields),
          ...rest,
        }),
      async stranger(priority) {
        const mark = { installation: 'elsewhere', token: `token-${priority}` };
        const props = { listener: arn, priority, actions: ANSWER, tags: markTags(mark, 'theirs') };
        return (await rules().create(props, mark)).id;
      },
    };
  }

  const rules = () => harness.server.cloud.driver('listener-rule', PLACE);

  /** As the cloud has it. */
  async function priorityOf({ status, reason, resources }) {
    expect(status, reason).toBe('COMPLETE');
    return (await rules().observe(resources[0].cloudId)).actual.priority;
  }

  const conflictsOf = async (submission) => (await problemOf(submission)).conflicts;

  describe('a rule without a priority', () => {
    test('takes the lowest free one, and keeps it through changes when a lower one comes free', async () => {
      const { apply } = await platform();
      const [first, second] = [await apply('first'), await apply('second')];
      expect([await priorityOf(first), await priorityOf(second)]).toEqual([1, 2]);
      await harness.destroy(first.id);

      const changed = await apply('second', { paths: ['/api/*'] });
      expect(changed.revision).toBe(2);
      expect(await priorityOf(changed)).toBe(2);
      expect(await priorityOf(await apply('third'))).toBe(1);
    });

    test('moves into the range that `within` names, and gives its old one back', async () => {
      const { apply, submit } = await platform();
      await apply('moving');
      expect(await priorityOf(await apply('moving', { within: '100-100' }))).toBe(100);
      expect(await priorityOf(await apply('next'))).toBe(1);
      expect(await conflictsOf(submit('late', { within: '100-100' }))).toMatchObject([
        { message: expect.stringContaining('has no free priority in 100-100') },
      ]);
    });

    test("is given none that a stranger's rule has", async () => {
      const { apply, stranger } = await platform();
      await Promise.all([1, 2, 4].map(stranger));
      const stack = await apply('web');
      const { items } = await harness.dibs.log({ stack: stack.id, action: ['RESERVE'] });
      expect(items.map(({ message }) => message)).toEqual(['listener-rule, given priority 3']);
      expect(await priorityOf(stack)).toBe(3);
    });

    test('takes another if a stranger takes it between the gate and the build, and keeps that one', async () => {
      const { apply, submit, stranger } = await platform();
      const held = await submit('web', {}, { hold: '1m' });
      const theirs = await stranger(1);
      await harness.dibs.commit(held.id);
      expect(await priorityOf(await harness.dibs.wait(held.id))).toBe(2);
      expect(await priorityOf(await apply('web', { paths: ['/a'] }))).toBe(2);
      await harness.destroy(held.id);
      expect((await rules().observe(theirs)).state).toBe('ready');
    });

    test('gets a distinct one in each of many racing stacks', async () => {
      const { submit } = await platform();
      const { admitted } = await race(times(20, (index) => submit(`pr${index}`)));
      const built = await Promise.all(admitted.map(({ id }) => harness.dibs.wait(id)));
      const priorities = await Promise.all(built.map(priorityOf));
      expect(priorities.sort((left, right) => left - right)).toEqual(times(20, (index) => index + 1));
    });
  });

  test('of stacks that race for one priority, one wins and the others are told who', async () => {
    const { submit } = await platform();
    const { admitted, refused } = await race(times(6, (index) => submit(`pr${index}`, { priority: 10 })));
    expect(admitted).toHaveLength(1);
    for (const { conflicts } of refused)
      expect(conflicts).toMatchObject([
        {
          kind: 'priority',
          message: expect.stringMatching(`^priority 10 on .* held by .*${admitted[0].name}`),
        },
      ]);
  });

  describe('a host and a path', () => {
    const HEADER = { field: 'http-header', httpHeaderConfig: { httpHeaderName: 'Beta', values: ['yes'] } };
    const inFull = (values) => ({
      hosts: undefined,
      conditions: [
        { field: 'path-pattern', values: ['/a'] },
        { field: 'host-header', values },
      ],
    });
    const shop = (paths, rest) => ({ hosts: ['shop.example.com'], paths, ...rest });
    const two = (first, second) => ({ hosts: [`${first}.example.com`, `${second}.example.com`] });

    test.each([
      ['in other letters', shop(), { hosts: ['SHOP.Example.com.'] }],
      ['in another order', two('a', 'b'), two('b', 'a')],
      ['in lists of hosts that overlap', two('a', 'b'), two('b', 'c')],
      ['in lists of paths that overlap', shop(['/a', '/b']), shop(['/c', '/b'])],
      ['written in full', shop(['/a']), inFull(['x.example.com', 'Shop.example.com'])],
      ['as every path', shop(), shop(['/*'])],
      ['narrowed by only one', shop(), shop(undefined, { conditions: [HEADER] })],
      ['narrowed alike', shop(['/a'], { conditions: [HEADER] }), shop(['/a'], { conditions: [HEADER] })],
    ])('are one claim %s', async (_how, mine, theirs) => {
      const { submit } = await platform();
      const { id, name } = await submit('mine', mine);
      expect(await conflictsOf(submit('theirs', theirs))).toMatchObject([
        { kind: 'route', heldBy: { stack: name } },
      ]);
      await harness.dibs.wait(id);
      await harness.destroy(id);
      await submit('theirs', theirs);
    });

    test('are not one claim with another path, a path in other letters, or on another listener', async () => {
      const { submit } = await platform();
      const others = [shop(['/a']), shop(['/b']), shop(['/A']), shop(['/a'], { listener: 'other' })];
      const { refused } = await race(others.map((fields, index) => submit(`pr${index}`, fields)));
      expect(refused).toEqual([]);
    });

    test('may be narrowed by other rules of the stack that has them', async () => {
      const { spec } = await platform();
      const { resources, ...rest } = spec('mine');
      const beta = { ...resources.rule, conditions: [HEADER] };
      expect((await harness.apply({ ...rest, resources: { ...resources, beta } })).status).toBe('COMPLETE');
    });

    test('go to one of the stacks that race for them, however each names the listener', async () => {
      const { submit, arn } = await platform();
      const { admitted } = await race(
        times(8, (index) => submit(`pr${index}`, shop(undefined, { listener: index % 2 ? arn : 'http' }))),
      );
      expect(admitted).toHaveLength(1);
    });

    test('cannot be taken by a change, and are given up by one', async () => {
      const { apply, submit } = await platform();
      await Promise.all([apply('mine', shop()), apply('theirs')]);
      expect(await conflictsOf(submit('theirs', shop()))).toMatchObject([{ kind: 'route' }]);
      await apply('mine');
      expect(await apply('theirs', shop())).toMatchObject({ lastChange: { outcome: 'succeeded' } });
    });
  });

  describe('a full listener', () => {
    test("admits only as many racers as it has room for, counting strangers' rules", async () => {
      const { submit, stranger } = await platform({ maxRules: 4 });
      await stranger(500);
      const { admitted, refused } = await race(
        times(8, (index) => submit(`pr${index}`, { priority: index % 2 ? 10 + index : undefined })),
      );
      expect(admitted).toHaveLength(3);
      for (const { conflicts } of refused)
        expect(conflicts).toMatchObject([
          { message: expect.stringContaining('is full: it has 4 rules, and takes 4') },
        ]);
    });

    test('lets its rules change and move, and has room again when one goes', async () => {
      const { apply, submit } = await platform({ maxRules: 1 });
      const { id } = await apply('first');
      expect(await priorityOf(await apply('first', { priority: 7, paths: ['/a'] }))).toBe(7);
      expect(await conflictsOf(submit('second'))).toHaveLength(1);
      await harness.destroy(id);
      expect(await priorityOf(await apply('second'))).toBe(1);
    });
  });
});
