import type * as Sdk from '@aws-sdk/client-secrets-manager';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    secretsmanager: Caller<typeof Sdk>;
  }
}

export const secretsManager: Service = {
  name: 'secretsmanager',
  title: 'Secrets Manager',
  client: {
    sdk: '@aws-sdk/client-secrets-manager',
    className: 'SecretsManagerClient',
    probe: { action: 'ListSecrets', input: { MaxResults: 1 } },
  },
  rateLimits: { read: limit(50, 50), write: limit(50, 50), actions: { DescribeSecret: limit(1000, 1000) } },
  errors: [
    { kind: 'exists', codes: ['ResourceExistsException'] },
    { kind: 'cooling', codes: ['InvalidRequestException'], message: /already scheduled for deletion/ },
    { kind: 'blocked', codes: ['InvalidParameterException'], message: /still has replica regions/ },
  ],
  paging: { NextToken: 'NextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    secret: () => import('./secret.ts'),
    'secret-target': () => import('./target.ts'),
  },
};
