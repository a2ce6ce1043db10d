import { randomUUID } from 'node:crypto';
import { beforeEach, describe, expect, test } from 'vitest';
import { markTags } from '../../src/model/mark.ts';
import { differences } from '../../src/resources/kit/compare.ts';
import { catalogue } from '../support/catalogue.ts';
import { startTestCloud, type TestCloud } from '../support/cloud/index.ts';
import { describeWithMoto } from '../support/services.ts';
import keyPair from './examples/key-pair.ts';
import { compile, errorsIn, HandDrivenStack } from './hand-driven.ts';

const network = {
  vpc: { type: 'vpc', cidr: '10.0.0.0/16' },
  subnet: { type: 'subnet', vpc: 'vpc', cidr: '10.0.1.0/24', zone: 'us-east-1a' },
};
const groups = { a: { type: 'security-group', vpc: 'vpc' }, b: { type: 'security-group', vpc: 'vpc' } };
const machine = { type: 'instance', image: 'ami-12c6146b', instanceType: 't3.micro' };
const host = (props = {}) => ({ ...machine, subnet: 'subnet', ...props });
const type = catalogue.get('instance');
const parsed = (props = {}) =>
  type.schema.parse({ image: 'ami-12c6146b', instanceType: 't3.micro', ...props });

async function launchRequest(props) {
  const ec2 = async (action, input) => {
    if (action === 'DescribeImages') return { Images: [{ RootDeviceName: '/dev/xvda' }] };
    sent.push(JSON.parse(JSON.stringify(input)));
    return { Instances: [{ InstanceId: 'i-1' }] };
  };
  const [sent, mark] = [[], { installation: 'here', token: 'once' }];
  await type.create({ ec2 }, { ...parsed(props), tags: markTags(mark, 'shop') }, mark);
  return sent[0];
}

describe('an instance', () => {
  test.each([
    [{ privateIp: '10.0.2.9' }, /privateIp: 10.0.2.9 is outside subnet/],
    [{ privateIp: '10.0.1.3' }, /reserved by AWS/],
    [{ userData: 'é'.repeat(8193) }, /userData: is over the 16 KB/],
    [{ image: undefined }, /image: is required/],
    [{ interfaces: [{ subnet: 'subnet' }] }, /subnet: cannot stand beside interfaces/],
  ])('is refused: %#', (props, message) => {
    expect(errorsIn({ ...network, host: host(props) }).join()).toMatch(message);
  });

  test('claims its address against an interface, and its devices against attachments', () => {
    const card = { type: 'network-interface', subnet: 'subnet', secondaryIps: ['10.0.1.9'] };
    expect(errorsIn({ ...network, host: host({ privateIp: '10.0.1.9' }), card }).join()).toMatch(
      /10.0.1.9 in subnet clashes/,
    );
    const both = {
      blockDevices: [{ device: '/dev/sdf', size: 1 }],
      volumes: [{ volume: 'disk', device: '/dev/xvdf' }],
    };
    const disk = { type: 'volume', zone: 'us-east-1a', size: 1 };
    expect(errorsIn({ ...network, disk, host: host(both) }).join()).toMatch(/clashes with/);
  });

  test('waits for the gateway, its routes, the rules of its groups and its key', () => {
    const nodes = compile({
      ...network,
      subnet: { ...network.subnet, routeTable: 'table' },
      gateway: { type: 'internet-gateway', vpc: 'vpc' },
      table: { type: 'route-table', vpc: 'vpc' },
      sg: { type: 'security-group', vpc: 'vpc', ingress: [{ port: 22, from: 'sg' }] },
      key: { ...keyPair.resources.subject, name: 'deploy' },
      host: host({ securityGroups: ['sg'], keyName: 'deploy' }),
    });
    const { dependsOn } = nodes.find((node) => node.key === 'host');
    expect(nodes.filter((node) => dependsOn.includes(node.key)).map((node) => node.type)).toEqual(
      expect.arrayContaining([
        'gateway-attachment',
        'route-table-association',
        'security-group-rule',
        'key-pair',
      ]),
    );
  });

  test('is launched with its token, IMDSv2 and its user data as written', async () => {
    expect(await launchRequest({ userData: ' a\n\n', rootDisk: { size: 30 } })).toMatchObject({
      ClientToken: 'once',
      MetadataOptions: { HttpTokens: 'required' },
      UserData: Buffer.from(' a\n\n').toString('base64'),
      BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 30, DeleteOnTermination: true } }],
    });
  });

  test('with publicIp says all about its network on the interface', async () => {
    const request = await launchRequest({
      subnet: 's',
      securityGroups: ['g'],
      privateIp: '10.0.1.9',
      publicIp: false,
    });
    expect(request.NetworkInterfaces).toEqual([
      {
        DeviceIndex: 0,
        SubnetId: 's',
        Groups: ['g'],
        PrivateIpAddress: '10.0.1.9',
        AssociatePublicIpAddress: false,
        DeleteOnTermination: true,
      },
    ]);
    for (const field of ['SubnetId', 'SecurityGroupIds', 'PrivateIpAddress'])
      expect(request).not.toHaveProperty(field);
  });

  test('asks for no interface tags when it makes no interface', async () => {
    const targets = async (props) =>
      (await launchRequest(props)).TagSpecifications.map((each) => each.ResourceType);
    expect(await targets({})).toEqual(['instance', 'volume', 'network-interface']);
    expect(await targets({ interfaces: [{ interface: 'eni-1' }] })).toEqual(['instance', 'volume']);
  });

  test.each([1, 2, 3, 4])('changes type and user data though the reply to write %i is lost', async (lost) => {
    const state = { ...parsed(), userData: 'old' };
    const wanted = parsed({ instanceType: 't3.small', userData: 'new' });
    const writes = [];
    const ec2 = async (action, input) => {
      if (action === 'ModifyInstanceAttribute') {
        expect(state.running).toBe(false);
        state.instanceType = input.InstanceType?.Value ?? state.instanceType;
        state.userData = input.Attribute === 'userData' ? atob(input.Value) : state.userData;
      } else state.running = action === 'StartInstances';
      if (writes.push(action) === lost) throw 'lost';
    };
    for (let looks = 0; looks < 6; looks++) {
      const fields = new Set(differences(type, wanted, state).map(({ field }) => field));
      if (fields.size === 0) break;
      await type
        .configure({ ec2 }, { id: 'i-1', wanted, actual: { ...state }, fields })
        .catch((error) => expect(error).toBe('lost'));
    }
    expect(state).toEqual(wanted);
    expect(writes).toEqual([
      'StopInstances',
      'ModifyInstanceAttribute',
      'ModifyInstanceAttribute',
      'StartInstances',
    ]);
  });
});

describeWithMoto('instances in the cloud', () => {
  let cloud: TestCloud;
  beforeEach(async () => {
    cloud = await startTestCloud();
    return () => cloud.close();
  });

  test('change in place, and start again after a stop by hand', async () => {
    const stack = new HandDrivenStack(cloud.url);
    const apply = (props) => stack.apply({ ...network, ...groups, host: host(props) });
    await apply({
      securityGroups: ['a'],
      userData: 'é\n',
      publicIp: true,
      privateIp: '10.0.1.9',
      rootDisk: { size: 20 },
    });
    expect((await stack.observe('host')).attributes).toMatchObject({
      privateIp: '10.0.1.9',
      publicIp: expect.any(String),
      zone: 'us-east-1a',
    });
    const changed = {
      securityGroups: ['b'],
      instanceType: 't3.small',
      userData: 'two',
      sourceDestCheck: false,
      metadata: { hopLimit: 2 },
    };
    await apply(changed);
    await cloud.ec2.stopInstances({ InstanceIds: [stack.id('host')] });
    await apply({ ...changed, userData: undefined });
    expect((await stack.observe('host')).actual).toMatchObject({
      securityGroups: [stack.id('b')],
      instanceType: 't3.small',
      userData: undefined,
      metadata: { tokens: 'required', hopLimit: 2 },
      running: true,
    });
    await stack.destroy();
  });

  test('neither a clone nor its own disks and interfaces pass for something Dibs made', async () => {
    const stack = new HandDrivenStack(cloud.url);
    const mark = { installation: randomUUID(), token: randomUUID() };
    const props = { ...parsed({ rootDisk: { size: 9 } }), tags: markTags(mark, 'shop') };
    const driver = stack.driver('instance');
    const { id } = await driver.create(props, mark);
    const Tags = Object.entries(props.tags).map(([Key, Value]) => ({ Key, Value }));
    const {
      Instances: [clone],
    } = await cloud.ec2.runInstances({
      ImageId: props.image,
      MinCount: 1,
      MaxCount: 1,
      TagSpecifications: [{ ResourceType: 'instance', Tags }],
    });

    expect(await driver.list()).toEqual([{ id, ...mark }]);
    expect(await driver.find(props, mark)).toEqual([id]);
    const Filters = [{ Name: 'tag:dibs:installation', Values: [mark.installation] }];
    expect((await cloud.ec2.describeVolumes({ Filters })).Volumes).toHaveLength(1);
    for (const part of ['volume', 'network-interface']) expect(await stack.driver(part).list()).toEqual([]);

    await cloud.ec2.terminateInstances({ InstanceIds: [id, clone.InstanceId] });
    expect(await driver.observe(id)).toMatchObject({
      state: 'gone',
      goneReason: expect.stringMatching(/terminated/),
    });
    expect(await driver.find(props, mark)).toEqual([id]);
    expect(await driver.list()).toEqual([]);
  });

  test('a repeated launch makes one instance, and none once that is dead', async () => {
    const driver = new HandDrivenStack(cloud.url).driver('instance');
    const mark = { installation: 'here', token: randomUUID() };
    const props = {
      ...parsed({ blockDevices: [{ device: '/dev/sdc', virtualName: 'ephemeral0' }], rootDisk: { size: 9 } }),
      tags: markTags(mark, 'shop'),
    };
    const { id } = await driver.create(props, mark);
    expect(await driver.create(props, mark)).toEqual({ id });
    await driver.delete(id, [props]);
    await expect(driver.create(props, mark)).rejects.toMatchObject({ kind: 'spent' });
    expect(await cloud.inventory()).toEqual([]);
  });

  test('with two interfaces, groups change on the primary one', async () => {
    const stack = new HandDrivenStack(cloud.url);
    const card = { type: 'network-interface', subnet: 'subnet' };
    const plug = { type: 'interface-attachment', interface: 'card', instance: 'host' };
    await stack.apply({ ...network, ...groups, card, plug, host: host({ securityGroups: ['a'] }) });
    cloud.calls.length = 0;
    await stack.apply({ ...network, ...groups, card, plug, host: host({ securityGroups: ['b'] }) });
    expect(cloud.calls.filter((call) => call.write)).toMatchObject([
      {
        action: 'ModifyNetworkInterfaceAttribute',
        params: { NetworkInterfaceId: (await stack.observe('host')).attributes.interface },
      },
    ]);
    await stack.destroy();
    expect(await cloud.inventory()).toEqual([]);
  });

  test('termination protection blocks a delete, and is named', async () => {
    const stack = new HandDrivenStack(cloud.url);
    await stack.apply({ host: { ...machine, terminationProtection: true } });
    await expect(stack.delete('host')).rejects.toMatchObject({ kind: 'blocked' });
    expect(await stack.driver('instance').blockers(stack.id('host'))).toEqual([
      expect.stringMatching(/termination protection/),
    ]);
    const wanted = parsed({ terminationProtection: false });
    await stack
      .driver('instance')
      .configure({ id: stack.id('host'), wanted, actual: {}, fields: new Set(['terminationProtection']) });
    await stack.destroy();
  });

  test('take interfaces and volumes that are resources of their own', async () => {
    const stack = new HandDrivenStack(cloud.url);
    const resources = (second, size) => ({
      ...network,
      ...groups,
      first: {
        type: 'network-interface',
        subnet: 'subnet',
        securityGroups: ['a'],
        sourceDestCheck: false,
        secondaryIpCount: 2,
      },
      second: { type: 'network-interface', subnet: 'subnet', ...second },
      disk: { type: 'volume', zone: '${host.zone}', size },
      host: {
        ...machine,
        interfaces: [{ interface: 'first' }],
        volumes: [{ volume: 'disk', device: '/dev/sdf' }],
      },
      plug: { type: 'interface-attachment', interface: 'second', instance: 'host' },
    });
    await stack.apply(resources({ privateIp: '10.0.1.20', secondaryIps: ['10.0.1.21'] }, 8));
    expect((await stack.observe('first')).attributes.secondaryIps).toHaveLength(2);
    await stack.apply(
      resources({ securityGroups: ['b'], secondaryIps: ['10.0.1.22'], description: 'Admin' }, 16),
    );
    await stack.apply(resources({ securityGroups: ['b'], description: 'Admin' }, 8));
    expect((await stack.observe('second')).actual).toMatchObject({
      privateIp: '10.0.1.20',
      secondaryIps: [],
    });
    expect((await stack.observe('disk')).actual.size).toBe(16);
    expect(await stack.driver('volume').blockers(stack.id('disk'))).toEqual([
      expect.stringContaining(stack.id('host')),
    ]);
    await stack.destroy();
  });

  test('launch from a template, whose change is a new default version', async () => {
    const stack = new HandDrivenStack(cloud.url);
    const resources = (userData) => ({
      key: keyPair.resources.subject,
      template: {
        ...machine,
        type: 'launch-template',
        keyName: '${key.name}',
        userData,
        instanceTags: { tier: 'web' },
      },
      host: { type: 'instance', launchTemplate: 'template' },
    });
    await stack.apply(resources('one'));
    expect((await stack.observe('host')).actual).toMatchObject({
      image: machine.image,
      tags: { tier: 'web' },
    });
    await stack.apply(resources('two'));
    expect(await stack.observe('template')).toMatchObject({
      attributes: { version: '2' },
      actual: { userData: 'two' },
    });
    await stack.destroy();
  });

  test('key pairs that are looked at together are all seen', async () => {
    const stack = new HandDrivenStack(cloud.url);
    await stack.apply({ one: keyPair.resources.subject, two: keyPair.resources.subject });
    const seen = await Promise.all([stack.observe('one'), stack.observe('two')]);
    expect(seen.map(({ state }) => state)).toEqual(['ready', 'ready']);
    await stack.destroy();
  });
});

describe('a key pair', () => {
  test('refuses a private key without repeating it', () => {
    const errors = errorsIn({
      key: { type: 'key-pair', publicKey: '-----BEGIN OPENSSH PRIVATE KEY----- hush' },
    }).join();
    expect(errors).toMatch(/must be a public key/);
    expect(errors).not.toMatch(/hush/);
  });
});
