/** Calls that go unanswered, arrive late or are refused for now. The judge is moto's inventory. */
import { expect, test } from 'vitest';
import { anyWrite } from '../support/cloud/index.ts';
import { describeWithMoto } from '../support/services.ts';
import { HOST, idsOf, NETWORK, onTestCloud, record, spec, VPC } from './support.ts';

describeWithMoto('unknown outcomes', () => {
  const site = onTestCloud({ env: { DIBS_SETTLE: '1m' } });

  test('a lost reply to CreateVpc, with listings that lag, makes one VPC', async () => {
    site.aws.set({ lag: { calls: 2 } });
    site.aws.faults.dropReply('CreateVpc');
    const stack = await site.apply(spec('lost', { vpc: VPC }));
    expect(site.sent('CreateVpc')).toHaveLength(1);
    expect(await site.idsIn('vpc')).toEqual([idsOf(stack).vpc]);
    await site.destroyToNothing('lost');
  });

  test('a new id that is not found is not made again', async () => {
    site.aws.set({ lag: { calls: 3 } });
    const stack = await site.apply(spec('young', NETWORK));
    expect(stack.status).toBe('COMPLETE');
    expect(site.aws.calls.map(({ outcome }) => outcome)).toContain('InvalidVpcID.NotFound');
    expect(site.writes()).toEqual(expect.arrayContaining(['CreateVpc', 'CreateSubnet']));
    expect((await site.added()).map(({ id }) => id).sort()).toEqual(Object.values(idsOf(stack)).sort());
    expect(await site.log('young', { result: ['FAILED'] })).toEqual([]);
    await site.destroyToNothing('young');
  });

  test('a new id that is not found is not taken for deleted when cleanup starts just then', async () => {
    site.aws.set({ lag: { calls: 2 } });
    const destroyed = site.aws.faults.afterActing('CreateVpc', () => site.dibs.destroy('brief'));
    await site.apply(spec('brief', { vpc: VPC }));
    await destroyed.struck;
    expect(site.sent('DeleteVpc').map(({ outcome }) => outcome)).toContain('InvalidVpcID.NotFound');
    site.aws.set({ lag: false });
    await site.destroyToNothing('brief');
  });

  test('a destroy finds what an unanswered call made, and never sends it again', async () => {
    const call = site.aws.faults.hold('CreateVpc', { drop: true });
    await site.dibs.submit({ spec: spec('doubt', { vpc: VPC }) });
    await call.struck;
    await site.dibs.destroy('doubt');
    await call.release();
    await site.destroyToNothing('doubt');
    expect(site.writes()).toEqual(['CreateVpc', 'DeleteVpc']);
  });
});

describeWithMoto('retries', () => {
  const site = onTestCloud({ env: { DIBS_SETTLE: '100ms' } });
  const tokens = () => site.sent('RunInstances').map(({ params }) => params.ClientToken);

  test('RunInstances acts and answers 500, and the same request makes no second instance', async () => {
    site.aws.faults.failAfterActing('RunInstances');
    // The first instance stays out of every listing until the call has been sent again.
    const hide = site.aws.faults.afterActing('DescribeSubnets', () => site.aws.set({ lag: { ms: 60_000 } }));
    const built = site.apply(spec('again', { ...NETWORK, host: HOST }));
    await hide.struck;
    await expect.poll(() => site.sent('RunInstances')[1]?.outcome).toBe('ok');
    site.aws.set({ lag: false });
    const stack = await built;
    const [first, second] = site.sent('RunInstances');
    expect(first).toMatchObject({ acted: true, outcome: 'InternalError' });
    expect(second?.params).toEqual(first?.params);
    expect(await site.idsIn('instance')).toEqual([idsOf(stack).host]);
    await site.destroyToNothing('again');
  });

  test('a name that is destroyed and made again has a new token', async () => {
    for (const _round of [1, 2]) {
      expect((await site.apply(spec('reborn', { ...NETWORK, host: HOST }))).status).toBe('COMPLETE');
      await site.destroy('reborn');
    }
    expect(new Set(tokens()).size).toBe(2);
    expect(await site.added()).toEqual([]);
  });

  test('an instance terminated between attempts is followed by one with a new token', async () => {
    const call = site.aws.faults.hold('RunInstances', { drop: true });
    const look = site.aws.faults.hold('DescribeInstances');
    const built = site.apply(spec('dead', { ...NETWORK, host: HOST }));
    await look.struck;
    await call.release();
    await site.aws.ec2.terminateInstances({ InstanceIds: await site.idsIn('instance') });
    await look.release();
    const stack = await built;
    expect(stack.status).toBe('COMPLETE');
    expect(new Set(tokens()).size).toBe(2);
    expect(await site.idsIn('instance')).toEqual([idsOf(stack).host]);
    const failures = await site.log('dead', { result: ['FAILED'] });
    expect(failures.at(-1)?.message).toMatch(/died before it was ready: the instance was terminated/);
    await site.destroyToNothing('dead');
  });

  const ROUTED = {
    ...NETWORK,
    gateway: { type: 'internet-gateway', vpc: 'vpc' },
    table: { type: 'route-table', vpc: 'vpc', routes: [{ to: '0.0.0.0/0', via: 'gateway' }] },
  };

  test.each(['dropReply', 'deliverTwice'] as const)(
    'CreateSubnet and CreateRoute recognise their own (%s)',
    async (fault) => {
      const struck = ['CreateSubnet', 'CreateRoute'].map((action) => site.aws.faults[fault](action));
      expect((await site.apply(spec('own', ROUTED))).status).toBe('COMPLETE');
      expect(struck.map(({ hits }) => hits.length)).toEqual([1, 1]);
      expect((await site.added('subnet', 'route')).map(({ type }) => type).sort()).toEqual([
        'route',
        'subnet',
      ]);
      await site.destroyToNothing('own');
    },
  );

  test('a destroy waits for the call in flight, then deletes what it made', async () => {
    const call = site.aws.faults.hold('CreateSubnet');
    await site.dibs.submit({ spec: spec('midway', { ...NETWORK, host: HOST }) });
    await call.struck;
    await site.dibs.destroy('midway');
    await expect.poll(() => site.claimsOf('midway')).toEqual(['midway/subnet', 'midway/vpc']);
    expect(site.sent('DeleteVpc')).toEqual([]);
    await call.release();
    await site.destroyToNothing('midway');
    expect(site.writes().slice(-3)).toEqual(['CreateSubnet', 'DeleteSubnet', 'DeleteVpc']);
  });

  test('calls that are never answered fail the build, after the attempts allowed', async () => {
    site.aws.faults.fail('CreateVpc', { code: 'InternalError', status: 500, times: Infinity });
    const stack = await site.apply(spec('mute', { vpc: VPC }));
    expect(stack).toMatchObject({ status: 'FAILED', cleanedUp: true });
    expect(stack.reason).toMatch(/no attempt got an answer/);
    expect(site.sent('CreateVpc')).toHaveLength(5);
    // It has no id and no error code, like a create that found its name taken.
    expect((await site.dibs.why(stack.id)).next.join()).not.toContain('adopt');
  });
});

describeWithMoto('a create that is told its name is taken', () => {
  const site = onTestCloud({ env: { DIBS_MAX_ATTEMPTS: '1', DIBS_SETTLE: '1h' } });
  const role = (name) => ({ role: { type: 'iam-role', name, assumedBy: 'ec2.amazonaws.com' } });
  const roles = async () => (await site.aws.inventory({ types: ['iam-role'] })).map(({ id }) => id);

  test('leaks nothing if its own first delivery took it, and does not show yet', async () => {
    site.aws.set({ lag: { calls: 4 } });
    site.aws.faults.deliverTwice('CreateRole');
    expect(await site.apply(spec('echo', role('echo')))).toMatchObject({ status: 'FAILED', cleanedUp: true });
    expect(site.sent('DeleteRole')).toHaveLength(1);
    expect(await roles()).toEqual([]);
  });

  test("is cleaned up at once if a stranger's is seen there", async () => {
    const kept = await site.apply(spec('first', { role: { ...role('taken').role, retain: true } }));
    await site.destroy(kept.name);
    expect(await site.apply(spec('second', role('taken')))).toMatchObject({
      status: 'FAILED',
      cleanedUp: true,
    });
    expect(await site.log('second', { action: ['WAIT'] })).toEqual([]);
    expect(await roles()).toContainEqual(expect.stringContaining('taken'));
  });
});

describeWithMoto('waiting', () => {
  // One attempt, so that anything that spent one would fail its stack.
  const site = onTestCloud({ env: { DIBS_MAX_ATTEMPTS: '1' } });
  const pauses = async () => (await site.dibs.overview()).pauses;

  test('50 stacks write to one zone under throttling, and spend no attempt', async () => {
    const zone = await site.zoneMadeElsewhere('busy.example.com');
    const second = await site.start('creator');
    site.aws.set({ busyZones: { ms: 5 } });
    const refusals = [
      site.aws.faults.throttle('ChangeResourceRecordSets', { times: 2 }),
      site.aws.faults.fail('ChangeResourceRecordSets', { code: 'PriorRequestNotComplete', times: 2 }),
    ];
    const names = Array.from({ length: 50 }, (_, index) => `r${index}`);
    await Promise.all(
      names.map((name) =>
        site.dibs.submit({ spec: spec(name, { a: record(zone, `${name}.busy.example.com`) }) }),
      ),
    );
    await expect.poll(() => site.database.query('SELECT FROM dibs.tasks')).toEqual([]);
    await second.stop();
    expect((await site.dibs.stacks({ status: ['COMPLETE'] })).items).toHaveLength(50);
    expect(await site.added('dns-record')).toHaveLength(50);
    expect(refusals.map(({ hits }) => hits.length)).toEqual([2, 2]);
    expect((await site.dibs.log({ result: ['FAILED'] })).items).toEqual([]);
  });

  test('throttling and "not yet" spend no attempts, building or deleting', async () => {
    site.aws.set({ slow: { calls: 2 } });
    site.aws.faults.throttle(anyWrite, { times: 2 });
    site.aws.faults.fail('CreateSubnet', { code: 'InvalidVpcID.NotFound', times: 2 });
    site.aws.faults.fail('DeleteSubnet', { code: 'DependencyViolation', times: 2 });
    expect((await site.apply(spec('patient', NETWORK))).status).toBe('COMPLETE');
    await site.destroyToNothing('patient');
    expect(await site.log('patient', { result: ['FAILED'] })).toEqual([]);
    const waits = (await site.log('patient', { action: ['WAIT'] })).map(
      ({ message }) => message?.split(':')[0],
    );
    expect(new Set(waits)).toEqual(new Set(['throttled', 'pending', 'lagging', 'blocked']));
  });

  test.each([
    ['bad credentials', () => site.aws.faults.badCredentials().remove],
    ['refused connections', () => site.aws.disconnect().then(() => site.aws.reconnect)],
  ])('%s pause the account and region, and builds go on afterwards', async (_what, begin) => {
    const end = await begin();
    await site.dibs.submit({ spec: spec('paused', NETWORK) });
    await expect.poll(pauses).toMatchObject([{ account: 'default', region: 'us-east-1' }]);
    await site.noted('paused', 'vpc', /^paused: /);
    await end();
    expect((await site.dibs.wait('paused')).status).toBe('COMPLETE');
    expect(await pauses()).toEqual([]);
    expect(await site.idsIn('vpc')).toHaveLength(1);
    await site.destroyToNothing('paused');
  });

  test('an outage fails no build, though it takes several calls to recognise', async () => {
    let outage = { remove() {} };
    site.aws.faults.afterActing('CreateVpc', () => {
      outage = site.aws.faults.outage();
    });
    await site.dibs.submit({ spec: spec('outage', NETWORK) });
    await expect.poll(pauses).toHaveLength(1);
    outage.remove();
    expect((await site.dibs.wait('outage')).status).toBe('COMPLETE');
    expect(await site.log('outage', { result: ['FAILED'] })).toEqual([]);
    await site.destroyToNothing('outage');
  });

  test('a task that makes no call lifts no pause', async () => {
    const { remove } = site.aws.faults.badCredentials();
    await site.dibs.submit({ spec: spec('denied', NETWORK) });
    await expect.poll(pauses).toHaveLength(1);
    await site.destroy('denied');
    expect(await pauses()).toHaveLength(1);
    remove();
    expect((await site.apply(spec('allowed', { vpc: VPC }))).status).toBe('COMPLETE');
    expect(await pauses()).toEqual([]);
  });
});
