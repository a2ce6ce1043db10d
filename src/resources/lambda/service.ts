import type * as Sdk from '@aws-sdk/client-lambda';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service, type Tagging } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    lambda: Caller<typeof Sdk>;
  }
}

export const NOT_FOUND: readonly string[] = ['ResourceNotFoundException'];

export const tagging: Tagging = {
  characters: PLAIN_TAG_CHARACTERS,
  read: async (aws, Resource) => (await aws.lambda('ListTags', { Resource })).Tags ?? {},
  add: (aws, Resource, Tags) => aws.lambda('TagResource', { Resource, Tags }),
  remove: (aws, Resource, TagKeys) => aws.lambda('UntagResource', { Resource, TagKeys }),
};

export const lambda: Service = {
  name: 'lambda',
  title: 'Lambda',
  client: {
    sdk: '@aws-sdk/client-lambda',
    className: 'LambdaClient',
    probe: { action: 'ListFunctions', input: { MaxItems: 1 } },
  },
  rateLimits: { shared: limit(15, 15) },
  errors: [
    // One code stands for a duplicate and for a function that is busy.
    { kind: 'exists', codes: ['ResourceConflictException'], message: /already exist|Config exists/i },
    { kind: 'blocked', codes: ['ResourceConflictException', 'ResourceNotReadyException'] },
    {
      kind: 'spreading',
      codes: ['InvalidParameterValueException'],
      message:
        /cannot be assumed|does not have permissions|principal was invalid|invalid for CreateGrant|ensure the role can perform/i,
    },
  ],
  paging: { NextMarker: 'Marker' },
  tags: tagging,
  types: {
    'lambda-function': () => import('./function.ts'),
    'lambda-permission': () => import('./permission.ts'),
    'lambda-event-source': () => import('./event-source.ts'),
    'lambda-url': () => import('./url.ts'),
    'lambda-invoke-config': () => import('./invoke-config.ts'),
    'custom-resource': () => import('./custom-resource.ts'),
  },
};
