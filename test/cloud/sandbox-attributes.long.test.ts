import { expect, test } from 'vitest';
import { PLATFORM, PREVIEW } from '../e2e/applications.ts';
import { loadExamples } from '../support/examples.ts';
import { EXAMPLE_X } from '../support/harness.ts';
import { describeWithPostgres } from '../support/services.ts';
import { sharedHarness } from '../support/shared-harness.ts';

const byKey = ({ resources }) =>
  Object.fromEntries(resources.map(({ key, cloudId, attributes }) => [key, { id: cloudId, ...attributes }]));

describeWithPostgres("the sandbox's attributes", () => {
  const harness = sharedHarness();

  test("agree with an instance's network and address", async () => {
    const built = byKey(await harness.apply(EXAMPLE_X));
    const { vpc, zone, privateIp, privateDns } = built['EC2-A'];
    expect([vpc, zone]).toEqual([built['VPC-1'].id, built['Subnet-1'].zone]);
    expect(privateIp).toMatch(/^10\.0\.1\./);
    expect(privateDns).toContain(`ip-${privateIp.replaceAll('.', '-')}.`);
  });

  test('agree across an application', async () => {
    const { vpc, a, b, lb } = byKey(await harness.apply(PLATFORM));
    const preview = byKey(await harness.apply(PREVIEW, { params: { pr: 1 } }));
    expect([a.zoneId, b.zoneId, lb.vpc]).toEqual(['use1-az1', 'use1-az2', vpc.id]);
    expect(preview['web#task'].revision).toMatch(/^\d+$/);
    for (const { arn, name } of Object.values(preview).filter((each) => each.arn && each.name))
      expect(arn).toContain(name);
    expect(preview.jobs.url).toContain(preview.jobs.name);
  });

  test('are of the region and account of their object, for every type', async () => {
    const examples = [...(await loadExamples())].filter(
      ([, { resources }]) => !/us-east-1|\d{12}|"signal"/.test(JSON.stringify(resources)),
    );
    const stacks = await Promise.all(
      examples.map(([stack, { resources }]) =>
        harness.apply(
          JSON.stringify({ stack, scoped: true, region: 'eu-west-1', resources }).replaceAll(
            'example.com',
            `${stack}.example.com`,
          ),
        ),
      ),
    );
    const strays = stacks.flatMap((stack) =>
      Object.entries(byKey(stack).subject).flatMap(([name, value]) =>
        stack.status !== 'COMPLETE' || /us-east-1|use1|:(?!0{12})\d{12}:/.test(value)
          ? `${stack.name}.${name}: ${value}`
          : [],
      ),
    );
    expect(strays).toEqual([]);
  });
});
