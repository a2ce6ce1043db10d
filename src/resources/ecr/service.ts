import type * as Sdk from '@aws-sdk/client-ecr';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    ecr: Caller<typeof Sdk>;
  }
}

export const ecr: Service = {
  name: 'ecr',
  title: 'ECR',
  client: {
    sdk: '@aws-sdk/client-ecr',
    className: 'ECRClient',
    probe: { action: 'DescribeRepositories', input: { maxResults: 1 } },
  },
  // AWS publishes figures only for pushes and pulls. These are cautious ones, and a throttle lowers them further.
  rateLimits: { read: limit(20, 20), write: limit(10, 10) },
  errors: [{ kind: 'spreading', codes: ['InvalidParameterException'], message: /Invalid repository policy/ }],
  paging: { nextToken: 'nextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    'ecr-repository': () => import('./repository.ts'),
  },
};
