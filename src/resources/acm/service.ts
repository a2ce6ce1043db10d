import type * as Sdk from '@aws-sdk/client-acm';
import type { Caller } from '../kit/aws.ts';
import { limit, PLAIN_TAG_CHARACTERS, type Service } from '../kit/service.ts';

declare module '../kit/aws.ts' {
  interface Aws {
    acm: Caller<typeof Sdk>;
  }
}

export const acm: Service = {
  name: 'acm',
  title: 'Certificate Manager',
  client: {
    sdk: '@aws-sdk/client-acm',
    className: 'ACMClient',
    probe: { action: 'ListCertificates', input: { MaxItems: 1 } },
  },
  rateLimits: { read: limit(8, 8), write: limit(5, 5) },
  errors: [{ kind: 'blocked', codes: ['ConflictException', 'RequestInProgressException'] }],
  paging: { NextToken: 'NextToken' },
  tags: { characters: PLAIN_TAG_CHARACTERS },
  types: {
    certificate: () => import('./certificate.ts'),
    'certificate-validation': () => import('./validation.ts'),
  },
};
