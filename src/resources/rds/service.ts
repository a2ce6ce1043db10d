import type * as Sdk from '@aws-sdk/client-rds';
import type { Caller } from '../kit/aws.ts';
import { fitted, fromPairs } from '../kit/members.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service, type Tagging } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    rds: Caller<typeof Sdk>;
  }
}

export const tagging: Tagging = {
  characters: PLAIN_TAG_CHARACTERS,
  read: async (aws, ResourceName) =>
    fromPairs((await aws.rds('ListTagsForResource', { ResourceName })).TagList),
  add: (aws, ResourceName, Tags) => aws.rds('AddTagsToResource', fitted({ ResourceName, Tags })),
  remove: (aws, ResourceName, TagKeys) => aws.rds('RemoveTagsFromResource', { ResourceName, TagKeys }),
};

export const TAG_READS: readonly string[] = ['ListTagsForResource'];
export const TAG_WRITES: readonly string[] = ['AddTagsToResource', 'RemoveTagsFromResource'];

export const rds: Service = {
  name: 'rds',
  title: 'RDS',
  client: {
    sdk: '@aws-sdk/client-rds',
    className: 'RDSClient',
    probe: { action: 'DescribeDBSubnetGroups', input: { MaxRecords: 20 } },
  },
  // AWS publishes no figure for RDS. This is a cautious one, and a throttle lowers it further.
  rateLimits: { shared: limit(40, 10) },
  errors: [
    // Waiting will not bring a snapshot about, or free its name.
    { kind: 'permanent', codes: ['DB(Cluster)?Snapshot(NotFound|AlreadyExists)Fault'] },
    { kind: 'blocked', codes: ['InvalidDB\\w+StateFault'] },
    { kind: 'spreading', codes: ['InvalidParameterValue'], message: /IAM role ARN value is invalid/ },
  ],
  paging: { Marker: 'Marker' },
  tags: tagging,
  types: {
    'rds-instance': () => import('./instance.ts'),
    'rds-cluster': () => import('./cluster.ts'),
    'rds-subnet-group': () => import('./subnet-group.ts'),
    'rds-parameter-group': () => import('./parameter-group.ts'),
    'rds-cluster-parameter-group': () => import('./parameter-group.ts'),
  },
};
