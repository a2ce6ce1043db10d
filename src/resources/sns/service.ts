import type * as Sdk from '@aws-sdk/client-sns';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    sns: Caller<typeof Sdk>;
  }
}

export const sns: Service = {
  name: 'sns',
  title: 'SNS',
  client: {
    sdk: '@aws-sdk/client-sns',
    className: 'SNSClient',
    probe: { action: 'ListTopics', input: {} },
  },
  // These are the limits of the smallest regions.
  rateLimits: {
    read: limit(30, 30),
    write: limit(30, 30),
    actions: {
      ListTagsForResource: limit(10, 10),
      TagResource: limit(10, 10),
      UntagResource: limit(10, 10),
      GetDataProtectionPolicy: limit(1, 1),
      PutDataProtectionPolicy: limit(1, 1),
    },
  },
  errors: [
    { kind: 'exists', codes: ['InvalidParameterException'], message: /already exists with different/ },
    {
      kind: 'spreading',
      codes: ['InvalidParameterException'],
      message: /PrincipalNotFound|is not a valid role/,
    },
    // A topic of that name has just been deleted, and its tags have not gone yet.
    { kind: 'cooling', codes: ['StaleTagException'] },
    { kind: 'blocked', codes: ['ConcurrentAccessException'] },
  ],
  paging: { NextToken: 'NextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    'sns-topic': () => import('./topic.ts'),
    'sns-subscription': () => import('./subscription.ts'),
    'sns-topic-policy': () => import('./topic-policy.ts'),
  },
};
