import type * as Sdk from '@aws-sdk/client-dynamodb';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    dynamodb: Caller<typeof Sdk>;
  }
}

export const dynamodb: Service = {
  name: 'dynamodb',
  title: 'DynamoDB',
  client: {
    sdk: '@aws-sdk/client-dynamodb',
    className: 'DynamoDBClient',
    probe: { action: 'ListTables', input: { Limit: 1 } },
  },
  // AWS allows 10 a second for reading tags or backups, and 5 for writing tags. The other calls are held to the same.
  rateLimits: { read: limit(10, 10), write: limit(5, 5), actions: { DescribeTable: limit(100, 100) } },
  errors: [
    { kind: 'exists', codes: ['ResourceInUseException'], message: /already exists/i },
    // A change that has been made already is refused, where other services would take it again.
    {
      kind: 'exists',
      codes: ['ValidationException'],
      message:
        /already (exists|enabled|disabled|encrypted|has an enabled)|will not change|no stream to disable/i,
    },
    { kind: 'blocked', codes: ['ValidationException'], message: /modified multiple times/ },
    { kind: 'blocked', codes: ['ContinuousBackupsUnavailableException'] },
    {
      kind: 'throttled',
      codes: ['LimitExceededException'],
      message: /simultaneous|too many operations|being updated/i,
      unpaced: true,
    },
    { kind: 'spreading', codes: ['ValidationException'], message: /Invalid principal/i },
  ],
  paging: { LastEvaluatedTableName: 'ExclusiveStartTableName', NextToken: 'NextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    'dynamodb-table': () => import('./table.ts'),
  },
};
