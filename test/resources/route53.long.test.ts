import type { ChangeAction, ResourceRecordSet } from '@aws-sdk/client-route-53';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { awsCloud } from '../../src/cloud/aws/index.ts';
import type { Cloud } from '../../src/model/cloud.ts';
import type { JsonObject } from '../../src/model/json.ts';
import { differences, staleTags } from '../../src/resources/kit/compare.ts';
import { catalogue } from '../support/catalogue.ts';
import { startTestCloud, type TestCloud } from '../support/cloud/index.ts';
import { describeWithMoto } from '../support/services.ts';

let aws: TestCloud;
let cloud: Cloud;
let tokens = 0;

const driver = (type: string) => cloud.driver(type, { account: 'default', region: aws.region });
const parse = (type: string, written: object) => catalogue.get(type).schema.parse(written);
const newMark = () => ({ installation: 'here', token: `token${++tokens}` });
const callsOf = (name: string) => aws.calls.filter(({ action }) => action === name);

async function actualOf(type: string, id: string): Promise<JsonObject> {
  const seen = await driver(type).observe(id);
  if (seen.state !== 'ready') throw new Error(`${id} is ${seen.state}`);
  return seen.actual;
}

/** One `configure` must leave nothing different. */
async function converge(type: string, id: string, wanted: JsonObject, earlier: JsonObject[] = []) {
  const actual = await actualOf(type, id);
  const stale = staleTags(wanted, actual, earlier);
  const fields = new Set(differences(catalogue.get(type), wanted, actual).map(({ field }) => field));
  if (stale.length > 0) fields.add('tags');
  expect(catalogue.get(type).inPlace).toEqual(expect.arrayContaining([...fields]));
  if (fields.size > 0) await driver(type).configure({ id, wanted, actual, fields, staleTags: stale });
  expect(differences(catalogue.get(type), wanted, await actualOf(type, id))).toEqual([]);
}

async function create(type: string, written: object) {
  const [props, mark] = [parse(type, written), newMark()];
  return { props, mark, ...(await driver(type).create(props, mark)) };
}

describeWithMoto('Route 53', () => {
  beforeEach(async () => {
    aws = await startTestCloud();
    cloud = awsCloud({
      catalogue,
      accounts: { role: async () => undefined, pin: async (_account, id) => id },
      callTimeoutMs: 60_000,
      rateFactor: 0,
      clientConfig: aws.clientConfig,
    });
  });
  afterEach(async () => {
    cloud.close();
    await aws.close();
  });

  describe('a hosted zone', () => {
    test('is made, changed in place and deleted', async () => {
      const many = Object.fromEntries(Array.from({ length: 23 }, (_, index) => [`k${index}`, 'v']));
      const { id, props } = await create('hosted-zone', {
        name: 'Shop.example.',
        comment: 'One',
        tags: many,
      });
      await converge('hosted-zone', id, props);
      await converge('hosted-zone', id, parse('hosted-zone', { name: 'shop.example', tags: { k0: 'w' } }), [
        props,
      ]);
      expect((await actualOf('hosted-zone', id)).tags).toEqual({ k0: 'w' });
      expect(await driver('hosted-zone').observe(id)).toMatchObject({
        attributes: { name: 'shop.example', nameServers: expect.objectContaining({ length: 4 }) },
      });
      expect(id).toMatch(catalogue.get('hosted-zone').ids?.pattern ?? 'no pattern');
      expect(await driver('hosted-zone').delete(id, [props])).toBe('deleted');
      expect(await driver('hosted-zone').delete(id, [props])).toBe('absent');
      expect(await driver('hosted-zone').observe(id)).toEqual({ state: 'gone' });
    });

    test('that is private moves to other VPCs without ever having none', async () => {
      const vpc = async () => (await aws.ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc?.VpcId;
      const [a, b, c] = [await vpc(), await vpc(), await vpc()];
      const { id, props } = await create('hosted-zone', { name: 'shop.internal', vpcs: [a, b] });
      await converge('hosted-zone', id, props);
      await converge('hosted-zone', id, parse('hosted-zone', { name: 'shop.internal', vpcs: [c] }));
      expect((await aws.route53.getHostedZone({ Id: id })).VPCs).toEqual([
        { VPCId: c, VPCRegion: aws.region },
      ]);
    });

    test('is found by its mark, and by its name, among zones of the same name and across pages', async () => {
      const stranger = await aws.route53.createHostedZone({
        Name: 'shop.example',
        CallerReference: 'theirs',
      });
      const [first, second] = [
        await create('hosted-zone', { name: 'shop.example' }),
        await create('hosted-zone', { name: 'shop.example' }),
      ];
      const next = await create('hosted-zone', { name: 'sub.shop.example' });
      await driver('hosted-zone').create(next.props, { installation: 'elsewhere', token: 'token' });
      aws.set({ paging: { size: 1 } });
      expect(await driver('hosted-zone').find(second.props, second.mark)).toEqual([second.id]);
      expect(await driver('hosted-zone').find(second.props, newMark())).toEqual([]);
      expect(new Set(await driver('hosted-zone').named('SHOP.example.'))).toEqual(
        new Set([stranger.HostedZone?.Id?.replace('/hostedzone/', ''), first.id, second.id]),
      );
      expect(await driver('hosted-zone').named('other.example')).toEqual([]);
      expect(new Set(await driver('hosted-zone').list())).toEqual(
        new Set([
          ...[first, second, next].map(({ id, mark }) => ({ id, ...mark })),
          { id: expect.any(String), installation: 'elsewhere', token: 'token' },
        ]),
      );
      await expect(driver('hosted-zone').create(first.props, first.mark)).rejects.toMatchObject({
        kind: 'exists',
      });
    });
  });

  describe('a record', () => {
    let zone: string;
    beforeEach(async () => {
      zone = (await create('hosted-zone', { name: 'shop.example' })).id;
    });

    const records = () => driver('dns-record');
    const www = (props: object = {}) => ({
      zone,
      name: 'www.shop.example',
      recordType: 'A',
      values: ['192.0.2.1'],
      ...props,
    });
    const wwwSet = (Value: string, TTL = 300): ResourceRecordSet => ({
      Name: 'www.shop.example.',
      Type: 'A',
      TTL,
      ResourceRecords: [{ Value }],
    });
    const byHand = (Action: ChangeAction, ResourceRecordSet: ResourceRecordSet) =>
      aws.route53.changeResourceRecordSets({
        HostedZoneId: zone,
        ChangeBatch: { Changes: [{ Action, ResourceRecordSet }] },
      });
    const inZone = async () =>
      (await aws.route53.listResourceRecordSets({ HostedZoneId: zone })).ResourceRecordSets?.filter(
        ({ Type }) => Type !== 'NS' && Type !== 'SOA',
      ) ?? [];
    const set = { setIdentifier: 'blue | 1' };

    test.each([
      { name: '*.Bücher.Shop.example.', values: ['192.0.2.9', '192.0.2.10'], ttl: 0 },
      { recordType: 'MX', values: ['10 Mail.example.'] },
      { recordType: 'TXT', values: ['', ' <a & "b"> \\ é '] },
      { recordType: 'TXT', values: ['"one" "\\377"'], quoted: true },
      {
        values: [],
        alias: { name: 'LB-1.us-east-1.elb.amazonaws.com', zone: 'Z35SXDOTRQ7X7K', evaluateHealth: true },
      },
      { ...set, weight: 0 },
      { ...set, failover: 'PRIMARY' },
      { ...set, latencyRegion: 'eu-west-1' },
      { ...set, geoLocation: { country: 'us', subdivision: 'wa' } },
      { ...set, multiValue: true },
    ])('%j shows no drift and deletes cleanly', async (written) => {
      const { id, props } = await create('dns-record', www(written));
      expect(await actualOf('dns-record', id)).toEqual(props);
      expect(await records().find(props, newMark())).toEqual([id]);
      expect(await records().delete(id, [props])).toBe('deleted');
      expect(await inZone()).toEqual([]);
      expect(await records().delete(id, [props])).toBe('absent');
      expect(await records().observe(id)).toEqual({ state: 'gone' });
    });

    test('with long text is split, escaped and quoted, and reads back the same', async () => {
      const text = `${'a'.repeat(255)}"${'b'.repeat(100)}`;
      const { id } = await create('dns-record', www({ recordType: 'TXT', values: [text] }));
      expect((await inZone())[0]?.ResourceRecords).toEqual([
        { Value: `"${'a'.repeat(255)}" "\\"${'b'.repeat(100)}"` },
      ]);
      expect((await actualOf('dns-record', id)).values).toEqual([text]);
    });

    test('changes in place, to an alias and back', async () => {
      await create('dns-record', www({ name: 'target.shop.example' }));
      const healthCheck = (await create('health-check', { checkType: 'HTTP', domain: 'shop.example' })).id;
      const { id } = await create('dns-record', www({ ...set, weight: 1 }));
      for (const change of [
        { weight: 2, ttl: 5, healthCheck },
        { values: [], alias: { name: 'target.shop.example' } },
        {},
      ]) {
        await converge('dns-record', id, parse('dns-record', www({ ...set, weight: 1, ...change })));
      }
      expect(await inZone()).toHaveLength(2);
    });

    test('is told from its siblings, across pages', async () => {
      const made = await Promise.all(
        ['a', 'b', 'c', 'd', 'e'].map((setIdentifier, weight) =>
          create('dns-record', www({ setIdentifier, weight })),
        ),
      );
      aws.set({ paging: { size: 2 } });
      for (const { id, props } of made) expect(await actualOf('dns-record', id)).toEqual(props);
      expect(
        await records().occupant(parse('dns-record', www({ setIdentifier: 'f', weight: 1 }))),
      ).toBeUndefined();
    });

    test('is pending until its change has spread', async () => {
      aws.set({ slow: { calls: 1000 } });
      const { id, receipt } = await create('dns-record', www());
      expect((await records().observe(id, receipt)).state).toBe('pending');
      aws.set({ slow: undefined });
      expect((await records().observe(id, receipt)).state).toBe('ready');
    });

    test("never overwrites or deletes a stranger's, which blocks the zone by name", async () => {
      await byHand('CREATE', wwwSet('192.0.2.99'));
      const props = parse('dns-record', www());
      const occupant = await records().occupant(props);
      expect(occupant?.matches).toBe(false);
      await expect(records().create(props, newMark())).rejects.toMatchObject({ kind: 'exists' });
      expect(await records().find(props, newMark())).toEqual([]);
      expect(await records().delete(occupant?.id ?? '', [props])).toHaveProperty('leftBehind');
      expect(await inZone()).toEqual([wwwSet('192.0.2.99')]);
      await expect(driver('hosted-zone').delete(zone, [])).rejects.toMatchObject({ kind: 'blocked' });
      expect(await driver('hosted-zone').blockers(zone)).toEqual(['record www.shop.example A']);
    });

    test('is deleted after its TTL was edited, and left behind after its value was', async () => {
      const { id, props } = await create('dns-record', www());
      await byHand('UPSERT', wwwSet('192.0.2.99'));
      expect(await records().delete(id, [props])).toEqual({
        leftBehind: expect.stringContaining('192.0.2.99'),
      });
      await byHand('UPSERT', wwwSet('192.0.2.1', 7));
      const failedChange = parse('dns-record', www({ values: ['192.0.2.2'] }));
      expect(await records().delete(id, [props, failedChange])).toBe('deleted');
      expect(await inZone()).toEqual([]);
    });

    test('that is edited between the look and the delete is not reported deleted', async () => {
      const { id, props } = await create('dns-record', www());
      aws.faults.afterActing('ListResourceRecordSets', () => byHand('UPSERT', wwwSet('192.0.2.99')));
      await expect(records().delete(id, [props])).rejects.toMatchObject({ kind: 'transient' });
      expect(await inZone()).toEqual([wwwSet('192.0.2.99')]);
    });

    test('is found after its reply is lost', async () => {
      const props = parse('dns-record', www());
      aws.faults.dropReply('ChangeResourceRecordSets');
      await expect(records().create(props, newMark())).rejects.toMatchObject({ kind: 'unknown' });
      expect(await records().find(props, newMark())).toEqual([`${zone}|www.shop.example|A`]);
    });

    test('shares calls with 99 others, and one that is taken fails alone', async () => {
      await byHand('CREATE', wwwSet('192.0.2.99'));
      const all = Array.from({ length: 99 }, (_, index) =>
        parse('dns-record', www({ name: `r${index}.shop.example` })),
      );
      const taken = expect(create('dns-record', www())).rejects.toMatchObject({ kind: 'exists' });
      const made = await Promise.all(all.map((props) => records().create(props, newMark())));
      await taken;
      expect(await Promise.all(made.map(({ id }) => actualOf('dns-record', id)))).toEqual(all);
      expect(callsOf('ChangeResourceRecordSets').length).toBeLessThanOrEqual(15);
      expect(callsOf('ListResourceRecordSets')).toHaveLength(2);
    });

    test('is gone with its zone, or if its id is nonsense', async () => {
      expect(await records().observe('Z0000000000|www.shop.example|A')).toEqual({ state: 'gone' });
      expect(await records().observe('www.shop.example')).toEqual({ state: 'gone' });
    });
  });

  describe('a health check', () => {
    test.each([
      [
        { checkType: 'HTTP', ipAddress: '198.51.100.7' },
        { ipAddress: '198.51.100.8', port: 8080, inverted: true },
      ],
      [
        { checkType: 'HTTPS_STR_MATCH', domain: 'shop.example', searchString: 'ok' },
        { searchString: 'fine', sni: false },
      ],
      [
        { checkType: 'TCP', domain: 'shop.example', port: 22, interval: 10 },
        { regions: ['us-west-1', 'eu-west-1', 'us-east-1'] },
      ],
    ])('%j shows no drift, changes in place and is deleted', async (written, change) => {
      const { id, props, mark } = await create('health-check', written);
      expect(await actualOf('health-check', id)).toEqual(props);
      expect(await driver('health-check').create(props, mark)).toEqual({ id });
      await converge(
        'health-check',
        id,
        parse('health-check', { ...written, ...change, tags: { Name: 'x' } }),
      );
      expect(await driver('health-check').delete(id, [props])).toBe('deleted');
      expect(await driver('health-check').observe(id)).toEqual({ state: 'gone' });
    });

    test('asks for a setting that was taken out to be reset', async () => {
      const written = { checkType: 'HTTP', domain: 'shop.example' };
      const { id, props } = await create('health-check', { ...written, path: '/health' });
      const wanted = parse('health-check', written);
      await driver('health-check').configure({
        id,
        wanted,
        actual: props,
        fields: new Set(['path']),
        staleTags: [],
      });
      expect(Object.values(callsOf('UpdateHealthCheck')[0]?.params ?? {})).toContain('ResourcePath');
    });

    test('is found by its mark, and names the calculated check that counts it', async () => {
      const child = await create('health-check', { checkType: 'HTTP', domain: 'shop.example' });
      const parent = await create('health-check', { checkType: 'CALCULATED', children: [child.id] });
      aws.set({ paging: { size: 1 } });
      expect(await actualOf('health-check', parent.id)).toEqual(parent.props);
      expect(await driver('health-check').find(parent.props, parent.mark)).toEqual([parent.id]);
      expect(await driver('health-check').list()).toContainEqual({ id: child.id, ...child.mark });
      expect(await driver('health-check').blockers(child.id)).toEqual([
        `calculated health check ${parent.id}`,
      ]);
    });
  });
});
