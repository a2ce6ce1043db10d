/** A deployment whose creators reach the test cloud through the real AWS layer, in an account of their own. */
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../src/model/collections.ts';
import {
  type Conditions,
  type RecordedCall,
  startTestCloud,
  type TestCloudOptions,
} from '../test/support/cloud/index.ts';
import { DIBS_BIN } from '../test/support/daemons.ts';
import { startMoto } from '../test/support/services/moto.ts';
import { grantRoles } from './application.ts';
import { type Deployment, startChild, withDeployment } from './deployment.ts';
import { CLIENTS } from './load.ts';

export const CREATORS = 4;
/** There and back, to a region nearby. */
const ROUND_TRIP_MS = { least: 30, most: 150 };

export interface Burst {
  /** What the specs share. It is built first, and not measured. */
  foundation: string[];
  specs: string[];
  conditions: Conditions;
  options?: Omit<TestCloudOptions, 'motoUrl'>;
  /** Dibs's, where they are not the defaults. */
  settings?: Record<string, string>;
}

export interface Aftermath {
  /** From the first submission until every stack is complete. */
  seconds: number;
  calls: RecordedCall[];
}

export function isThrottled({ outcome }: RecordedCall): boolean {
  return /^(RequestLimitExceeded|Throttling\w*|PriorRequestNotComplete)$/.test(outcome ?? '');
}

export function tally(calls: readonly RecordedCall[]): string {
  const groups = groupBy(calls, (call) =>
    call.outcome === 'ok' ? call.action : `${call.action} ${call.outcome}`,
  );
  return [...groups].map(([name, { length }]) => `${name} ${length}`).join(', ');
}

async function build({ member, database, drained }: Deployment, specs: readonly string[]): Promise<void> {
  const unsent = specs.values();
  const client = async (): Promise<void> => {
    for (const spec of unsent) await member.submit({ spec });
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  await drained();
  const [failed] = await database.query<object>(
    "SELECT name, status, reason FROM dibs.stacks WHERE status <> 'COMPLETE'",
  );
  if (failed) throw new Error(`not built: ${JSON.stringify(failed)}`);
}

export async function runBurst(databaseUrl: string, burst: Burst): Promise<Aftermath> {
  const moto = await startMoto();
  const cloud = await startTestCloud({ ...burst.options, motoUrl: moto.url });
  const env = { ...cloud.env, ...burst.settings, DIBS_CLOUD: 'aws' };
  try {
    return await withDeployment(databaseUrl, { env }, async (deployment) => {
      const creatorEnv = { ...env, DATABASE_URL: databaseUrl, DIBS_SCHEMA: deployment.schema };
      for (let started = 0; started < CREATORS; started += 1)
        deployment.children.push(await startChild([DIBS_BIN, 'creator'], creatorEnv));
      await grantRoles(deployment);
      await build(deployment, burst.foundation);

      const { least, most } = ROUND_TRIP_MS;
      cloud.faults.afterActing(/./, () => sleep(least + Math.random() * (most - least)), { times: Infinity });
      cloud.set(burst.conditions);
      cloud.calls.length = 0;
      const startedAt = performance.now();
      await build(deployment, burst.specs);
      const seconds = (performance.now() - startedAt) / 1000;
      console.error(`  ${seconds.toFixed(1)} s: ${tally(cloud.calls)}`);
      return { seconds, calls: cloud.calls };
    });
  } finally {
    await cloud.close().finally(moto.close);
  }
}

export async function runBursts(databaseUrl: string, runs: number, burst: Burst): Promise<Aftermath[]> {
  const all: Aftermath[] = [];
  while (all.length < runs) all.push(await runBurst(databaseUrl, burst));
  return all;
}
