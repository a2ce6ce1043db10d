/** Records of one name and type, which Route 53 judges together. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { HOST, idsOf, NETWORK, onTestCloud, record, spec } from '../engine/support.ts';
import { problemOf } from '../support/harness.ts';
import { describeWithMoto } from '../support/services.ts';

const member = (setIdentifier, rest) => record('zone', 'www.example.com', { setIdentifier, ...rest });
const weighted = (id, ttl, rest = {}) => member(id, { weight: 1, ttl, ...rest });
const zone = { type: 'hosted-zone', name: 'example.com', shared: true };
const check = (domain) => ({ type: 'health-check', checkType: 'HTTP', domain });
const NEW_HOST = { ...HOST, image: 'ami-03cf127a' };
const atHost = { values: ['${host.privateIp}'] };

describeWithMoto('a group of records', () => {
  const site = onTestCloud();
  const apply = (name, resources) => site.apply(spec(name, resources));
  const listed = async (stack, field) => {
    const { ResourceRecordSets = [] } = await site.aws.route53.listResourceRecordSets({
      HostedZoneId: idsOf(stack).zone,
    });
    return Object.fromEntries(
      ResourceRecordSets.flatMap((set) => (set.SetIdentifier ? [[set.SetIdentifier, set[field]]] : [])),
    );
  };

  test('changes its TTL in one batch while one member waits for a new instance, and a new member waits its turn', async () => {
    const group = (ttl) => ({ ...NETWORK, zone, a: weighted('a', ttl, atHost), b: weighted('b', ttl) });
    const stack = await apply('ttl', { ...group(300), host: HOST });
    const launch = site.aws.faults.hold('RunInstances');
    const changed = apply('ttl', { ...group(60), host: NEW_HOST, c: weighted('c', 60) });
    await expect.poll(() => listed(stack, 'TTL'), { timeout: 10_000 }).toEqual({ a: 60, b: 60, c: 60 });
    await launch.release();
    expect((await changed).lastChange?.outcome).toBe('succeeded');
    expect(await site.driftOf('ttl')).toEqual([]);
  });

  test('is put back whole by a rollback, though one member never had its turn', async () => {
    const group = (ttl) => ({ ...NETWORK, zone, a: weighted('a', ttl, atHost), b: weighted('b', ttl) });
    const stack = await apply('undo', { ...group(300), host: HOST });
    const broken = { ...HOST, image: 'ami-00000bad', dependsOn: 'c' };
    const failed = await apply('undo', { ...group(60), host: broken, c: weighted('c', 60) });
    expect(failed).toMatchObject({ status: 'COMPLETE', lastChange: { outcome: 'rolled-back' } });
    expect(failed.lastChange?.error).toContain('host');
    expect(await listed(stack, 'TTL')).toEqual({ a: 300, b: 300 });
  });

  test('swaps roles, and the new primary takes its new health check along', async () => {
    const primary = { failover: 'PRIMARY', healthCheck: 'check' };
    const secondary = { failover: 'SECONDARY' };
    await apply('swap', {
      ...NETWORK,
      zone,
      host: HOST,
      check: check('a.example.com'),
      a: member('a', primary),
      b: member('b', { ...secondary, ...atHost }),
    });
    const launch = site.aws.faults.hold('RunInstances');
    const swapping = apply('swap', {
      ...NETWORK,
      zone,
      host: NEW_HOST,
      check: { ...check('b.example.com'), checkType: 'HTTPS', dependsOn: 'host' },
      a: member('a', secondary),
      b: member('b', { ...primary, ...atHost }),
    });
    await launch.struck;
    const noteOfA = async () =>
      (await site.dibs.stack('swap')).resources.find(({ key }) => key === 'a')?.task?.note;
    await expect.poll(noteOfA, { timeout: 10_000 }).toContain('(b) has yet to change its failover');
    await launch.release();
    const stack = await swapping;
    expect(await listed(stack, 'Failover')).toEqual({ a: 'SECONDARY', b: 'PRIMARY' });
    expect(await listed(stack, 'HealthCheckId')).toEqual({ a: undefined, b: idsOf(stack).check });
    expect(await site.driftOf('swap')).toEqual([]);
  });

  test("has one TTL in a spec and across stacks, and never moves a stranger's member", async () => {
    const unequal = spec('unequal', { zone, a: weighted('a', 60), b: weighted('b', 30) });
    expect((await problemOf(site.dibs.submit(unequal))).errors).toMatchObject([{ path: 'resources.b.ttl' }]);

    const owner = await apply('owner', { zone, a: weighted('a', 60) });
    const HostedZoneId = idsOf(owner).zone;
    const guest = (ttl) => spec('guest', { b: weighted('b', ttl, { zone: HostedZoneId }) });
    expect((await problemOf(site.dibs.submit(guest(30)))).conflicts).toMatchObject([
      { claim: expect.stringContaining('share one ttl'), heldBy: { stack: 'owner' } },
    ]);
    expect((await site.apply(guest(60))).status).toBe('COMPLETE');
    await site.destroy('guest');

    const theirs = {
      Name: 'www.example.com',
      Type: 'A',
      SetIdentifier: 'x',
      Weight: 1,
      TTL: 60,
      ResourceRecords: [{ Value: '192.0.2.9' }],
    };
    await site.aws.route53.changeResourceRecordSets({
      HostedZoneId,
      ChangeBatch: { Changes: [{ Action: 'CREATE', ResourceRecordSet: theirs }] },
    });
    const { lastChange } = await apply('owner', { zone, a: weighted('a', 30) });
    expect(lastChange?.error).toContain('the ttl of www.example.com A (x) is in the way');
    expect(await listed(owner, 'TTL')).toEqual({ a: 60, x: 60 });
  });

  test('that was admitted before its TTL was a claim is given that claim by the migration', async () => {
    await apply('earlier', {
      zone,
      a: weighted('a', 45),
      b: member('b', {
        name: 'b.example.com',
        weight: 1,
        values: undefined,
        ttl: undefined,
        alias: { name: 'www.example.com' },
      }),
    });
    const { id } = await site.dibs.stack('earlier');
    const claims = () =>
      site.database.query('SELECT * FROM dibs.identity_claims WHERE stack_id = $1 ORDER BY slot', [id]);
    const made = await claims();
    await site.database.query("DELETE FROM dibs.identity_claims WHERE label LIKE '%share one ttl%'");
    expect(await claims()).toHaveLength(made.length - 1);
    await site.database.query(readFileSync('migrations/0006_weighted_ttls.sql', 'utf8'));
    expect(await claims()).toEqual(made);
  });
});
