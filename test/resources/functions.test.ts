/** Functions, rules and topics: the traps that the conformance suite cannot see. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { digestOfAsset } from '../../src/model/assets.ts';
import { CloudError } from '../../src/model/cloud-error.ts';
import { onTestCloud, spec } from '../engine/support.ts';
import { compile, errorsIn, propsOf } from '../spec/compiling.ts';
import { catalogue } from '../support/catalogue.ts';
import { FAILING_DESCRIPTION } from '../support/cloud/rules/lambda.ts';
import { GREETER } from '../support/lambda-examples.ts';
import { describeWithMoto } from '../support/services.ts';

const QUEUE = { type: 'sqs-queue' };

test('the role that Dibs makes may do only what the fields need, and more takes a grant', () => {
  const stack = compile({ resources: { jobs: QUEUE, api: { ...GREETER, queues: ['jobs'] } } });
  const policy = stack.nodes.find(({ type }) => type === 'iam-role-policy');
  const resources = JSON.parse(propsOf(stack, policy.key).document).Statement.flatMap(
    ({ Resource }) => Resource,
  );
  expect(resources).toEqual(['${api#logs.id}:log-stream:*', '${jobs.id}']);
  expect(stack.nodes.find(({ key }) => key === 'api').dependsOn).toContain(policy.key);
  expect(stack.grants).toEqual([]);
  const allow = [{ actions: ['s3:*'], resources: ['*'] }];
  expect(
    compile({ resources: { api: { ...GREETER, allow, code: { bucket: 'theirs', key: 'a.zip' } } } }).grants,
  ).toEqual([
    { kind: 'external', value: 'theirs' },
    { kind: 'type', value: 'iam-role' },
  ]);
});

test.each([
  [{ ...GREETER, code: undefined }, /code: is required/],
  [{ ...GREETER, runtime: 'java21' }, /only for Node.js and Python/],
  [{ ...GREETER, code: { image: 'shop:1' } }, /runtime: cannot go with an image/],
  [{ ...GREETER, env: { AWS_REGION: 'x' } }, /is set by Lambda/],
  [{ ...GREETER, timeout: 60, queues: ['jobs'] }, /visibilityTimeout, 30, must be at least/],
  [{ type: 'lambda-url', function: 'greeter', public: true, auth: 'AWS_IAM' }, /public: cannot go with/],
  [{ type: 'event-rule', schedule: 'cron(0 8 * * *)' }, /six fields/],
  [{ type: 'event-rule' }, /needs a `schedule` or a `pattern`/],
  [{ type: 'sns-subscription', topic: 'news', protocol: 'sqs', endpoint: 'greeter' }, /must be a queue/],
])('%j is refused', (subject, message) => {
  const resources = { jobs: QUEUE, news: { type: 'sns-topic' }, greeter: GREETER, subject };
  expect(errorsIn({ resources }).join()).toMatch(message);
});

test.each([
  'stack: a\nresources: {rule: {type: event-rule, pattern: {size: [5, "5", true]}}}',
  {
    name: 'a',
    spec: 'Resources: {rule: {Type: "AWS::Events::Rule", Properties: {EventPattern: {size: [5, "5", true]}}}}',
  },
])('a pattern tells a number from text', (body) => {
  expect(JSON.parse(propsOf(compile(body), 'rule').pattern)).toEqual({ size: [5, '5', true] });
});

test.each(['subnet', 'security-group'])("a %s deletes only Lambda's detached interfaces", async (type) => {
  const ofLambda = { RequesterId: 'lambda', Description: 'AWS Lambda VPC ENI-api' };
  const NetworkInterfaces = [
    { NetworkInterfaceId: 'abandoned', Status: 'available', ...ofLambda },
    { NetworkInterfaceId: 'working', Status: 'in-use', ...ofLambda },
    { NetworkInterfaceId: 'theirs', Status: 'available', Description: 'spare' },
  ];
  const deleted = [];
  const ec2 = async (action, { NetworkInterfaceId }) => {
    if (action === 'DescribeNetworkInterfaces') return { NetworkInterfaces };
    if (action === 'DeleteNetworkInterface') return deleted.push(NetworkInterfaceId);
    throw new CloudError('blocked', 'it has dependencies');
  };
  await expect(catalogue.get(type).delete({ ec2 }, 'id', [])).rejects.toThrow('dependencies');
  expect(deleted).toEqual(['abandoned']);
});

test('a target that fails inside a 200 fails the change', async () => {
  const events = async () => ({
    FailedEntries: [{ TargetId: 'a', ErrorCode: 'Bad', ErrorMessage: 'no good' }],
  });
  const wanted = { targets: [{ id: 'a', to: 'arn:aws:states:::x' }] };
  const change = { id: 'arn:aws:events:::rule/x', wanted, fields: new Set(['targets']) };
  await expect(catalogue.get('event-rule').configure({ events }, change)).rejects.toThrow(
    'PutTargets: a: no good',
  );
});

describeWithMoto('a function', () => {
  const site = onTestCloud();
  const described = async (FunctionName) =>
    (await site.aws.call('lambda', 'GetFunction', { FunctionName })).Configuration;
  const drifted = async (stack) =>
    (await site.dibs.drift(stack)).items.filter(({ state }) => state !== 'in-sync');

  test('has its role, policy and log group built with no reading back, since the answers say all', async () => {
    await site.apply(spec('unread', { greeter: GREETER }));
    const actions = site.aws.calls.map(({ action }) => action);
    const after = (write) => actions.slice(actions.indexOf(write));
    expect(actions).toEqual(expect.arrayContaining(['CreateRole', 'PutRolePolicy', 'CreateLogGroup']));
    expect(after('PutRolePolicy')).not.toContain('GetRolePolicy');
    expect(after('CreateRole')).not.toContain('GetRole');
    expect(await drifted('unread')).toEqual([]);
    await site.destroy('unread');
  });

  test("builds as the manual shows it, and a stranger's target goes with the rule", async () => {
    const text = /```yaml\n(.*?)```/s.exec(readFileSync('docs/functions.md', 'utf8'))[1];
    const stack = await site.apply(text);
    expect(stack.outputs.url).toMatch(/^https:/);
    expect(await drifted('shop')).toEqual([]);
    const Rule = stack.resources.find(({ key }) => key === 'hourly').attributes.name;
    await site.aws.call('events', 'PutTargets', {
      Rule,
      Targets: [{ Id: 'extra', Arn: 'arn:aws:sqs:us-east-1:1:x' }],
    });
    expect(await drifted('shop')).toMatchObject([{ name: 'shop/hourly' }]);
    await site.destroy('shop');
    expect(
      await site.aws.inventory({ types: ['event-rule', 'lambda-function', 'lambda-event-source'] }),
    ).toEqual([]);
  });

  test('whose update Lambda fails is rolled back with the reason, and keeps its uploaded code', async () => {
    const content = Buffer.from('an archive');
    const assets = { api: (await site.dibs.uploadAsset(digestOfAsset(content), content)).digest };
    const apply = async (fields) => {
      const api = { ...GREETER, name: 'failing', code: { path: 'api' }, ...fields };
      return site.dibs.wait(
        (await site.dibs.apply('failing', { spec: spec('failing', { api }), assets })).id,
      );
    };
    await apply({});
    const { status, lastChange } = await apply({ description: FAILING_DESCRIPTION, code: GREETER.code });
    expect([status, lastChange.error]).toEqual(['COMPLETE', expect.stringContaining('no free addresses')]);
    expect((await described('failing')).CodeSize).toBe(content.length);
    expect(await drifted('failing')).toEqual([]);
  });

  test('gets new code from S3, which no read shows, after a new configuration', async () => {
    const Bucket = `code-${site.aws.accountId}`;
    await site.aws.call('s3', 'CreateBucket', { Bucket });
    for (const Key of ['a', 'bb']) await site.aws.call('s3', 'PutObject', { Bucket, Key, Body: Key });
    const api = (key, timeout) => ({ ...GREETER, name: 'stored', code: { bucket: Bucket, key }, timeout });
    await site.apply(spec('stored', { api: api('a', 5) }));
    await site.apply(spec('stored', { api: api('bb', 6) }));
    expect(await described('stored')).toMatchObject({ CodeSize: 2, Timeout: 6 });
  });
});
