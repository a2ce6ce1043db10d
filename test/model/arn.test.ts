import { partition } from '@aws-sdk/core/client';
import { expect, test } from 'vitest';
import { dnsSuffixOf, partitionOf } from '../../src/model/arn.ts';

test.each([
  'us-east-1',
  'eu-west-1',
  'cn-north-1',
  'eu-isoe-west-1',
  'eusc-de-east-1',
  'us-gov-west-1',
  'us-iso-east-1',
  'us-isob-east-1',
  'us-isof-south-1',
])('%s is in the partition that the SDK has for it', (region) => {
  expect(partition(region)).toMatchObject({ name: partitionOf(region), dnsSuffix: dnsSuffixOf(region) });
});
