import { afterEach, beforeEach, expect, it } from 'vitest';
import { startTestCloud, type TestCloud } from '../support/cloud/index.ts';
import { describeWithMoto } from '../support/services.ts';
import { HandDrivenStack, TWO_ZONES } from './hand-driven.ts';

const vpc = { type: 'vpc', cidr: '10.0.0.0/16' };
const subnet = { type: 'subnet', vpc: 'vpc', cidr: '10.0.1.0/24' };
const gateway = { type: 'internet-gateway', vpc: 'vpc' };
const table = { type: 'route-table', vpc: 'vpc' };
const acl = { type: 'network-acl', vpc: 'vpc' };
const nic = { type: 'network-interface', subnet: 'subnet' };
const address = { type: 'elastic-ip' };
const options = (domainName) => ({ type: 'dhcp-options', domainName });
const MARK = { installation: 'here', token: 'late' };

describeWithMoto('networks', () => {
  let cloud: TestCloud;
  let stack: HandDrivenStack;
  const id = (key) => stack.id(key);
  const writes = () => cloud.calls.filter((call) => call.write).map((call) => call.action);

  beforeEach(async () => {
    cloud = await startTestCloud();
    stack = new HandDrivenStack(cloud.url);
  });
  afterEach(async () => {
    stack.cloud.close();
    await cloud.close();
  });

  it('builds two zones, finds nothing to change, and leaves nothing', async () => {
    await stack.apply(TWO_ZONES);
    const routes = await cloud.inventory({ types: ['route'] });
    expect(routes).toHaveLength(3);
    cloud.calls.length = 0;
    await stack.apply(TWO_ZONES);
    expect(writes()).toEqual([]);
    await stack.destroy();
    expect(await cloud.inventory()).toEqual([]);
  });

  it("carves subnets from Amazon's IPv6 range, and moves one in place", async () => {
    const network = (part) => ({
      vpc: { ...vpc, ipv6: true },
      subnet: { ...subnet, assignIpv6: true, ipv6Cidr: `\${select(${part}, cidrs(vpc.ipv6Cidr, 4, 64))}` },
      out: { type: 'egress-only-gateway', vpc: 'vpc' },
      table: { ...table, routes: [{ to: '::/0', via: 'out' }] },
      other: { ...vpc, extraCidrs: ['10.9.0.0/16'] },
      late: { type: 'vpc-cidr', vpc: 'other', amazonIpv6: true },
    });
    await stack.apply(network(0));
    const first = (await stack.observe('subnet')).actual.ipv6Cidr;
    await stack.apply(network(1));
    expect((await stack.observe('subnet')).actual).toMatchObject({
      assignIpv6: true,
      ipv6Cidr: expect.not.stringContaining(first),
    });
    expect((await stack.observe('late')).attributes.cidr).toMatch(/\/56$/);
    await stack.destroy();
    expect(await cloud.inventory()).toEqual([]);
  });

  it('reports why a NAT gateway failed, and cleans it up', async () => {
    await stack.apply({ vpc, subnet, address });
    const driver = stack.driver('nat-gateway');
    const tags = { 'dibs:installation': MARK.installation, 'dibs:token': MARK.token };
    const props = { subnet: id('subnet'), elasticIp: id('address'), connectivity: 'public', tags };
    const { id: nat } = await driver.create(props, MARK);
    expect(await driver.observe(nat)).toEqual({
      state: 'failed',
      reason: expect.stringContaining('Gateway.NotAttached'),
    });
    expect(await driver.find(props, MARK)).toEqual([nat]);
    expect(await driver.delete(nat, [props])).toBe('deleted');
    expect(await driver.list(MARK.installation)).toEqual([]);
    await stack.destroy();
    expect(await cloud.inventory()).toEqual([]);
  });

  const LINKS = {
    route: [
      {
        vpc,
        subnet,
        gateway,
        nic,
        table,
        link: { type: 'route', routeTable: 'table', to: '0.0.0.0/0', via: 'gateway' },
      },
      { via: 'nic' },
    ],
    'route-table-association': [
      {
        vpc,
        subnet,
        table,
        spare: table,
        link: { type: 'route-table-association', subnet: 'subnet', routeTable: 'table' },
      },
      { routeTable: 'spare' },
    ],
    'network-acl-entry': [
      {
        vpc,
        acl,
        link: { type: 'network-acl-entry', networkAcl: 'acl', number: 5, port: 22, from: '10.0.0.0/8' },
      },
      { action: 'deny' },
    ],
    'network-acl-association': [
      {
        vpc,
        subnet,
        acl,
        spare: acl,
        link: { type: 'network-acl-association', subnet: 'subnet', networkAcl: 'acl' },
      },
      { networkAcl: 'spare' },
    ],
    'elastic-ip-association': [
      {
        vpc,
        subnet,
        gateway,
        nic,
        spare: nic,
        address,
        link: { type: 'elastic-ip-association', elasticIp: 'address', networkInterface: 'nic' },
      },
      { networkInterface: 'spare' },
    ],
    'dhcp-options-association': [
      {
        vpc,
        ours: options('shop.internal'),
        spare: options('lab.internal'),
        link: { type: 'dhcp-options-association', vpc: 'vpc', dhcpOptions: 'ours' },
      },
      { dhcpOptions: 'spare' },
    ],
  };

  it.each(Object.keys(LINKS))(
    'changes the %s in place, and spares one that has become another',
    async (type) => {
      const [resources, change] = LINKS[type];
      await stack.apply(resources);
      await stack.apply({ ...resources, link: { ...resources.link, ...change } });
      const driver = stack.driver(type);
      const [before, after] = stack.objects.get('link').versions;

      // To whoever knows only the first version, the second is a stranger's.
      expect(await driver.occupant(before)).toEqual({ id: id('link'), matches: false });
      const outcome = await driver.delete(id('link'), [before]);
      expect(outcome).toEqual({ leftBehind: expect.stringContaining(Object.keys(change)[0]) });
      await expect(driver.create(before, MARK)).rejects.toMatchObject({ kind: 'exists' });
      expect(await driver.occupant(after)).toEqual({ id: id('link'), matches: true });

      await stack.destroy();
      expect(await cloud.inventory()).toEqual([]);
    },
  );

  it("does not push a holder's elastic IP aside", async () => {
    await stack.apply({ ...LINKS['elastic-ip-association'][0], second: address });
    const props = { elasticIp: id('second'), networkInterface: id('nic') };
    await expect(stack.driver('elastic-ip-association').create(props, MARK)).rejects.toThrow(
      'already has the elastic IP',
    );
    expect(await stack.observe('link')).toMatchObject({ state: 'ready' });
  });

  it("takes the region's own DHCP options for none, and goes back to them", async () => {
    const { DhcpOptions } = await cloud.ec2.createDhcpOptions({
      DhcpConfigurations: [
        { Key: 'domain-name', Values: ['ec2.internal'] },
        { Key: 'domain-name-servers', Values: ['AmazonProvidedDNS'] },
      ],
    });
    await stack.apply({ vpc });
    await cloud.ec2.associateDhcpOptions({ VpcId: id('vpc'), DhcpOptionsId: DhcpOptions.DhcpOptionsId });
    const lookAlike = { ...options('ec2.internal'), dnsServers: ['AmazonProvidedDNS'] };
    await stack.apply({ vpc: { ...vpc, dhcpOptions: 'ours' }, ours: lookAlike });
    expect(await stack.delete('vpc#dhcp-options')).toBe('deleted');
    const { Vpcs } = await cloud.ec2.describeVpcs({ VpcIds: [id('vpc')] });
    expect(Vpcs[0].DhcpOptionsId).toBe(DhcpOptions.DhcpOptionsId);
  });

  it("accepts its own peering, and never takes a stranger's for it", async () => {
    const [other, third] = [1, 2].map((part) => ({ ...vpc, cidr: `10.${part}.0.0/16` }));
    await stack.apply({ vpc, other, third, link: { type: 'vpc-peering', vpc: 'vpc', peer: 'other' } });
    expect(writes()).toContain('AcceptVpcPeeringConnection');
    await cloud.ec2.createVpcPeeringConnection({ VpcId: id('third'), PeerVpcId: id('vpc') });
    const props = { vpc: id('vpc'), peer: id('third'), accept: true, tags: { team: 'network' } };
    const theirs = await stack.driver('vpc-peering').occupant(props);
    expect(theirs).toEqual({ id: expect.stringMatching(/^pcx-/), matches: true, mark: undefined });
  });

  it("reads a VPC's defaults only when asked", async () => {
    await stack.apply({ vpc, table, acl });
    const read = (name) => stack.driver('vpc').read(id('vpc'), name);
    expect(cloud.calls.map((call) => call.action)).not.toContain('DescribeSecurityGroups');
    expect(await read('defaultSecurityGroup')).toMatch(/^sg-/);
    expect(await read('defaultNetworkAcl')).toMatch(new RegExp(`^(?!${id('acl')})acl-`));
    expect(await read('mainRouteTable')).toMatch(new RegExp(`^(?!${id('table')})rtb-`));
  });

  it('names what keeps a VPC from going, and none of its defaults', async () => {
    await stack.apply({ vpc, subnet, gateway, table, acl });
    expect(await stack.driver('vpc').blockers(id('vpc'))).toEqual([
      `subnet ${id('subnet')} (10.0.1.0/24)`,
      `route table ${id('table')}`,
      `network ACL ${id('acl')}`,
      `internet gateway ${id('gateway')}`,
    ]);
  });
});
