import type { TargetGroup } from '@aws-sdk/client-elastic-load-balancing-v2';
import { z } from 'zod';
import type { Change, Configured, Observation } from '../../model/cloud.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Tags } from '../../model/mark.ts';
import { defineArnType } from '../kit/arn-type.ts';
import type { Aws } from '../kit/aws.ts';
import type { Objection, ResourceType } from '../kit/contract.ts';
import { made } from '../kit/ec2.ts';
import { givenName, matching, ref, text } from '../kit/fields.ts';
import { fitted, fromPairs } from '../kit/members.ts';
import { fromModel } from '../kit/model.ts';
import { objectIf } from '../kit/objections.ts';
import type { Settings as FieldSettings } from '../kit/settings.ts';
import {
  ARN_START,
  attributeChanges,
  attributesField,
  hasAttributes,
  NAME,
  NAME_RULE,
  port,
  type Settings,
  TAG_ACTIONS,
  tagging,
} from './shared.ts';

interface Target extends JsonObject {
  id: string;
  port?: number;
}

interface Props extends JsonObject {
  name?: string;
  vpc?: string;
  port?: number;
  protocol?: string;
  protocolVersion?: string;
  targetType: string;
  targets?: Target[];
  healthCheckProtocol?: string;
  healthCheckIntervalSeconds?: number;
  healthCheckTimeoutSeconds?: number;
  attributes?: Settings;
  tags: Tags;
}

const PROTOCOLS = ['HTTP', 'HTTPS', 'TCP', 'TLS', 'UDP', 'TCP_UDP', 'GENEVE', 'QUIC', 'TCP_QUIC'];

const model = fromModel<Props>('AWS::ElasticLoadBalancingV2::TargetGroup', {
  Name: givenName(NAME, NAME_RULE),
  VpcId: {
    field: 'vpc',
    schema: ref('vpc'),
    description: 'Where its targets are, unless they are functions.',
  },
  Port: { schema: port(), description: 'The port that its targets listen on.' },
  Protocol: { schema: z.enum(PROTOCOLS), description: 'What its targets speak. `HTTP` unless set.' },
  TargetType: {
    schema: z.enum(['ip', 'instance', 'lambda', 'alb']).default('ip'),
    description: 'A Fargate service needs `ip`, and a scaling group `instance`.',
  },
  Targets: {
    description: 'Fixed targets. Those that a service or a scaling group registers are left alone.',
  },
  'Targets.Id': {
    schema: text({
      refersTo: ['instance', 'load-balancer', 'lambda-function'],
      unless: '^[\\da-f]*[.:][\\da-f.:]+$',
    }),
    description: 'An address, an instance, a function or an application balancer.',
  },
  HealthCheckPath: { schema: matching(/^\//, 'must start with "/"'), description: '`/` unless set.' },
  HealthCheckProtocol: z.enum(['HTTP', 'HTTPS', 'TCP']),
  HealthCheckIntervalSeconds: z.int().min(5).max(300),
  HealthCheckTimeoutSeconds: z.int().min(2).max(120),
  HealthyThresholdCount: z.int().min(2).max(10),
  UnhealthyThresholdCount: z.int().min(2).max(10),
  ProtocolVersion: z.enum(['HTTP1', 'HTTP2', 'GRPC']),
  TargetGroupAttributes: attributesField('deregistration_delay.timeout_seconds: 30'),
  TargetControlPort: { inPlace: false },
});

const DEFAULT_ATTRIBUTES = {
  'deregistration_delay.timeout_seconds': '300',
  'load_balancing.algorithm.anomaly_mitigation': 'off',
  'load_balancing.algorithm.type': 'round_robin',
  'load_balancing.cross_zone.enabled': 'use_load_balancer_configuration',
  'slow_start.duration_seconds': '0',
  'stickiness.app_cookie.duration_seconds': '86400',
  'stickiness.lb_cookie.duration_seconds': '86400',
  'target_health_state.unhealthy.connection_termination.enabled': 'true',
};

/** What a health check's settings go back to when they are taken out of the spec. */
function defaultCheck({
  targetType,
  protocol = '',
  protocolVersion,
  healthCheckProtocol,
}: Props): JsonObject {
  const [isFunction, isHttp] = [targetType === 'lambda', protocol.startsWith('HTTP')];
  const isGrpc = protocolVersion === 'GRPC';
  const checkProtocol = isHttp || targetType === 'alb' ? 'HTTP' : 'TCP';
  const overHttp = isFunction || (healthCheckProtocol ?? checkProtocol) !== 'TCP';
  return {
    healthCheckEnabled: !isFunction,
    healthCheckIntervalSeconds: isFunction ? 35 : protocol === 'GENEVE' ? 10 : 30,
    healthCheckTimeoutSeconds: isFunction ? 30 : isHttp || protocol === 'GENEVE' ? 5 : 10,
    healthyThresholdCount: 5,
    unhealthyThresholdCount: 2,
    ...(!isFunction && {
      healthCheckPort: protocol === 'GENEVE' ? '80' : 'traffic-port',
      healthCheckProtocol: checkProtocol,
    }),
    ...(overHttp && {
      healthCheckPath: isGrpc ? '/AWS.ALB/healthcheck' : '/',
      matcher: isGrpc ? { grpcCode: '12' } : { httpCode: isHttp || isFunction ? '200' : '200-399' },
    }),
  };
}

function check(props: Props): Objection[] {
  const { healthCheckIntervalSeconds: interval = 30, healthCheckTimeoutSeconds: timeout = 0 } = props;
  if (props.targetType === 'lambda')
    return ['vpc', 'port', 'protocol'].flatMap((field) =>
      objectIf(props[field], field, 'is not for a group of functions'),
    );
  return [
    ...['vpc', 'port'].flatMap((field) => objectIf(!props[field], field, 'is required')),
    ...objectIf(
      props.protocol?.startsWith('HTTP') && timeout >= interval,
      'healthCheckTimeoutSeconds',
      `must be less than the ${interval} seconds between checks`,
    ),
  ];
}

function isAmong(targets: readonly Target[] | undefined, { id, port }: Target): boolean {
  return targets?.some((each) => each.id === id && (port ?? each.port) === each.port) ?? false;
}

function read(item: TargetGroup): Observation<Props> {
  const { TargetGroupArn = '', LoadBalancerArns = [] } = item;
  return {
    state: 'ready',
    attributes: { fullName: TargetGroupArn.replace(/.*:/, ''), loadBalancers: LoadBalancerArns },
    actual: model.read(item, 'name', 'targets'),
  };
}

async function readTargets(aws: Aws, TargetGroupArn: string): Promise<Target[] | undefined> {
  const { TargetHealthDescriptions = [] } = await aws.elb('DescribeTargetHealth', { TargetGroupArn });
  const staying = TargetHealthDescriptions.filter(
    ({ TargetHealth }) => !TargetHealth?.State?.endsWith('draining'),
  );
  return model.read({ Targets: staying.map(({ Target }) => Target) }).targets;
}

async function configureTargets(
  aws: Aws,
  { id, wanted, actual, versions = [] }: Change<Props>,
): Promise<void> {
  const send = (action: 'RegisterTargets' | 'DeregisterTargets', targets: Target[]): unknown =>
    targets.length > 0 &&
    aws.elb(action, fitted({ TargetGroupArn: id, ...model.changes({ ...wanted, targets }, ['targets']) }));
  const withPorts = (targets: Target[] = []): Target[] =>
    targets.map((each) => ({ port: wanted.port, ...each }));
  const [now, earlier] = [
    withPorts(wanted.targets),
    withPorts(versions.flatMap(({ targets = [] }) => targets)),
  ];
  await send(
    'RegisterTargets',
    now.filter((target) => !isAmong(actual.targets, target)),
  );
  await send(
    'DeregisterTargets',
    (actual.targets ?? []).filter((target) => isAmong(earlier, target) && !isAmong(now, target)),
  );
}

const settings: FieldSettings<Props> = {
  attributes: {
    get: async (aws, TargetGroupArn) =>
      fromPairs((await aws.elb('DescribeTargetGroupAttributes', { TargetGroupArn })).Attributes),
    async put(aws, change) {
      const Attributes = attributeChanges(change, DEFAULT_ATTRIBUTES);
      if (Attributes.length > 0)
        await aws.elb('ModifyTargetGroupAttributes', { TargetGroupArn: change.id, Attributes });
    },
  },
  targets: { get: readTargets, put: configureTargets },
};

async function configure(aws: Aws, { id, wanted, fields }: Change<Props>): Promise<Configured> {
  const checks = model.changes({ ...defaultCheck(wanted), ...wanted }, fields);
  if (Object.keys(checks).length > 0)
    await aws.elb('ModifyTargetGroup', fitted({ TargetGroupArn: id, ...checks }));
  return undefined;
}

const describe = async (aws: Aws, arn: string): Promise<TargetGroup | undefined> =>
  (await aws.elb('DescribeTargetGroups', { TargetGroupArns: [arn] })).TargetGroups?.[0];

const declared = model.declare({
  ref: 'arn',
  attributes: {
    LoadBalancerArns: 'loadBalancers',
    TargetGroupArn: 'arn',
    TargetGroupFullName: 'fullName',
    TargetGroupName: 'name',
  },
  defaults: { targetType: 'instance' },
});

export const targetGroup: ResourceType = defineArnType<Props, TargetGroup>({
  ...declared,
  name: 'target-group',
  summary: 'The targets that a listener or a rule forwards to. As it comes, it suits a Fargate service.',
  arn: `${ARN_START}:targetgroup/{name}/{random}`,
  // A repeated create answers with the group of that name, if its settings are the same.
  ownership: {
    identity: { scope: 'region', caseless: true, maxLength: 32 },
    proof: 'marked-at-create',
    takesOver: true,
  },
  names: NAME,
  attributes: {
    fullName: {
      description: 'What metrics know it by.',
      example: 'targetgroup/shop-main-0a1b2c3d4e5f/0123456789abcdef',
      simulated: ({ id }) => id.replace(/.*:/, ''),
    },
    loadBalancers: {
      description: 'The balancers that forwarded to it when it was last built or changed.',
      example: ['arn:aws:elasticloadbalancing:us-east-1:111122223333:loadbalancer/app/shop/0123456789abcdef'],
      simulated: () => [],
    },
  },
  satisfies: {
    ...declared.satisfies,
    attributes: hasAttributes,
    targets: (wanted = [], actual) => wanted.every((target) => isAmong(actual, target)),
  },
  notFound: ['TargetGroupNotFoundException'],
  expand(props) {
    const usual = props.targetType === 'alb' ? 'TCP' : 'HTTP';
    return { props: props.targetType === 'lambda' ? props : { protocol: usual, ...props }, children: [] };
  },
  check,

  async create(aws, props) {
    const { TargetGroups } = await aws.elb('CreateTargetGroup', fitted(model.request(props, 'targets')));
    return made(TargetGroups?.[0]?.TargetGroupArn);
  },

  describe,
  locate: async (aws, { name = '' }) =>
    (await aws.elb('DescribeTargetGroups', { Names: [name] })).TargetGroups,
  all: async (aws) => (await aws.elb('DescribeTargetGroups', {})).TargetGroups ?? [],
  arnOf: ({ TargetGroupArn }) => TargetGroupArn,
  read,
  settings,
  tagging,
  configure,

  async delete(aws, id) {
    await aws.elb('DeleteTargetGroup', { TargetGroupArn: id });
    return 'deleted';
  },

  blockers: async (aws, id) =>
    ((await describe(aws, id))?.LoadBalancerArns ?? []).map((arn) => `a listener or a rule of ${arn}`),

  permissions: {
    service: 'elasticloadbalancing',
    reads: ['DescribeTags', 'DescribeTargetGroupAttributes', 'DescribeTargetGroups', 'DescribeTargetHealth'],
    writes: [
      'CreateTargetGroup',
      'DeleteTargetGroup',
      'DeregisterTargets',
      'ModifyTargetGroup',
      'ModifyTargetGroupAttributes',
      'RegisterTargets',
      ...TAG_ACTIONS,
      'ec2:DescribeInstances',
    ],
  },
});
