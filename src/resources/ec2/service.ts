import type * as Sdk from '@aws-sdk/client-ec2';
import type { Caller } from '../kit/aws.ts';
import { limit, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    ec2: Caller<typeof Sdk>;
  }
}

export const ec2: Service = {
  name: 'ec2',
  title: 'EC2',
  client: {
    sdk: '@aws-sdk/client-ec2',
    className: 'EC2Client',
    probe: { action: 'DescribeAvailabilityZones', input: {} },
  },
  rateLimits: {
    read: limit(100, 20),
    write: limit(50, 5),
    actions: {
      RunInstances: limit(5, 2),
      StartInstances: limit(5, 2),
      TerminateInstances: limit(100, 5),
      CreateVolume: limit(100, 5),
      DeleteVolume: limit(100, 5),
      CreateTags: limit(100, 10),
      DeleteTags: limit(100, 10),
      CreateNatGateway: limit(10, 1),
      DeleteNatGateway: limit(10, 1),
      CreateVpcEndpoint: limit(4, 0.3),
      ModifyVpcEndpoint: limit(4, 0.3),
      DeleteVpcEndpoints: limit(4, 0.3),
    },
  },
  errors: [
    // EC2 also says this of someone else's image or address, and only the message tells them apart.
    {
      kind: 'permanent',
      codes: ['AuthFailure'],
      message: /not authorized for|does not belong to you|permission to access the specified/i,
    },
    { kind: 'throttled', codes: ['RequestResourceCountExceeded'] },
    { kind: 'transient', codes: ['UnfulfillableCapacity'] },
    { kind: 'spent', codes: ['IdempotentInstanceTerminated'] },
    { kind: 'spreading', codes: ['InvalidParameterValue'], message: /Invalid IAM Instance Profile/i },
    // Dibs makes none of these, so waiting will not bring them about.
    { kind: 'permanent', codes: ['InvalidAMIID\\..*', 'InvalidSnapshot\\.NotFound'] },
    { kind: 'not-found', codes: ['Gateway\\.NotAttached'] },
    // A new instance type takes a moment to reach what starts the machine.
    {
      kind: 'blocked',
      codes: ['InvalidParameterValue'],
      message: /LaunchPlan instance type does not match/i,
    },
    { kind: 'blocked', codes: ['DependencyViolation', 'Incorrect\\w*State', 'ConcurrentTagAccess'] },
    {
      kind: 'exists',
      codes: [
        '.*\\.Duplicate',
        'Resource\\.AlreadyAssociated',
        'InvalidSubnet\\.Conflict',
        'CidrConflict',
        'IdempotentParameterMismatch',
      ],
    },
  ],
  paging: { NextToken: 'NextToken' },
  alwaysSwept: true,
  types: {
    vpc: () => import('./vpc.ts'),
    subnet: () => import('./subnet.ts'),
    'internet-gateway': () => import('./internet-gateway.ts'),
    'gateway-attachment': () => import('./gateway-attachment.ts'),
    'route-table': () => import('./route-table.ts'),
    route: () => import('./route.ts'),
    'route-table-association': () => import('./route-table-association.ts'),
    'elastic-ip': () => import('./elastic-ip.ts'),
    'elastic-ip-association': () => import('./elastic-ip-association.ts'),
    'nat-gateway': () => import('./nat-gateway.ts'),
    'network-acl': () => import('./network-acl.ts'),
    'network-acl-entry': () => import('./network-acl-entry.ts'),
    'network-acl-association': () => import('./network-acl-association.ts'),
    'vpc-endpoint': () => import('./vpc-endpoint.ts'),
    'vpc-cidr': () => import('./vpc-cidr.ts'),
    'egress-only-gateway': () => import('./egress-only-gateway.ts'),
    'dhcp-options': () => import('./dhcp-options.ts'),
    'dhcp-options-association': () => import('./dhcp-options-association.ts'),
    'vpc-peering': () => import('./vpc-peering.ts'),
    'security-group': () => import('./security-group.ts'),
    'security-group-rule': () => import('./security-group-rule.ts'),
    instance: () => import('./instance.ts'),
    'network-interface': () => import('./network-interface.ts'),
    'interface-attachment': () => import('./interface-attachment.ts'),
    volume: () => import('./volume.ts'),
    'volume-attachment': () => import('./volume-attachment.ts'),
    'key-pair': () => import('./key-pair.ts'),
    'launch-template': () => import('./launch-template.ts'),
  },
};
