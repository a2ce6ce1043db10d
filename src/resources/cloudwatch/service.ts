import type * as Sdk from '@aws-sdk/client-cloudwatch';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    cloudwatch: Caller<typeof Sdk>;
  }
}

export const cloudwatch: Service = {
  name: 'cloudwatch',
  title: 'CloudWatch',
  client: {
    sdk: '@aws-sdk/client-cloudwatch',
    className: 'CloudWatchClient',
    probe: { action: 'DescribeAlarms', input: { MaxRecords: 1 } },
  },
  rateLimits: { read: limit(9, 9), write: limit(3, 3) },
  paging: { NextToken: 'NextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: { alarm: () => import('./alarm.ts') },
};
