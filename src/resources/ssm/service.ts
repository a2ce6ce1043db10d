import type * as Sdk from '@aws-sdk/client-ssm';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    ssm: Caller<typeof Sdk>;
  }
}

export const ssm: Service = {
  name: 'ssm',
  title: 'Systems Manager',
  client: {
    sdk: '@aws-sdk/client-ssm',
    className: 'SSMClient',
    probe: { action: 'GetParameter', input: { Name: '/aws/service/global-infrastructure/current-region' } },
  },
  rateLimits: { read: limit(40, 40), write: limit(3, 3), actions: { DescribeParameters: limit(3, 3) } },
  errors: [
    { kind: 'not-found', codes: ['InvalidResourceId'] },
    { kind: 'throttled', codes: ['TooManyUpdates'], unpaced: true },
  ],
  paging: { NextToken: 'NextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    'ssm-parameter': () => import('./parameter.ts'),
  },
};
