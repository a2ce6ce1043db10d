import type { Service } from '../kit/service.ts';

/** Identifies credentials and assumes roles. It has no types. */
export const sts: Service = {
  name: 'sts',
  title: 'STS',
  client: {
    sdk: '@aws-sdk/client-sts',
    className: 'STSClient',
    probe: { action: 'GetCallerIdentity', input: {} },
  },
  types: {},
};
