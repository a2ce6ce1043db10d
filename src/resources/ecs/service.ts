import type * as Sdk from '@aws-sdk/client-ecs';
import type { Caller } from '../kit/aws.ts';
import { fitted } from '../kit/members.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service, type Tagging } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    ecs: Caller<typeof Sdk>;
  }
}

export const tagging: Tagging = {
  characters: PLAIN_TAG_CHARACTERS,
  add: (aws, resourceArn, tags) => aws.ecs('TagResource', fitted({ resourceArn, tags })),
  remove: (aws, resourceArn, tagKeys) => aws.ecs('UntagResource', { resourceArn, tagKeys }),
};

export const ecs: Service = {
  name: 'ecs',
  title: 'ECS',
  client: {
    sdk: '@aws-sdk/client-ecs',
    className: 'ECSClient',
    probe: { action: 'ListClusters', input: { maxResults: 1 } },
  },
  // AWS has a bucket for each kind of object. These are the smallest of them.
  rateLimits: {
    read: limit(50, 20),
    write: limit(20, 1),
    actions: { CreateService: limit(50, 5), DeleteService: limit(50, 5), UpdateService: limit(50, 5) },
  },
  // Most of ECS's refusals share two codes.
  errors: [
    {
      kind: 'not-found',
      codes: ['ClientException', 'InvalidParameterException'],
      message: /Unable to describe task definition|task.?definition.*(does not exist|not found)/i,
    },
    {
      kind: 'exists',
      codes: ['InvalidParameterException'],
      message: /not idempotent|inconsistent with arguments/i,
    },
    { kind: 'cooling', codes: ['InvalidParameterException'], message: /still draining/i },
    {
      kind: 'spreading',
      codes: ['InvalidParameterException'],
      message: /service linked role|proper permissions/i,
    },
    { kind: 'blocked', codes: ['ClusterContains\\w+', 'UpdateInProgressException'] },
  ],
  paging: { nextToken: 'nextToken' },
  tags: tagging,
  types: {
    'ecs-cluster': () => import('./cluster.ts'),
    'ecs-task-definition': () => import('./task-definition.ts'),
    'ecs-service': () => import('./ecs-service.ts'),
  },
};
