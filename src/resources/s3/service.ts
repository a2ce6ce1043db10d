import type * as Sdk from '@aws-sdk/client-s3';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    s3: Caller<typeof Sdk>;
  }
}

export const s3: Service = {
  name: 's3',
  title: 'S3',
  client: {
    sdk: '@aws-sdk/client-s3',
    className: 'S3Client',
    // A bucket's name must not decide which host a signed request goes to.
    options: { forcePathStyle: true },
    probe: { action: 'ListBuckets', input: { MaxBuckets: 1 } },
  },
  reads: /^(Get|Head|List)/,
  // AWS publishes no figure for the calls on buckets. These are cautious ones, and a throttle lowers them further.
  rateLimits: { read: limit(100, 50), write: limit(50, 20) },
  errors: [
    { kind: 'throttled', codes: ['SlowDown'] },
    { kind: 'exists', codes: ['BucketAlreadyOwnedByYou'] },
    { kind: 'cooling', codes: ['OperationAborted'] },
    { kind: 'transient', codes: ['TemporaryRedirect', 'RequestTimeout'] },
    { kind: 'permanent', codes: ['PermanentRedirect'] },
    { kind: 'spreading', codes: ['MalformedPolicy'], message: /Invalid principal/i },
    // The policy that lets S3 in may not have spread yet.
    { kind: 'blocked', codes: ['InvalidArgument'], message: /Unable to validate the following destination/ },
  ],
  paging: { NextContinuationToken: 'ContinuationToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    's3-bucket': () => import('./bucket.ts'),
    's3-bucket-policy': () => import('./bucket-policy.ts'),
    's3-bucket-notifications': () => import('./notifications.ts'),
  },
};
