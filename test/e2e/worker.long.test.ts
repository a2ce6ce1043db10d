/** A role, a profile, an instance and a queue, through the daemons as they are shipped. */
import { expect, onTestFinished, test } from 'vitest';
import { startTestCloud } from '../support/cloud/index.ts';
import { spawnDaemon } from '../support/daemons.ts';
import { startHarness } from '../support/harness.ts';
import { describeWithMoto, postgresUrl } from '../support/services.ts';

const NATIVE = `
stack: native
scoped: true
params: {action: {}, timeout: {type: integer}}
resources:
  jobs: {type: sqs-queue, visibilityTimeout: "\${params.timeout}"}
  role:
    type: iam-role
    assumedBy: ec2.amazonaws.com
    allow: [{actions: ["\${params.action}"], resources: ["\${jobs.arn}"]}]
  profile: {type: instance-profile, role: role}
  host: {type: instance, image: ami-12c6146b, instanceType: t3.micro, instanceProfile: profile}
outputs: {queue: "\${jobs.url}"}
`;

const TEMPLATE = `
Parameters: {action: {Type: String}, timeout: {Type: Number}}
Resources:
  jobs: {Type: AWS::SQS::Queue, Properties: {VisibilityTimeout: !Ref timeout}}
  role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: sts:AssumeRole}]
  allow:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: allow
      Roles: [!Ref role]
      PolicyDocument:
        Version: 2012-10-17
        Statement: [{Effect: Allow, Action: [!Ref action], Resource: [!GetAtt jobs.Arn]}]
  profile: {Type: AWS::IAM::InstanceProfile, Properties: {Roles: [!Ref role]}}
  host:
    Type: AWS::EC2::Instance
    Properties: {ImageId: ami-12c6146b, InstanceType: t3.micro, IamInstanceProfile: !Ref profile}
Outputs: {queue: {Value: !Ref jobs}}
`;

describeWithMoto('a worker with its queue', () => {
  test('builds, changes and goes away, from a spec and from a template', async () => {
    const aws = await startTestCloud();
    const harness = await startHarness({ databaseUrl: postgresUrl(), aws, daemons: [] });
    const daemons = ['creator', 'cleanup'].map((role) => spawnDaemon(role, { ...harness.env, ...aws.env }));
    onTestFinished(() =>
      Promise.all(daemons.map((each) => each.stop()))
        .then(harness.close)
        .then(aws.close),
    );
    const only = async (type) => (await aws.inventory({ types: [type] }))[0];

    for (const [name, spec] of Object.entries({ native: NATIVE, template: TEMPLATE })) {
      for (const params of [
        { action: 'sqs:ReceiveMessage', timeout: 60 },
        { action: 'sqs:SendMessage', timeout: 90 },
      ]) {
        const stack = await harness.apply(spec, { name, params });
        expect(stack).toMatchObject({ status: 'COMPLETE', lastChange: { outcome: 'succeeded' } });
        const [queue, profile] = [await only('sqs-queue'), await only('instance-profile')];
        expect(queue.details.VisibilityTimeout).toBe(String(params.timeout));
        expect(stack.outputs.queue).toMatch(new RegExp(`^http.*/${name}-jobs-`));
        expect((await only('iam-role-policy')).details.Statement).toEqual([
          { Effect: 'Allow', Action: [params.action], Resource: [queue.id] },
        ]);
        expect(profile.details.Roles).toEqual([(await only('iam-role')).id]);
        expect((await only('instance')).details.IamInstanceProfile.Arn).toBe(profile.id);
        expect((await harness.dibs.plan({ spec, name, params })).changes).toEqual([]);
        expect((await harness.dibs.drift(name)).items.filter(({ state }) => state !== 'in-sync')).toEqual([]);
      }
      const made = (await harness.dibs.log({ stack: name, action: ['CREATE'] })).items.map(
        (row) => row.resource,
      );
      expect(made.at(-1), 'the instance starts once its role has its policy').toBe(`${name}/host`);
      expect(made).toHaveLength(5);
      expect((await harness.destroy(name)).status).toBe('DELETED');
      expect(await aws.inventory()).toEqual([]);
    }
  });
});
