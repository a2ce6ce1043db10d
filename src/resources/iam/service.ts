import type * as Sdk from '@aws-sdk/client-iam';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    iam: Caller<typeof Sdk>;
  }
}

export const iam: Service = {
  name: 'iam',
  title: 'IAM',
  global: true,
  client: {
    sdk: '@aws-sdk/client-iam',
    className: 'IAMClient',
    probe: { action: 'ListRoles', input: { MaxItems: 1 } },
  },
  // AWS publishes no figure for IAM. This is a cautious one, and a throttle lowers it further.
  rateLimits: { shared: limit(40, 15) },
  errors: [
    { kind: 'blocked', codes: ['DeleteConflictException', 'EntityTemporarilyUnmodifiableException'] },
    { kind: 'spreading', codes: ['MalformedPolicyDocumentException'], message: /Invalid principal/i },
  ],
  paging: { Marker: 'Marker' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    'iam-role': () => import('./role.ts'),
    'iam-role-policy': () => import('./role-policy.ts'),
    'iam-role-attachment': () => import('./role-attachment.ts'),
    'iam-policy': () => import('./policy.ts'),
    'instance-profile': () => import('./instance-profile.ts'),
  },
};
