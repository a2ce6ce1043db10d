import { endOfArn } from '../../model/arn.ts';
import { ExpressionError } from '../../model/functions.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Aws } from '../kit/aws.ts';
import type { ResourceType } from '../kit/contract.ts';
import { defineLinkType, type FoundLink, identityIn } from '../kit/link.ts';
import { fromModel } from '../kit/model.ts';
import { inCurrentVersion, policyDocument } from '../kit/policy.ts';
import { oneForEach } from '../kit/template-rules.ts';
import { decoded, iamName, NOT_FOUND, permitted, roleToChange, SPREADS } from './shared.ts';
import { policiesOfUsers } from './user-policies.ts';

interface Props extends JsonObject {
  role: string;
  name?: string;
  document: string;
}

interface Found extends FoundLink<Props> {
  address: { RoleName: string; PolicyName: string };
}

const model = fromModel<Props>('AWS::IAM::RolePolicy', {
  RoleName: { field: 'role', schema: roleToChange(), description: 'The role that it is part of.' },
  PolicyName: { field: 'name', schema: iamName(128), required: false },
  PolicyDocument: { field: 'document', schema: policyDocument(), required: true, description: 'The policy.' },
});
const declared = model.declare({ ref: 'name' });

function addressOf([role = '', PolicyName = '']: readonly string[]): Found['address'] {
  return { RoleName: endOfArn(role), PolicyName };
}

async function put(aws: Aws, identity: readonly string[], document: string): Promise<undefined> {
  await aws.iam('PutRolePolicy', { ...addressOf(identity), PolicyDocument: inCurrentVersion(document) });
}

export const rolePolicy: ResourceType = defineLinkType<Props, Found>({
  ...declared,
  name: 'iam-role-policy',
  summary: 'An inline policy of a role.',
  global: true,
  // The one call overwrites a policy of that name, whoever wrote it.
  ownership: {
    identity: { scope: { parent: 'role' }, caseless: true, maxLength: 128 },
    proof: 'seen-empty',
    takesOver: true,
  },
  timings: SPREADS,
  restricted: true,
  attributes: { name: { description: 'Its name, given or made up.', example: 'allow', echoes: true } },
  notFound: NOT_FOUND,
  provides: ({ role }) => [permitted(role)],
  // An edit by hand is drift. Left behind, the policy would keep its role from being deleted.
  incidental: ['document'],

  identity: ({ role, name = '' }) => [role, name],
  async look(aws, identity) {
    const address = addressOf(identity);
    const { PolicyDocument } = await aws.iam('GetRolePolicy', address);
    return {
      address,
      attributes: { name: address.PolicyName },
      actual: { document: decoded(PolicyDocument) },
    };
  },
  make: (aws, { role, name = '', document }) => put(aws, [role, name], document),
  readyWith: ({ name }) => ({ name }),
  configure: (aws, { id, wanted }) => put(aws, identityIn(id), wanted.document),
  async remove(aws, { address }) {
    await aws.iam('DeleteRolePolicy', address);
    return 'deleted';
  },

  permissions: { service: 'iam', reads: ['GetRolePolicy'], writes: ['DeleteRolePolicy', 'PutRolePolicy'] },
  cloudformation: {
    ...declared.cloudformation,
    'AWS::IAM::Policy': {
      properties: {
        PolicyName: 'name',
        PolicyDocument: 'document',
        Roles: 'roles',
        Users: 'users',
        Groups: 'groups',
      },
      ref: (id) => id,
      attributes: { Id: (id) => id },
      finish(policy) {
        const others = policiesOfUsers(policy);
        if (!policy.get('roles') && others.length === 0)
          throw new ExpressionError('needs Roles, Users or Groups');
        return [...oneForEach(policy, 'roles', 'role'), ...others];
      },
    },
  },
});
