import type * as Sdk from '@aws-sdk/client-cloudwatch-logs';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    logs: Caller<typeof Sdk>;
  }
}

export const logs: Service = {
  name: 'logs',
  title: 'CloudWatch Logs',
  client: {
    sdk: '@aws-sdk/client-cloudwatch-logs',
    className: 'CloudWatchLogsClient',
    probe: { action: 'DescribeLogGroups', input: { limit: 1 } },
  },
  rateLimits: {
    read: limit(10, 10),
    write: limit(5, 5),
    actions: { CreateLogGroup: limit(10, 10), DeleteLogGroup: limit(10, 10) },
  },
  // Another call is changing the same group.
  errors: [{ kind: 'throttled', codes: ['OperationAbortedException'], unpaced: true }],
  paging: { nextToken: 'nextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    'log-group': () => import('./group.ts'),
  },
};
