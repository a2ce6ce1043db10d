/** One team's small stack behind another team's backlog, beside the same stack on an idle installation. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Dibs } from '../src/client/index.ts';
import { startTestCloud } from '../test/support/cloud/index.ts';
import { DIBS_BIN } from '../test/support/daemons.ts';
import { startMoto } from '../test/support/services/moto.ts';
import { type Figure, type Lab, median, rounded } from './benchmark.ts';
import { type Deployment, startChild, withDeployment } from './deployment.ts';
import { exampleNamed, submitExamples } from './load.ts';

const VPCS = 1000;
const STACKS = 3000;
/** The small stack makes two calls whose buckets the big one empties, `CreateVpc` and `ModifyVpcAttribute`. */
const TOKEN_SECONDS = 2 / 5;
/** Long enough for the big stack to have emptied its bucket. */
const HEAD_START_MS = 8000;

/** The median time from submitting the six-resource example to its last log row. A client's polling would add up to 40%. */
async function timeSmallStack({ url, admin }: Deployment, runs: number): Promise<number> {
  const dibs = new Dibs({ url, token: (await admin.createToken({ team: 'small' })).token });
  const seconds: number[] = [];
  while (seconds.length < runs) {
    const startedAt = Date.now();
    const { id } = await dibs.submit({ spec: exampleNamed(`small-${randomUUID().slice(0, 8)}`) });
    const { status } = await dibs.wait(id);
    if (status !== 'COMPLETE') throw new Error(`the small stack is ${status}`);
    const { items } = await dibs.log({ stack: id, tail: true, limit: 1 });
    seconds.push((Date.parse(items[0]?.at ?? '') - startedAt) / 1000);
  }
  return median(seconds);
}

async function compare(deployment: Deployment, runs: number, makeBacklog: () => Promise<unknown>) {
  await timeSmallStack(deployment, 2);
  const idle = await timeSmallStack(deployment, runs);
  await makeBacklog();
  const behind = await timeSmallStack(deployment, runs);
  const [{ left } = { left: 0 }] = await deployment.database.query<{ left: number }>(
    'SELECT count(*)::int AS left FROM dibs.tasks',
  );
  if (left === 0) throw new Error('the backlog was gone before the small stacks were built');
  console.error(`  idle ${rounded(idle)} s; behind ${rounded(behind)} s, with ${left} tasks left`);
  return { idle, behind };
}

async function withCreator<Result>(
  databaseUrl: string,
  env: Record<string, string>,
  work: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  return withDeployment(databaseUrl, { env }, async (deployment) => {
    const own = { ...env, DATABASE_URL: databaseUrl, DIBS_SCHEMA: deployment.schema };
    deployment.children.push(await startChild([DIBS_BIN, 'creator'], own));
    return work(deployment);
  });
}

async function behindOneStack(databaseUrl: string, runs: number) {
  const moto = await startMoto();
  const cloud = await startTestCloud({ motoUrl: moto.url });
  cloud.set({ throttle: { scale: 1 } });
  const vpcs = Array.from({ length: VPCS }, (_, index) => [
    `vpc${index}`,
    { type: 'vpc', cidr: '10.0.0.0/16' },
  ]);
  const spec = { stack: 'big', scoped: true, resources: Object.fromEntries(vpcs) };
  return withCreator(databaseUrl, { ...cloud.env, DIBS_CLOUD: 'aws' }, (deployment) =>
    compare(deployment, runs, () => deployment.member.submit({ spec }).then(() => sleep(HEAD_START_MS))),
  ).finally(() => cloud.close().finally(moto.close));
}

function behindManyStacks(databaseUrl: string, runs: number) {
  return withCreator(databaseUrl, { DIBS_CLOUD: 'sandbox' }, (deployment) =>
    compare(deployment, runs, () => submitExamples(deployment.url, deployment.token, STACKS)),
  );
}

export default async function fairness({ postgres, runs }: Lab): Promise<Figure[]> {
  const figure = (name: string, { idle, behind }: { idle: number; behind: number }, allowed = 0): Figure => ({
    name,
    dibs: `${rounded(behind)} s`,
    beside: `idle: ${rounded(idle)} s`,
    ratio: behind / idle,
    target: { atMost: Math.round(10 * (3 + allowed / idle)) / 10 },
  });
  return [
    figure(
      `A small stack behind ${rounded(VPCS)} paced VPCs`,
      await behindOneStack(postgres.url, runs),
      TOKEN_SECONDS,
    ),
    figure(`A small stack behind ${rounded(STACKS)} stacks`, await behindManyStacks(postgres.url, runs)),
  ];
}
