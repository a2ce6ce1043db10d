import type * as Sdk from '@aws-sdk/client-auto-scaling';
import type { Caller } from '../kit/aws.ts';
import { limit, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    autoScaling: Caller<typeof Sdk>;
  }
}

export const autoScaling: Service = {
  name: 'autoScaling',
  title: 'EC2 Auto Scaling',
  client: {
    sdk: '@aws-sdk/client-auto-scaling',
    className: 'AutoScalingClient',
    probe: { action: 'DescribeAutoScalingGroups', input: { MaxRecords: 1 } },
  },
  // AWS publishes none, so these are cautious.
  rateLimits: { read: limit(40, 10), write: limit(20, 4) },
  // Most refusals share one code.
  errors: [
    {
      kind: 'spreading',
      codes: ['ValidationError'],
      message: /Invalid IAM Instance Profile|Unable to publish test message/i,
    },
    {
      kind: 'not-found',
      codes: ['ValidationError'],
      message: /not found|does not exist|No Lifecycle Hook found/i,
    },
    { kind: 'cooling', codes: ['AlreadyExistsFault'], message: /pending delete/i },
    { kind: 'blocked', codes: ['(ScalingActivity|InstanceRefresh)InProgressFault'] },
    { kind: 'transient', codes: ['ResourceContentionFault'] },
  ],
  paging: { NextToken: 'NextToken' },
  types: {
    'scaling-group': () => import('./group.ts'),
    'scaling-policy': () => import('./policy.ts'),
    'scheduled-action': () => import('./scheduled-action.ts'),
    'lifecycle-hook': () => import('./lifecycle-hook.ts'),
  },
};
