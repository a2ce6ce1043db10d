/** Changing, checking and handing over real objects. The judge is moto's inventory. */
import { expect, test } from 'vitest';
import { HOST, idsOf, NETWORK, onTestCloud, record, SUBNET, spec, VPC } from '../engine/support.ts';
import { problemOf } from '../support/harness.ts';
import { describeWithMoto } from '../support/services.ts';

const group = (port: number) => ({ type: 'security-group', vpc: 'vpc', ingress: [{ port, from: VPC.cidr }] });
const BAD_HOST = { ...HOST, image: 'ami-00000bad' };

describeWithMoto('a live stack', () => {
  const site = onTestCloud({ env: { DIBS_SETTLE: '100ms' } });
  let resources = {
    ...NETWORK,
    group: group(443),
    host: { ...HOST, securityGroups: ['group'] },
    zone: { type: 'hosted-zone', name: 'shop.example.com' },
    dns: record('zone', 'a.shop.example.com', { values: ['${host.privateIp}'] }),
  };
  const current = () => site.apply(spec('shop', resources));
  const everything = (...types) => site.aws.inventory({ types });

  /** Straight after any apply, the plan is empty and there is no drift. */
  async function change(changes) {
    resources = { ...resources, ...changes };
    const stack = await current();
    expect(stack.lastChange?.outcome).toBe('succeeded');
    expect((await site.dibs.plan({ spec: spec('shop', resources) })).changes).toEqual([]);
    expect(await site.driftOf('shop')).toEqual([]);
    return stack;
  }

  async function expectRecordToFollow(host: string) {
    const [instance, ...others] = await everything('instance');
    expect([instance?.id, ...others]).toEqual([host]);
    expect(await everything('dns-record')).toMatchObject([
      { details: { ResourceRecords: [{ Value: instance?.details.PrivateIpAddress }] } },
    ]);
  }

  test('a rule changes with nothing replaced', async () => {
    const before = idsOf(await current());
    site.aws.calls.length = 0;
    expect(idsOf(await change({ group: group(8443) }))).toEqual(before);
    expect(site.writes().sort()).toEqual(['AuthorizeSecurityGroupIngress', 'RevokeSecurityGroupIngress']);
    expect(await site.idsIn('security-group-rule')).toEqual([
      `${before.group} ingress tcp 8443-8443 ${VPC.cidr}`,
    ]);
  });

  test('a new image replaces the instance, and its record follows before the old one goes', async () => {
    await current();
    site.aws.calls.length = 0;
    const { host } = idsOf(await change({ host: { ...resources.host, image: 'ami-03cf127a' } }));
    expect(site.writes()).toEqual(['RunInstances', 'ChangeResourceRecordSets', 'TerminateInstances']);
    await expectRecordToFollow(host);
  });

  test('a change that fails half-way leaves the same ids and no extra object', async () => {
    const before = idsOf(await current());
    await site.baseline();
    const half = { group: group(22), last: { ...BAD_HOST, dependsOn: ['dns', 'group'] } };
    const stack = await site.apply(spec('shop', { ...resources, ...half }), { replace: ['host'] });
    expect(stack).toMatchObject({ status: 'COMPLETE', lastChange: { outcome: 'rolled-back' } });
    expect(idsOf(stack)).toEqual(before);
    expect(await site.added()).toEqual([]);
    await expectRecordToFollow(before.host);
    expect(await site.driftOf('shop')).toEqual([]);
  });

  test('a refused change touches nothing', async () => {
    const before = await current();
    site.aws.calls.length = 0;
    const overlapping = { ...resources, group: group(22), subnet: { ...SUBNET, cidr: '10.0.1.0/25' } };
    const refusal = await problemOf(site.dibs.apply('shop', { spec: spec('shop', overlapping) }));
    expect(refusal).toMatchObject({ status: 409, stack: { status: 'INVALID' } });
    await expect.poll(() => site.log(refusal.stack?.id ?? '', { action: ['RELEASE'] })).toHaveLength(1);
    expect(await site.dibs.stack('shop')).toEqual(before);
    expect(site.writes()).toEqual([]);
  });

  test('drift shows what was changed and what is missing, and repair converges', async () => {
    const before = idsOf(await current());
    await site.aws.ec2.authorizeSecurityGroupIngress({
      GroupId: before.group,
      IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
    });
    await site.aws.ec2.terminateInstances({ InstanceIds: [before.host] });
    await site.aws.ec2.createTags({ Resources: [before.vpc], Tags: [{ Key: 'theirs', Value: 'kept' }] });
    expect(await site.driftOf('shop')).toMatchObject([
      { name: 'shop/group', state: 'changed', differences: [{ field: 'ingress' }] },
      { name: 'shop/host', state: 'missing' },
    ]);
    const after = idsOf(await site.dibs.wait((await site.dibs.repair('shop')).id));
    expect(after).toEqual({ ...before, host: expect.not.stringContaining(before.host) });
    await expectRecordToFollow(after.host);
    expect(await everything('security-group-rule')).toHaveLength(1);
    expect(await everything('vpc')).toMatchObject([{ tags: { theirs: 'kept' } }]);
    expect(await site.driftOf('shop')).toEqual([]);
    expect((await site.dibs.repair('shop')).repeat).toBe(true);
  });

  test('repair makes a deleted record again, in the same place', async () => {
    const { zone, host } = idsOf(await current());
    const [{ details }] = await everything('dns-record');
    await site.editRecord(zone, 'DELETE', details.Name, details.ResourceRecords[0].Value);
    const stack = await site.dibs.wait((await site.dibs.repair('shop')).id);
    expect(stack.lastChange?.outcome).toBe('succeeded');
    await expectRecordToFollow(host);
  });

  test('a record also follows an address that moves in a restart', async () => {
    const sized = (instanceType) =>
      spec('moving', {
        ...NETWORK,
        host: { ...HOST, instanceType, publicIp: true },
        zone: { type: 'hosted-zone', name: 'moving.example.com' },
        dns: record('zone', 'a.moving.example.com', { values: ['${host.publicIp}'] }),
      });
    const before = await site.apply(sized('t3.micro'));
    expect(idsOf(await site.apply(sized('t3.small')))).toEqual(idsOf(before));
    const Value = (await site.added('instance'))[0]?.details.PublicIpAddress;
    expect(Value).not.toBe(before.resources.find(({ key }) => key === 'host')?.attributes.publicIp);
    expect(await site.added('dns-record')).toMatchObject([{ details: { ResourceRecords: [{ Value }] } }]);
  });

  test('what AWS normalises is never drift', async () => {
    const odd = spec('odd', {
      vpc: VPC,
      group: {
        type: 'security-group',
        vpc: 'vpc',
        name: 'MixedCase',
        ingress: [
          { port: 443, from: '192.0.2.0/24' },
          { protocol: 6, port: '80', from: '10.0.0.0/8' },
        ],
      },
      zone: { type: 'hosted-zone', name: 'Odd.Example.COM.' },
      wild: record('zone', '*.ODD.example.com.', { values: ['192.0.2.9', '192.0.2.1'] }),
      alias: record('zone', 'WWW.odd.example.com', { recordType: 'CNAME', values: ['Target.Example.com.'] }),
    });
    expect((await site.apply(odd)).status).toBe('COMPLETE');
    expect(await site.driftOf('odd')).toEqual([]);
    expect((await site.dibs.plan({ spec: odd })).changes).toEqual([]);
  });
});

describeWithMoto('adopt and retain', () => {
  const site = onTestCloud({ env: { DIBS_SETTLE: '100ms' } });

  async function theirVpc() {
    const VpcId = (await site.aws.ec2.createVpc({ CidrBlock: VPC.cidr })).Vpc?.VpcId;
    await site.aws.ec2.modifyVpcAttribute({ VpcId, EnableDnsHostnames: { Value: true } });
    return VpcId;
  }

  test('adopt checks that the object matches and is unclaimed, then marks it and owns it', async () => {
    const adopt = await theirVpc();
    const refusal = async (name, vpc) =>
      (await problemOf(site.dibs.submit({ spec: spec(name, { vpc }) }))).conflicts?.map(
        ({ message }) => message,
      );
    expect(await refusal('heir', { ...VPC, cidr: '10.9.0.0/16', adopt })).toEqual([
      expect.stringContaining('its cidr is "10.0.0.0/16"'),
    ]);
    const heir = spec('heir', { vpc: { ...VPC, adopt }, subnet: SUBNET });
    expect(idsOf(await site.apply(heir)).vpc).toBe(adopt);
    expect(await site.added('vpc')).toMatchObject([{ id: adopt, tags: { 'dibs:stack': 'heir' } }]);
    expect((await site.dibs.plan({ spec: heir })).changes).toEqual([]);
    expect(await refusal('rival', { ...VPC, adopt })).toEqual([`${adopt} belongs to stack heir`]);
    await site.destroyToNothing('heir');
  });

  test('a stack whose adopted VPC cannot be marked says so, and the same spec then marks it', async () => {
    const heir = spec('unmarked', { vpc: { ...VPC, adopt: await theirVpc() } });
    site.aws.faults.fail('CreateTags', { code: 'UnauthorizedOperation', status: 403, times: Infinity });
    expect(await site.apply(heir)).toMatchObject({ status: 'DEGRADED' });
    expect((await site.dibs.why('unmarked')).summary).toContain('vpc failed to update');
    await site.aws.faults.clear();
    expect(await site.apply(heir)).toMatchObject({ status: 'COMPLETE' });
    expect(await site.added('vpc')).toMatchObject([{ tags: { 'dibs:stack': 'unmarked' } }]);
    await site.destroyToNothing('unmarked');
  });

  test('a failed stack that adopted a VPC leaves that VPC as it was', async () => {
    const adopt = await theirVpc();
    const before = await site.added();
    const stack = await site.apply(
      spec('failed', { vpc: { ...VPC, adopt }, subnet: SUBNET, host: BAD_HOST }),
    );
    expect(stack).toMatchObject({ status: 'FAILED', cleanedUp: true });
    await site.sweep('vpc');
    expect(await site.added()).toEqual(before);
  });

  test('retain leaves an object unmarked, the sweep spares it, and another stack can adopt it', async () => {
    const zone = { type: 'hosted-zone', name: 'kept.example.com' };
    const vpc = { ...VPC, tags: { team: 'web' } };
    const kept = idsOf(
      await site.apply(
        spec('giver', { vpc: { ...vpc, retain: true }, subnet: SUBNET, zone: { ...zone, retain: true } }),
      ),
    );
    expect((await site.destroy('giver')).status).toBe('DELETED');
    // A zone's mark is in its CallerReference, and can never come off.
    for (const type of ['vpc', 'hosted-zone']) await site.sweep(type);
    const left = await site.added();
    expect(left.map(({ id }) => id).sort()).toEqual([kept.vpc, kept.zone].sort());
    expect(left.flatMap(({ tags }) => Object.keys(tags)).filter((key) => key !== 'Name')).toEqual(['team']);
    expect((await site.dibs.orphans()).items).toEqual([]);

    await site.apply(
      spec('taker', { vpc: { ...vpc, adopt: kept.vpc }, zone: { ...zone, adopt: kept.zone } }),
    );
    await site.destroyToNothing('taker');
  });
});
