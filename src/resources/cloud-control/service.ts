import type * as Sdk from '@aws-sdk/client-cloudcontrol';
import type * as RegistrySdk from '@aws-sdk/client-cloudformation';
import type { Caller } from '../kit/aws.ts';
import type { Permissions } from '../kit/permissions.ts';
import { limit, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    cloudControl: Caller<typeof Sdk>;
    registry: Caller<typeof RegistrySdk>;
  }
}

/** Cloud Control acts with its caller's rights, so each type also needs what its own handlers call. */
export const PERMISSIONS: Permissions = {
  service: 'cloudformation',
  reads: ['DescribeType', 'GetResource', 'GetResourceRequestStatus', 'ListResourceRequests', 'ListResources'],
  writes: ['CreateResource', 'DeleteResource', 'UpdateResource'],
};

export const cloudControl: Service = {
  name: 'cloudControl',
  title: 'Cloud Control',
  client: {
    sdk: '@aws-sdk/client-cloudcontrol',
    className: 'CloudControlClient',
    probe: { action: 'ListResourceRequests', input: { MaxResults: 1 } },
  },
  // These are Dibs's own guesses. A throttle slows it further.
  rateLimits: { read: limit(40, 20), write: limit(20, 5) },
  errors: [
    { kind: 'throttled', codes: ['ConcurrentOperationException'], unpaced: true },
    { kind: 'blocked', codes: ['ResourceConflictException'] },
    { kind: 'permanent', codes: ['TypeNotFoundException'] },
  ],
  paging: { NextToken: 'NextToken' },
  types: {},
  generic: async () => (await import('./type.ts')).genericType,
};

export const registry: Service = {
  name: 'registry',
  title: 'the CloudFormation registry',
  client: {
    sdk: '@aws-sdk/client-cloudformation',
    className: 'CloudFormationClient',
    probe: { action: 'DescribeType', input: { Type: 'RESOURCE', TypeName: 'AWS::Logs::LogGroup' } },
  },
  rateLimits: { read: limit(50, 10) },
  types: {},
};
