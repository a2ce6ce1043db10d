/** Instances and their networks, where EC2 needs things done in a certain order. */
import { expect, test } from 'vitest';
import { HOST, idsOf, NETWORK, onTestCloud, SUBNET, spec, VPC } from '../engine/support.ts';
import { describeWithMoto } from '../support/services.ts';

describeWithMoto('on EC2', () => {
  const site = onTestCloud();
  const sent = (pattern) => site.aws.calls.filter(({ action }) => pattern.test(action));
  const stateOf = async (id) =>
    (await site.aws.ec2.describeInstances({ InstanceIds: [id] })).Reservations?.[0]?.Instances?.[0]?.State
      ?.Name;
  const withDisk = (name, host = {}) =>
    spec(name, {
      vpc: VPC,
      subnet: { ...SUBNET, zone: 'us-east-1a' },
      disk: { type: 'volume', zone: 'us-east-1a', size: 1 },
      host: { ...HOST, volumes: [{ volume: 'disk', device: '/dev/sdf' }], ...host },
    });

  test('an instance with a mounted volume is stopped first when it is replaced or destroyed', async () => {
    site.aws.set({ mounted: true });
    const first = idsOf(await site.apply(withDisk('mounted')));
    const replaced = await site.apply(withDisk('mounted', { image: 'ami-03cf127a' }), { allowDestroy: true });
    const { host, disk } = idsOf(replaced);
    expect([replaced.lastChange?.outcome, disk, await stateOf(host)]).toEqual([
      'succeeded',
      first.disk,
      'running',
    ]);
    expect((await site.destroy('mounted')).status).toBe('DELETED');
    expect(sent(/StopInstances/).map(({ params }) => params['InstanceId.1'])).toEqual([first.host, host]);
  });

  test('an instance that stays is never stopped for a volume, until its stack is destroyed', async () => {
    site.aws.set({ mounted: true });
    const { host } = idsOf(await site.apply(withDisk('staying')));
    const { id } = await site.dibs.apply('staying', { spec: withDisk('staying', { volumes: [] }) });
    const notes = async () => (await site.dibs.stack(id)).resources.map(({ task }) => task?.note).join();
    await expect.poll(notes, { timeout: 10_000 }).toContain(`${host}, which has not let go of /dev/sdf`);
    expect(await stateOf(host)).toBe('running');
    expect((await site.destroy('staying')).status).toBe('DELETED');
  });

  test('one that cannot be stopped has its volume detached as it runs', async () => {
    await site.apply(withDisk('spot'));
    site.aws.faults.fail('StopInstances', { code: 'UnsupportedOperation', times: Infinity });
    expect((await site.destroy('spot')).status).toBe('DELETED');
    expect(sent(/StopInstances|DetachVolume/).map(({ outcome }) => outcome)).toEqual([
      'UnsupportedOperation',
      'ok',
    ]);
  });

  test('an instance runs again after a change of type, though the first starts are refused', async () => {
    const sized = (instanceType) => spec('sized', { ...NETWORK, host: { ...HOST, instanceType } });
    const { host } = idsOf(await site.apply(sized('t3.micro')));
    site.aws.set({ stale: { calls: 2 } });
    expect((await site.apply(sized('t3.large'))).lastChange?.outcome).toBe('succeeded');
    expect(sent(/StartInstances/)[0]?.outcome).toBe('InvalidParameterValue');
    expect(await stateOf(host)).toBe('running');
  });

  test('a VPC without DNS support has no hostnames either, and gets both back', async () => {
    for (const dnsSupport of [false, true, false]) {
      const { vpc: VpcId } = idsOf(await site.apply(spec('dns', { vpc: { ...VPC, dnsSupport } })));
      const answer = await site.aws.ec2.describeVpcAttribute({ VpcId, Attribute: 'enableDnsHostnames' });
      expect(answer.EnableDnsHostnames?.Value).toBe(dnsSupport);
    }
    expect(sent(/ModifyVpcAttribute/).filter(({ outcome }) => outcome !== 'ok')).toEqual([]);
  });
});
