import type { LogGroup } from '@aws-sdk/client-cloudwatch-logs';
import { z } from 'zod';
import type { JsonObject } from '../../model/json.ts';
import type { Tags } from '../../model/mark.ts';
import { arnFor, defineArnType } from '../kit/arn-type.ts';
import type { Aws } from '../kit/aws.ts';
import type { Condition, ResourceType } from '../kit/contract.ts';
import { givenName } from '../kit/fields.ts';
import { fitted } from '../kit/members.ts';
import { fromModel } from '../kit/model.ts';
import { objectIf } from '../kit/objections.ts';
import { kmsVia } from '../kit/permissions.ts';
import { jsonDocument, policyDocument } from '../kit/policy.ts';
import type { Settings } from '../kit/settings.ts';

interface Props extends JsonObject {
  name?: string;
  retentionDays?: number;
  kmsKeyId?: string;
  logGroupClass?: string;
  deletionProtection?: boolean;
  bearerTokenAuthenticationEnabled?: boolean;
  dataProtectionPolicy?: string;
  fieldIndexPolicies?: string[];
  policy?: string;
  tags: Tags;
}

const ARN = 'arn:{partition}:logs:{region}:{account}:log-group:{name}';
const NOT_FOUND = ['ResourceNotFoundException'];
const RETENTIONS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

/** The group of this name is there. What would make it anew by itself, untagged, `needs` this and so goes first. */
export const logsTo = (name: string | undefined): Condition => ['log-group', name];

const model = fromModel<Props>('AWS::Logs::LogGroup', {
  LogGroupName: {
    field: 'name',
    schema: givenName(
      /^(?!aws\/)[\w./#-]{1,512}$/,
      'up to 512 letters, digits and "_./#-", without "aws/" first',
    ),
  },
  RetentionInDays: {
    field: 'retentionDays',
    schema: z.int(),
    description: `How long events are kept: ${RETENTIONS.join(', ')}. Without it, for ever.`,
    unset: '',
  },
  DeletionProtectionEnabled: {
    field: 'deletionProtection',
    description: 'AWS refuses to delete it while this is set.',
    unset: false,
  },
  ResourcePolicyDocument: {
    field: 'policy',
    schema: policyDocument(),
    description: 'Who else may write to it.',
  },
  FieldIndexPolicies: z.array(jsonDocument()).max(1),
  KmsKeyId: { unset: '' },
  BearerTokenAuthenticationEnabled: { unset: false },
  LogGroupClass: { inPlace: false },
});

/** A name may hold slashes, but no colon. */
export function logGroupName(arn: string): string {
  return arn.slice(arn.lastIndexOf(':') + 1);
}

const named = (arn: string): { logGroupName: string } => ({ logGroupName: logGroupName(arn) });

const settings: Settings<Props> = {
  retentionDays: {
    put: (aws, { id, wanted }) =>
      aws.logs('PutRetentionPolicy', { ...named(id), retentionInDays: wanted.retentionDays }),
    remove: (aws, { id }) => aws.logs('DeleteRetentionPolicy', named(id)),
  },
  kmsKeyId: {
    put: (aws, { id, wanted }) => aws.logs('AssociateKmsKey', { ...named(id), kmsKeyId: wanted.kmsKeyId }),
    remove: (aws, { id }) => aws.logs('DisassociateKmsKey', named(id)),
  },
  deletionProtection: {
    put: (aws, { id, wanted }) =>
      aws.logs('PutLogGroupDeletionProtection', {
        logGroupIdentifier: id,
        deletionProtectionEnabled: wanted.deletionProtection ?? false,
      }),
  },
  bearerTokenAuthenticationEnabled: {
    put: (aws, { id, wanted: { bearerTokenAuthenticationEnabled = false } }) =>
      aws.logs('PutBearerTokenAuthentication', { logGroupIdentifier: id, bearerTokenAuthenticationEnabled }),
  },
  dataProtectionPolicy: {
    get: async (aws, id) =>
      (await aws.logs('GetDataProtectionPolicy', { logGroupIdentifier: id })).policyDocument,
    put: (aws, { id, wanted }) =>
      aws.logs('PutDataProtectionPolicy', {
        logGroupIdentifier: id,
        policyDocument: wanted.dataProtectionPolicy,
      }),
    remove: (aws, { id }) => aws.logs('DeleteDataProtectionPolicy', { logGroupIdentifier: id }),
    absent: NOT_FOUND,
  },
  fieldIndexPolicies: {
    async get(aws, id) {
      const { indexPolicies = [] } = await aws.logs('DescribeIndexPolicies', { logGroupIdentifiers: [id] });
      return indexPolicies.flatMap(({ source, policyDocument }) =>
        source === 'ACCOUNT' ? [] : (policyDocument ?? []),
      );
    },
    put: (aws, { id, wanted }) =>
      aws.logs('PutIndexPolicy', { logGroupIdentifier: id, policyDocument: wanted.fieldIndexPolicies?.[0] }),
    remove: (aws, { id }) => aws.logs('DeleteIndexPolicy', { logGroupIdentifier: id }),
    absent: NOT_FOUND,
  },
  policy: {
    get: async (aws, resourceArn) =>
      (await aws.logs('DescribeResourcePolicies', { resourceArn, policyScope: 'RESOURCE' }))
        .resourcePolicies?.[0]?.policyDocument,
    put: async (aws, { id, wanted }) =>
      aws.logs('PutResourcePolicy', { ...(await policyAt(aws, id)), policyDocument: wanted.policy }),
    remove: async (aws, { id }) => aws.logs('DeleteResourcePolicy', await policyAt(aws, id)),
    absent: NOT_FOUND,
  },
};

/** A policy that is there already can be changed only by naming its revision. */
async function policyAt(
  aws: Aws,
  resourceArn: string,
): Promise<{ resourceArn: string; expectedRevisionId?: string }> {
  const { resourcePolicies } = await aws.logs('DescribeResourcePolicies', {
    resourceArn,
    policyScope: 'RESOURCE',
  });
  return { resourceArn, expectedRevisionId: resourcePolicies?.[0]?.revisionId };
}

export const group: ResourceType = defineArnType<Props, LogGroup>({
  ...model.declare({ ref: 'name', attributes: { Arn: 'streamsArn' } }),
  name: 'log-group',
  summary: 'A group of log streams, which share their retention and their encryption.',
  arn: ARN,
  ownership: { identity: { scope: 'region', maxLength: 512 }, proof: 'marked-at-create' },
  holdsData: 'its log events',
  attributes: {
    streamsArn: {
      description: 'Its ARN with `:*`, which covers its streams in a policy.',
      example: 'arn:aws:logs:us-east-1:111122223333:log-group:shop-main-0a1b2c3d4e5f:*',
      identifies: true,
      simulated: ({ id }) => `${id}:*`,
    },
  },
  notFound: NOT_FOUND,
  provides: ({ name }) => [logsTo(name)],
  check: ({ retentionDays = 1 }) =>
    objectIf(!RETENTIONS.includes(retentionDays), 'retentionDays', `must be one of ${RETENTIONS.join(', ')}`),

  async create(aws, props) {
    const { name, kmsKeyId, logGroupClass, deletionProtection, tags } = props;
    const given = { name, kmsKeyId, logGroupClass, deletionProtection, tags };
    await aws.logs('CreateLogGroup', fitted(model.request(given)));
    const id = await arnFor(aws, ARN, props);
    const lacks = Object.keys(props).filter((field) => !(field in given));
    return { id, ready: { attributes: { streamsArn: `${id}:*` }, lacks } };
  },

  async describe(aws, arn) {
    const name = logGroupName(arn);
    const { logGroups } = await aws.logs('DescribeLogGroups', { logGroupIdentifiers: [name] });
    return logGroups?.find((each) => each.logGroupName === name);
  },
  all: async (aws) => (await aws.logs('DescribeLogGroups', {})).logGroups ?? [],
  arnOf: ({ arn }) => arn?.replace(/:\*$/, ''),
  read: (item) => ({
    state: 'ready',
    attributes: { streamsArn: item.arn },
    actual: {
      ...model.read(item, 'dataProtectionPolicy', 'fieldIndexPolicies', 'policy'),
      logGroupClass: item.logGroupClass ?? 'STANDARD',
    },
  }),
  settings,

  tagging: {
    read: async (aws, resourceArn) => (await aws.logs('ListTagsForResource', { resourceArn })).tags ?? {},
    add: (aws, resourceArn, tags) => aws.logs('TagResource', { resourceArn, tags }),
    remove: (aws, resourceArn, tagKeys) => aws.logs('UntagResource', { resourceArn, tagKeys }),
  },

  async delete(aws, id) {
    await aws.logs('DeleteLogGroup', named(id));
    return 'deleted';
  },

  permissions: {
    service: 'logs',
    reads: [
      'DescribeIndexPolicies',
      'DescribeLogGroups',
      'DescribeResourcePolicies',
      'GetDataProtectionPolicy',
      'ListTagsForResource',
    ],
    writes: [
      'AssociateKmsKey',
      'CreateLogGroup',
      'DeleteDataProtectionPolicy',
      'DeleteIndexPolicy',
      'DeleteLogGroup',
      'DeleteResourcePolicy',
      'DeleteRetentionPolicy',
      'DisassociateKmsKey',
      'PutBearerTokenAuthentication',
      'PutDataProtectionPolicy',
      'PutIndexPolicy',
      'PutLogGroupDeletionProtection',
      'PutResourcePolicy',
      'PutRetentionPolicy',
      'TagResource',
      'UntagResource',
      kmsVia('logs', 'DescribeKey'),
    ],
  },
});
