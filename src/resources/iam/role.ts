import type { Role } from '@aws-sdk/client-iam';
import { z } from 'zod';
import { endOfArn } from '../../model/arn.ts';
import { label } from '../../model/deferred.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Tags } from '../../model/mark.ts';
import { defineArnType } from '../kit/arn-type.ts';
import type { Aws } from '../kit/aws.ts';
import type { Child, Family, ResourceType } from '../kit/contract.ts';
import { made } from '../kit/ec2.ts';
import { matching, setOf } from '../kit/fields.ts';
import { fitted, fromPairs } from '../kit/members.ts';
import { fromModel } from '../kit/model.ts';
import { distinct, exactlyOne } from '../kit/network.ts';
import { policyDocument } from '../kit/policy.ts';
import { listOf } from '../kit/template-rules.ts';
import {
  type Allowance,
  allowances,
  decoded,
  iamName,
  lastPartOf,
  managedPolicy,
  NOT_FOUND,
  PATH,
  policyAllowing,
  policyText,
  SPREADS,
} from './shared.ts';

interface Props extends JsonObject {
  name?: string;
  trustPolicy?: string;
  permissionsBoundary?: string;
  assumedBy?: string[];
  allow?: Allowance[];
  policies?: { name: string; document: string }[];
  managedPolicies?: string[];
  tags: Tags;
}

/** The name of the inline policy that `allow` stands for. */
const ALLOW = 'allow';

const model = fromModel<Props>(
  'AWS::IAM::Role',
  {
    RoleName: { field: 'name', schema: iamName(64) },
    AssumeRolePolicyDocument: {
      field: 'trustPolicy',
      schema: policyDocument(),
      required: false,
      description: 'Who may assume it, in full.',
    },
    Policies: {
      schema: z
        .array(
          z.strictObject({
            name: iamName(128).describe('Unique in the role.'),
            document: policyDocument().describe('The policy.'),
          }),
        )
        .superRefine(distinct(({ name }) => name.toLowerCase())),
      description: 'Inline policies.',
      member: false,
      template: listOf('policies', { PolicyName: 'name', PolicyDocument: 'document' }),
    },
    ManagedPolicyArns: {
      field: 'managedPolicies',
      schema: setOf(managedPolicy()),
      description: "Managed policies to attach: the account's own, or AWS's by ARN.",
      member: false,
    },
    PermissionsBoundary: {
      schema: managedPolicy(),
      description: "The most that it may ever do. A team's `boundary` grant sets it.",
      unset: '',
    },
    Path: PATH,
    Description: { unset: '' },
    MaxSessionDuration: { schema: z.int().min(3600).max(43_200), unset: 3600 },
  },
  {
    assumedBy: setOf(
      matching(
        /^([\w-]+\.)+[a-z]+$|^arn:|^\d{12}$/,
        'must be a service such as ec2.amazonaws.com, an ARN or an account id',
      ),
    )
      .min(1)
      .optional()
      .describe('Who may assume it: services such as `ecs-tasks.amazonaws.com`, ARNs or account ids.'),
    allow: allowances.optional().describe(`What it may do, as an inline policy named \`${ALLOW}\`.`),
  },
);

const schema = model.schema
  .superRefine(exactlyOne('assumedBy', 'trustPolicy'))
  .superRefine((props, context) => {
    if (props.allow?.length && props.policies?.some(({ name }) => name.toLowerCase() === ALLOW))
      context.addIssue({
        code: 'custom',
        path: ['policies'],
        message: `the name "${ALLOW}" is taken by \`allow\``,
      });
  });

function trustIn(principals: readonly string[]): string {
  const services = principals.filter((each) => /^([\w-]+\.)+[a-z]+$/.test(each));
  const others = principals.filter((each) => !services.includes(each));
  const Principal = {
    Service: services.length ? services : undefined,
    AWS: others.length ? others : undefined,
  };
  return policyText([{ Effect: 'Allow', Principal, Action: 'sts:AssumeRole' }]);
}

/** Policies are children, so that one can name a resource which itself names the role. */
function expand(written: Props, { self: role }: Family): { props: Props; children: Child[] } {
  const { assumedBy, allow = [], policies = [], managedPolicies = [], ...rest } = written;
  const inline = (name: string, document: string, path: Child['path']): Child => ({
    suffix: `policy-${label(name)}`,
    type: 'iam-role-policy',
    props: { role, name, document },
    path,
  });
  const children = [
    ...(allow.length > 0 ? [inline(ALLOW, policyAllowing(allow), ['allow'])] : []),
    ...policies.map(({ name, document }, index) => inline(name, document, ['policies', index])),
    ...managedPolicies.map((policy, _index, all): Child => {
      const isAmbiguous = all.some((other) => other !== policy && lastPartOf(other) === lastPartOf(policy));
      const suffix = `attached-${isAmbiguous ? label(policy).replaceAll('/', '_') : lastPartOf(policy)}`;
      return { suffix, type: 'iam-role-attachment', props: { role, policy }, path: ['managedPolicies'] };
    }),
  ];
  return { props: { ...rest, trustPolicy: assumedBy ? trustIn(assumedBy) : rest.trustPolicy }, children };
}

async function blockers(aws: Aws, arn: string): Promise<string[]> {
  const RoleName = endOfArn(arn);
  const [inline, attached, profiles] = await Promise.all([
    aws.iam('ListRolePolicies', { RoleName }),
    aws.iam('ListAttachedRolePolicies', { RoleName }),
    aws.iam('ListInstanceProfilesForRole', { RoleName }),
  ]);
  return [
    ...(inline.PolicyNames ?? []).map((name) => `inline policy ${name}`),
    ...(attached.AttachedPolicies ?? []).map(({ PolicyArn }) => `attached policy ${PolicyArn}`),
    ...(profiles.InstanceProfiles ?? []).map(
      ({ InstanceProfileName }) => `instance profile ${InstanceProfileName}`,
    ),
  ];
}

const SHORT_FORMS: readonly string[] = ['policies', 'managedPolicies'];
const declared = model.declare({ ref: 'name', attributes: { Arn: 'arn', RoleId: 'uniqueId' } });

export const role: ResourceType = defineArnType<Props, Role>({
  ...declared,
  name: 'iam-role',
  summary:
    'An identity that a service or another account can assume, with the policies that say what it may do.',
  schema,
  inPlace: declared.inPlace.filter((field) => !SHORT_FORMS.includes(String(field))),
  arn: 'arn:{partition}:iam::{account}:role{path}{name}',
  global: true,
  ownership: { identity: { scope: 'account', caseless: true, maxLength: 64 }, proof: 'marked-at-create' },
  timings: SPREADS,
  restricted: true,
  outsideGrant: 'role',
  boundary: 'permissionsBoundary',
  attributes: {
    uniqueId: { description: 'The id that policies know as `aws:userid`.', example: 'AROAEXAMPLE0123456789' },
  },
  notFound: NOT_FOUND,
  expand,

  async create(aws, props) {
    const { Role } = await aws.iam('CreateRole', fitted(model.request(props)));
    return { ...made(Role?.Arn), ready: { attributes: { uniqueId: Role?.RoleId } } };
  },

  describe: async (aws, arn) => (await aws.iam('GetRole', { RoleName: endOfArn(arn) })).Role,
  all: async (aws) =>
    ((await aws.iam('ListRoles', { MaxItems: 1000 })).Roles ?? []).flatMap(({ Arn }) => Arn ?? []),
  arnOf: ({ Arn }) => Arn,
  tagsOf: ({ Tags }) => fromPairs(Tags),
  read: (item) => ({
    state: 'ready',
    attributes: { uniqueId: item.RoleId },
    actual: model.read({
      ...item,
      AssumeRolePolicyDocument: decoded(item.AssumeRolePolicyDocument),
      PermissionsBoundary: item.PermissionsBoundary?.PermissionsBoundaryArn,
    }),
  }),

  tagging: {
    add: (aws, arn, Tags) => aws.iam('TagRole', fitted({ RoleName: endOfArn(arn), Tags })),
    remove: (aws, arn, TagKeys) => aws.iam('UntagRole', { RoleName: endOfArn(arn), TagKeys }),
  },

  async configure(aws, { id, wanted, actual, fields }) {
    const RoleName = endOfArn(id);
    const { permissionsBoundary: PermissionsBoundary, trustPolicy: PolicyDocument } = wanted;
    if (fields.has('permissionsBoundary') && PermissionsBoundary)
      await aws.iam('PutRolePermissionsBoundary', { RoleName, PermissionsBoundary });
    else if (fields.has('permissionsBoundary') && actual.permissionsBoundary)
      await aws.iam('DeleteRolePermissionsBoundary', { RoleName });
    if (fields.has('trustPolicy')) await aws.iam('UpdateAssumeRolePolicy', { RoleName, PolicyDocument });
    const settings = ['description', 'maxSessionDuration'];
    if (settings.some((field) => fields.has(field)))
      await aws.iam('UpdateRole', fitted({ RoleName, ...model.changes(wanted, settings) }));
    return undefined;
  },

  async delete(aws, id) {
    await aws.iam('DeleteRole', { RoleName: endOfArn(id) });
    return 'deleted';
  },

  blockers,

  permissions: {
    service: 'iam',
    reads: [
      'GetRole',
      'ListAttachedRolePolicies',
      'ListInstanceProfilesForRole',
      'ListRolePolicies',
      'ListRoles',
    ],
    writes: [
      'CreateRole',
      'DeleteRole',
      'DeleteRolePermissionsBoundary',
      'PutRolePermissionsBoundary',
      'TagRole',
      'UntagRole',
      'UpdateAssumeRolePolicy',
      'UpdateRole',
    ],
  },
});
