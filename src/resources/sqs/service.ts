import type * as Sdk from '@aws-sdk/client-sqs';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    sqs: Caller<typeof Sdk>;
  }
}

export const sqs: Service = {
  name: 'sqs',
  title: 'SQS',
  client: {
    sdk: '@aws-sdk/client-sqs',
    className: 'SQSClient',
    // A queue's URL must not decide where a signed request goes.
    options: { useQueueUrlAsEndpoint: false },
    probe: { action: 'ListQueues', input: { MaxResults: 1 } },
  },
  // AWS states a limit only for the tagging calls, of 30 a second. The others are held to the same.
  rateLimits: { read: limit(30, 30), write: limit(30, 30) },
  errors: [
    { kind: 'not-found', codes: ['QueueDoesNotExist'] },
    { kind: 'exists', codes: ['QueueNameExists'] },
    { kind: 'cooling', codes: ['QueueDeletedRecently'] },
    { kind: 'spreading', codes: ['InvalidAttributeValue'], message: /parameter Policy/ },
  ],
  paging: { NextToken: 'NextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    'sqs-queue': () => import('./queue.ts'),
    'sqs-queue-policy': () => import('./queue-policy.ts'),
  },
};
