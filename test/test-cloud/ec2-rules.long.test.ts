import { SSM } from '@aws-sdk/client-ssm';
import { expect, it } from 'vitest';
import { IMAGES } from '../support/cloud/index.ts';
import { describeWithMoto } from '../support/services.ts';
import { openCloud, outcome } from './fixtures.ts';

describeWithMoto('client tokens', () => {
  it('replay a launch, find it, and refuse other parameters or a dead instance', async () => {
    const { ec2, vpc, subnet, launch, types } = await openCloud();
    const request = { SubnetId: await subnet(await vpc()), ClientToken: 'one' };
    const launchedWith = async (token: string) => {
      const { Reservations = [] } = await ec2.describeInstances({
        Filters: [{ Name: 'client-token', Values: [token] }],
      });
      return Reservations.map(({ Instances }) => Instances?.[0]?.InstanceId);
    };

    const [id = '', ...repeats] = await Promise.all([launch(request), launch(request), launch(request)]);
    expect(repeats).toEqual([id, id]);
    expect(await types()).toEqual(['instance', 'subnet', 'vpc']);
    expect([await launchedWith('one'), await launchedWith('two')]).toEqual([[id], []]);
    expect(await outcome(launch({ ...request, InstanceType: 't3.large' }))).toBe(
      'IdempotentParameterMismatch',
    );
    await ec2.terminateInstances({ InstanceIds: [id] });
    expect(await outcome(launch(request))).toBe('IdempotentInstanceTerminated');
  });

  it('can return the dead instance, and launch again in another zone', async () => {
    const { ec2, vpc, subnet, launch } = await openCloud({ spentToken: 'dead instance' });
    const VpcId = await vpc();
    const request = { SubnetId: await subnet(VpcId), ClientToken: 'one' };
    const id = await launch(request);
    await ec2.terminateInstances({ InstanceIds: [id] });
    const replay = await ec2.runInstances({ ...request, ImageId: IMAGES.usual.id, MinCount: 1, MaxCount: 1 });
    expect(replay.Instances).toMatchObject([{ InstanceId: id, State: { Name: 'terminated' } }]);
    expect(await launch({ ...request, SubnetId: await subnet(VpcId, '10.0.2.0/24', 'us-east-1b') })).not.toBe(
      id,
    );
  });

  it('replay other creates too', async () => {
    const { ec2, vpc, types } = await openCloud();
    const VpcId = await vpc();
    for (const _ of [1, 2]) {
      await ec2.createRouteTable({ VpcId, ClientToken: 'one' });
      await ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 1, ClientToken: 'one' });
    }
    expect(await types()).toEqual(['route-table', 'volume', 'vpc']);
  });
});

describeWithMoto('dependencies', () => {
  it('keep the subnet, group and gateway of an instance until it is terminated', async () => {
    const { ec2, vpc, subnet, group, gateway, launch, types } = await openCloud();
    const VpcId = await vpc();
    const [SubnetId, GroupId, attachment] = [await subnet(VpcId), await group(VpcId), await gateway(VpcId)];
    const id = await launch({
      NetworkInterfaces: [{ DeviceIndex: 0, SubnetId, Groups: [GroupId], AssociatePublicIpAddress: true }],
      BlockDeviceMappings: [{ DeviceName: '/dev/sda1', Ebs: { VolumeSize: 20 } }],
    });
    const remove = () =>
      Promise.all(
        [
          ec2.deleteSubnet({ SubnetId }),
          ec2.deleteSecurityGroup({ GroupId }),
          ec2.detachInternetGateway(attachment),
        ].map(outcome),
      );

    expect(await remove()).toEqual(Array(3).fill('DependencyViolation'));
    await ec2.terminateInstances({ InstanceIds: [id] });
    await ec2.terminateInstances({ InstanceIds: [id] });
    expect(await remove()).toEqual(['ok', 'ok', 'ok']);
    expect(await types()).toEqual(['internet-gateway', 'vpc']);
  });

  it('end with the instance for what was only attached to it', async () => {
    const { cloud, ec2, vpc, subnet, group, gateway, address, launch, types } = await openCloud();
    const VpcId = await vpc();
    const [SubnetId, GroupId, AllocationId] = [await subnet(VpcId), await group(VpcId), await address()];
    await gateway(VpcId);
    const InstanceId = await launch({ SubnetId, SecurityGroupIds: [GroupId] });
    const { NetworkInterfaceId } = (await ec2.createNetworkInterface({ SubnetId })).NetworkInterface ?? {};
    const { VolumeId } = await ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 1 });
    const before = (await types()).filter((type) => type !== 'instance');
    await ec2.associateAddress({ AllocationId, InstanceId });
    await ec2.attachNetworkInterface({ NetworkInterfaceId, InstanceId, DeviceIndex: 1 });
    await ec2.attachVolume({ VolumeId, InstanceId, Device: '/dev/sdf' });

    const links = await cloud.inventory({
      types: ['elastic-ip-association', 'interface-attachment', 'volume-attachment'],
    });
    expect(links).toHaveLength(3);
    expect(await outcome(ec2.deleteSecurityGroup({ GroupId }))).toBe('DependencyViolation');
    expect(await outcome(ec2.releaseAddress({ AllocationId }))).toBe('InvalidIPAddress.InUse');
    expect(await outcome(ec2.deleteNetworkInterface({ NetworkInterfaceId }))).toBe(
      'InvalidNetworkInterface.InUse',
    );
    await ec2.terminateInstances({ InstanceIds: [InstanceId] });
    await ec2.terminateInstances({
      InstanceIds: [await launch({ NetworkInterfaces: [{ DeviceIndex: 0, NetworkInterfaceId }] })],
    });
    expect(await types()).toEqual(before);
    expect(await outcome(ec2.deleteSubnet({ SubnetId }))).toBe('DependencyViolation');
    await ec2.deleteNetworkInterface({ NetworkInterfaceId });
    await ec2.deleteSubnet({ SubnetId });
  });

  it("keep a group that another's rule names, but not one that names itself", async () => {
    const { ec2, vpc, group } = await openCloud();
    const VpcId = await vpc();
    const [web, db] = [await group(VpcId), await group(VpcId, 'db')];
    const UserIdGroupPairs = [{ GroupId: web }, { GroupId: db }];
    await ec2.authorizeSecurityGroupIngress({
      GroupId: db,
      IpPermissions: [{ IpProtocol: '-1', UserIdGroupPairs }],
    });
    expect(await outcome(ec2.deleteSecurityGroup({ GroupId: web }))).toBe('DependencyViolation');
    await ec2.deleteSecurityGroup({ GroupId: db });
    await ec2.deleteSecurityGroup({ GroupId: web });
  });

  it('keep a VPC with anything in it, and an associated route table', async () => {
    const { ec2, vpc, subnet, group, gateway } = await openCloud();
    const fillings = [
      group,
      gateway,
      (VpcId: string) => ec2.createNetworkAcl({ VpcId }),
      (VpcId: string) => ec2.createEgressOnlyInternetGateway({ VpcId }),
      (VpcId: string) => ec2.createVpcEndpoint({ VpcId, ServiceName: 'com.amazonaws.us-east-1.s3' }),
    ];
    for (const fill of fillings) {
      const VpcId = await vpc();
      await fill(VpcId);
      expect(await outcome(ec2.deleteVpc({ VpcId }))).toBe('DependencyViolation');
    }
    const [empty, VpcId] = [await vpc(), await vpc()];
    await ec2.deleteVpc({ VpcId: empty });
    expect(await outcome(ec2.deleteVpc({ VpcId: empty }))).toBe('InvalidVpcID.NotFound');
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable ?? {};
    await ec2.associateRouteTable({ RouteTableId, SubnetId: await subnet(VpcId) });
    expect(await outcome(ec2.deleteRouteTable({ RouteTableId }))).toBe('DependencyViolation');
  });
});

describeWithMoto('a launch', () => {
  it('is refused for an unknown image, type or key, or a group from another VPC', async () => {
    const { vpc, subnet, group, launch, types } = await openCloud();
    const [SubnetId, foreign] = [await subnet(await vpc()), await group(await vpc())];
    const refusal = (input: object) => outcome(launch({ SubnetId, ...input }));
    expect(await refusal({ ImageId: 'ami-0badbad0' })).toBe('InvalidAMIID.NotFound');
    expect(await refusal({ ImageId: 'ubuntu' })).toBe('InvalidAMIID.Malformed');
    expect(await refusal({ InstanceType: 't3.enormous' })).toBe('InvalidParameterValue');
    expect(await refusal({ KeyName: 'nobody' })).toBe('InvalidKeyPair.NotFound');
    expect(await refusal({ SecurityGroupIds: [foreign] })).toBe('InvalidParameter');
    expect(await types()).not.toContain('instance');
  });

  it('takes images from the catalogue, from SSM and from the test', async () => {
    const { cloud, ec2, launch } = await openCloud({ images: ['ami-0123abcd'] });
    const Name = '/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2';
    const published = (await new SSM(cloud.clientConfig).getParameter({ Name })).Parameter?.Value ?? '';
    const ImageIds = [IMAGES.xvda.id, published, 'ami-0123abcd'];
    for (const ImageId of ImageIds) await launch({ ImageId });
    const { Images = [] } = await ec2.describeImages({ ImageIds });
    expect(Images.map(({ RootDeviceName }) => RootDeviceName)).toEqual([
      '/dev/xvda',
      '/dev/sda1',
      '/dev/sda1',
    ]);
  });
});

describeWithMoto('a NAT gateway', () => {
  it('fails without an internet gateway, and holds nothing then', async () => {
    const { ec2, vpc, subnet, address, types } = await openCloud();
    const request = { SubnetId: await subnet(await vpc()), AllocationId: await address() };
    expect((await ec2.createNatGateway(request)).NatGateway?.State).toBe('pending');
    const { NatGateways } = await ec2.describeNatGateways({
      Filter: [{ Name: 'state', Values: ['failed'] }],
    });
    expect(NatGateways).toMatchObject([{ State: 'failed', FailureCode: 'Gateway.NotAttached' }]);
    await ec2.deleteNatGateway({ NatGatewayId: NatGateways?.[0]?.NatGatewayId });
    expect(await types()).toEqual(['elastic-ip', 'subnet', 'vpc']);
  });

  it('is found by its tags, and holds its subnet, address and gateway until it is deleted', async () => {
    const { ec2, vpc, subnet, gateway, address } = await openCloud();
    const VpcId = await vpc();
    const [SubnetId, AllocationId, attachment] = [await subnet(VpcId), await address(), await gateway(VpcId)];
    const TagSpecifications = [
      { ResourceType: 'natgateway' as const, Tags: [{ Key: 'team', Value: 'a&b' }] },
    ];
    const { NatGatewayId } =
      (await ec2.createNatGateway({ SubnetId, AllocationId, TagSpecifications })).NatGateway ?? {};
    const count = async (value: string) =>
      (await ec2.describeNatGateways({ Filter: [{ Name: 'tag:team', Values: [value] }] })).NatGateways
        ?.length;
    expect(await Promise.all(['a&b', 'a*', 'a\\*', 'other'].map(count))).toEqual([1, 1, 0, 0]);

    const remove = () =>
      Promise.all(
        [
          ec2.deleteSubnet({ SubnetId }),
          ec2.detachInternetGateway(attachment),
          ec2.releaseAddress({ AllocationId }),
        ].map(outcome),
      );
    expect(await remove()).toEqual(['DependencyViolation', 'DependencyViolation', 'InvalidIPAddress.InUse']);
    await ec2.deleteNatGateway({ NatGatewayId });
    expect(await remove()).toEqual(['ok', 'ok', 'ok']);
    expect(await outcome(ec2.describeNatGateways({ NatGatewayIds: ['nat-00000000'] }))).toBe(
      'NatGatewayNotFound',
    );
  });
});
