import type * as Sdk from '@aws-sdk/client-route-53';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';
import { batching } from './batching.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    /** One page: Route 53's listings are positional, so the caller knows when to stop. */
    route53: Caller<typeof Sdk>;
    /** A zone's record sets of one canonical name and type. Look-ups that queue for one zone share a listing. */
    recordSets(zone: string, name: string, type: Sdk.RRType): Promise<Sdk.ResourceRecordSet[]>;
  }
}

export const route53: Service = {
  name: 'route53',
  title: 'Route 53',
  global: true,
  client: {
    sdk: '@aws-sdk/client-route-53',
    className: 'Route53Client',
    probe: { action: 'ListHostedZones', input: { MaxItems: 1 } },
  },
  rateLimits: {
    shared: limit(50, 10),
    actions: {
      CreateHostedZone: limit(40, 2),
      DeleteHostedZone: limit(40, 5),
      CreateHealthCheck: limit(50, 0.5),
      DeleteHealthCheck: limit(15, 3),
    },
    // Ours, not AWS's. It keeps daemons from writing to a zone at once, and their batches grow meanwhile.
    target: limit(1, 2),
  },
  errors: [
    { kind: 'throttled', codes: ['PriorRequestNotComplete'], unpaced: true },
    { kind: 'permanent', codes: ['NoSuchDelegationSet'] },
    { kind: 'not-found', codes: ['InvalidVPCId'] },
    { kind: 'blocked', codes: ['HostedZoneNotEmpty'] },
    { kind: 'exists', codes: ['ConflictingDomainExists'] },
  ],
  tags: { characters: PLAIN_TAG_CHARACTERS },
  batching,
  alwaysSwept: true,
  types: {
    'hosted-zone': () => import('./hosted-zone.ts'),
    'dns-record': () => import('./dns-record.ts'),
    'health-check': () => import('./health-check.ts'),
  },
};
