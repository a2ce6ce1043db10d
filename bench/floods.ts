/** What another team, and the probes, see of a server while one team floods it with large requests. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../src/model/collections.ts';
import { type Figure, type Lab, median, rounded } from './benchmark.ts';
import { type Deployment, withDeployment } from './deployment.ts';
import { exampleNamed } from './load.ts';

const RESOURCES = 5000;
const MOST_SECONDS = 1;
const MOST_MIB = 512;

function largeSpec(stack: string): string {
  const resources = Array.from(
    { length: RESOURCES },
    (_, index) => `  vpc${index}: {type: vpc, cidr: 10.0.0.0/16}`,
  );
  return [`stack: ${stack}`, 'resources:', ...resources].join('\n');
}

/** About a kilobyte, and as large as `largeSpec` once its loops have run. Every copy claims the same queues. */
function loopingTemplate(name: string): string {
  const numbers = (length: number): string[] => Array.from({ length }, (_, index) => `n${index}`);
  const queue = { Type: 'AWS::SQS::Queue', Properties: { QueueName: { 'Fn::Sub': 'q-${A}-${B}' } } };
  const inner = { 'Fn::ForEach::B': ['B', numbers(RESOURCES / 100), { 'Q${A}x${B}': queue }] };
  const Resources = { 'Fn::ForEach::A': ['A', numbers(100), inner] };
  return JSON.stringify({ name, spec: { Transform: 'AWS::LanguageExtensions', Resources } });
}

/** With no retries, and the answer read and dropped. */
async function call(url: string, token: string, body?: string): Promise<number> {
  const answer = await fetch(url, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${token}` },
    body,
  });
  await answer.body?.pipeTo(new WritableStream());
  return answer.status;
}

type Flood = (deployment: Deployment) => Promise<number>[];

const FLOODS: Record<string, Flood> = {
  '150 large reads': ({ url, token }) =>
    Array.from({ length: 150 }, () => call(`${url}/v1/stacks/large`, token)),
  '12 large specs': ({ url, token }) =>
    Array.from({ length: 12 }, (_, index) => call(`${url}/v1/stacks`, token, largeSpec(`rival-${index}`))),
  '12 looping templates': ({ url, token }) =>
    Array.from({ length: 12 }, (_, index) =>
      call(`${url}/v1/stacks`, token, loopingTemplate(`loop-${index}`)),
    ),
};

/** The longest that a bystander waits for anything during the flood, and the server's memory at its highest. */
async function endure(deployment: Deployment, flood: Flood): Promise<{ seconds: number; mebibytes: number }> {
  const { url, admin, member, children } = deployment;
  const { token } = await admin.createToken({ team: 'bystander' });
  await member.submit({ spec: largeSpec('large') });
  await call(`${url}/v1/stacks`, token, exampleNamed('small'));
  const probes = [
    () => call(`${url}/readyz`, token),
    () => call(`${url}/v1/stacks/small`, token),
    () => call(`${url}/v1/stacks`, token, exampleNamed(`small-${randomUUID().slice(0, 8)}`)),
  ];
  let [flooding, seconds] = [true, 0];
  const flooded = Promise.all(flood(deployment)).finally(() => {
    flooding = false;
  });
  await Promise.all(
    probes.map(async (probe) => {
      do {
        const startedAt = performance.now();
        const status = await probe();
        if (status >= 300) throw new Error(`a bystander was answered ${status}`);
        seconds = Math.max(seconds, (performance.now() - startedAt) / 1000);
        await sleep(20);
      } while (flooding);
    }),
  );
  const statuses = [...groupBy(await flooded, String)].map(([status, { length }]) => `${length} × ${status}`);
  console.error(`  ${rounded(seconds)} s; the flood got ${statuses.join(', ')}`);
  return { seconds, mebibytes: children[0]?.mebibytes('VmHWM') ?? Number.NaN };
}

export default async function floods({ postgres, runs }: Lab): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, flood] of Object.entries(FLOODS)) {
    const results = [];
    while (results.length < runs)
      results.push(await withDeployment(postgres.url, {}, (each) => endure(each, flood)));
    const seconds = median(results.map((result) => result.seconds));
    const mebibytes = median(results.map((result) => result.mebibytes));
    const target = { atMost: 1 };
    figures.push(
      {
        name: `Another team's longest wait during ${name}`,
        dibs: `${rounded(seconds)} s`,
        beside: `allowed: ${MOST_SECONDS} s`,
        ratio: seconds / MOST_SECONDS,
        target,
      },
      {
        name: `The server's memory during ${name}`,
        dibs: `${rounded(mebibytes)} MiB`,
        beside: `allowed: ${MOST_MIB} MiB`,
        ratio: mebibytes / MOST_MIB,
        target,
      },
    );
  }
  return figures;
}
