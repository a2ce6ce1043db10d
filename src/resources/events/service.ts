import type * as Sdk from '@aws-sdk/client-eventbridge';
import type { Caller } from '../kit/aws.ts';
import { fitted, fromPairs } from '../kit/members.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service, type Tagging } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    events: Caller<typeof Sdk>;
  }
}

export const NOT_FOUND: readonly string[] = ['ResourceNotFoundException'];

export const tagging: Tagging = {
  characters: PLAIN_TAG_CHARACTERS,
  read: async (aws, ResourceARN) =>
    fromPairs((await aws.events('ListTagsForResource', { ResourceARN })).Tags),
  add: (aws, ResourceARN, Tags) => aws.events('TagResource', fitted({ ResourceARN, Tags })),
  remove: (aws, ResourceARN, TagKeys) => aws.events('UntagResource', { ResourceARN, TagKeys }),
};

export const events: Service = {
  name: 'events',
  title: 'EventBridge',
  client: {
    sdk: '@aws-sdk/client-eventbridge',
    className: 'EventBridgeClient',
    probe: { action: 'ListEventBuses', input: { Limit: 1 } },
  },
  rateLimits: { shared: limit(50, 50) },
  errors: [
    { kind: 'spreading', codes: ['ValidationException'], message: /cannot be assumed/ },
    { kind: 'blocked', codes: ['ValidationException'], message: /since it has (targets|rules)/ },
  ],
  paging: { NextToken: 'NextToken' },
  tags: tagging,
  types: {
    'event-rule': () => import('./rule.ts'),
    'event-bus': () => import('./bus.ts'),
  },
};
