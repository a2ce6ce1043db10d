import type * as Sdk from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    elb: Caller<typeof Sdk>;
  }
}

export const elb: Service = {
  name: 'elb',
  title: 'Elastic Load Balancing',
  client: {
    sdk: '@aws-sdk/client-elastic-load-balancing-v2',
    className: 'ElasticLoadBalancingV2Client',
    probe: { action: 'DescribeLoadBalancers', input: { PageSize: 1 } },
  },
  rateLimits: {
    shared: limit(40, 10),
    write: limit(20, 3),
    actions: { CreateLoadBalancer: limit(10, 0.2), SetSubnets: limit(10, 0.2) },
  },
  errors: [
    { kind: 'exists', codes: ['Duplicate(LoadBalancerName|TargetGroupName|Listener)Exception'] },
    { kind: 'exists', codes: ['PriorityInUseException'] },
    // This is also how a group reads that EC2 has only just made.
    { kind: 'not-found', codes: ['InvalidSecurityGroupException'] },
  ],
  paging: { NextMarker: 'Marker' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    'load-balancer': () => import('./load-balancer.ts'),
    'target-group': () => import('./target-group.ts'),
    listener: () => import('./listener.ts'),
    'listener-certificate': () => import('./listener-certificate.ts'),
    'listener-rule': () => import('./listener-rule.ts'),
  },
};
