import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packageFile } from '../../src/model/package.ts';
import { splitDocuments } from '../../src/spec/text.ts';
import keyPair from '../resources/examples/key-pair.ts';
import { describeWithMoto, motoUrl, postgresUrl } from '../support/services.ts';
import { startRig } from './rig.ts';

const read = (name) => readFileSync(packageFile(`examples/${name}.yaml`), 'utf8');

test('every spec in examples/ is run below', () => {
  expect(readdirSync(packageFile('examples')).sort()).toEqual([
    'application.yaml',
    'lab.yaml',
    'network.yaml',
    'preview.yaml',
    'roster.csv',
    'workspace.yaml',
  ]);
});

describeWithMoto('examples/', () => {
  let rig: Awaited<ReturnType<typeof startRig>>;
  beforeAll(async () => {
    rig = await startRig({ databaseUrl: postgresUrl(), motoUrl: motoUrl() });
  });
  afterAll(() => rig.close());

  const details = async (type) => (await rig.inventory([type])).map((object) => object.details);

  test('the network takes two zones, and previews share it', async () => {
    const network = await rig.apply({ spec: read('network') });
    expect(new Set((await details('subnet')).map((subnet) => subnet.AvailabilityZone)).size).toBe(2);
    const exits = (await details('route')).map((route) => route.NatGatewayId ?? route.GatewayId);
    expect([...new Set(exits)].map((id) => id.split('-')[0]).sort()).toEqual(['igw', 'nat', 'nat']);

    const previews = await Promise.all(
      [41, 42].map((pr) => rig.apply({ spec: read('preview'), params: { pr, commit: '1a2b3c4' } })),
    );
    expect(previews.map(({ outputs }) => outputs.range).sort()).toEqual([
      '10.40.128.0/27',
      '10.40.128.32/27',
    ]);
    const records = await details('dns-record');
    expect(records.map(({ Name }) => Name)).toEqual(['pr-41.example.internal.', 'pr-42.example.internal.']);
    expect(records.map(({ ResourceRecords }) => ResourceRecords[0].Value).sort()).toEqual(
      (await details('instance')).map((host) => host.PrivateIpAddress).sort(),
    );

    await Promise.all(previews.map(({ id }) => rig.destroy(id)));
    await expect(rig.destroy(network.id)).rejects.toThrow(/protect/);
    await rig.apply({ spec: read('network').replace('protect: true', 'protect: false') });
    await rig.destroy(network.id);
    expect(await rig.inventory()).toEqual([]);
  });

  test("the application is behind the platform's listener", async () => {
    const [shared, own] = splitDocuments(Buffer.from(read('application')));
    const platform = await rig.apply({ spec: shared });
    const preview = await rig.apply({ spec: own });
    expect(await details('listener-rule')).toMatchObject([{ Priority: String(preview.outputs.priority) }]);
    for (const { id } of [preview, platform]) await rig.destroy(id);
    expect(await rig.inventory()).toEqual([]);
  });

  test('the workspace has a queue and a bucket', async () => {
    const { id } = await rig.apply({ spec: read('workspace') });
    expect((await rig.inventory()).map(({ type }) => type)).toEqual(['s3-bucket', 'sqs-queue']);
    await rig.destroy(id);
    expect(await rig.inventory()).toEqual([]);
  });

  test('the lab has one way in', async () => {
    const params = { student: 's01', from: '203.0.113.7/32', key: keyPair.resources.subject.publicKey };
    const lab = await rig.apply({ spec: read('lab'), params });
    const [address] = await details('elastic-ip-association');
    expect(lab.outputs.login).toBe(`ssh ec2-user@${address.PublicIp}`);
    expect((await details('security-group-rule')).map(({ peer }) => peer).sort()).toEqual([
      params.from,
      expect.stringMatching(/^sg-/),
    ]);
    await rig.destroy(lab.id);
    expect(await rig.inventory()).toEqual([]);
  });
});
