/** A creator that builds only EC2, beside that of version 0.1, which knew no other service but Route 53. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Dibs } from '../src/client/index.ts';
import { startTestCloud } from '../test/support/cloud/index.ts';
import { DIBS_BIN } from '../test/support/daemons.ts';
import { ADMIN_TOKEN, newSchemaName } from '../test/support/harness.ts';
import { startMoto } from '../test/support/services/moto.ts';
import { type Figure, inTurns, type Lab, median, rounded } from './benchmark.ts';
import { startChild } from './deployment.ts';
import { buildRelease } from './release.ts';

const TURNS_IN_A_RUN = 3;
const resources = {
  vpc: { type: 'vpc', cidr: '10.0.0.0/16' },
  subnet: { type: 'subnet', vpc: 'vpc', cidr: '10.0.1.0/24' },
  web: { type: 'instance', subnet: 'subnet', image: 'ami-12c6146b', instanceType: 't3.micro' },
};

interface Costs {
  firstCallMs: number[];
  mebibytes: number[];
}

/** Returns how long the creator took to say that it was ready, and adds its other costs to `costs`. */
async function turn(program: string, databaseUrl: string, motoUrl: string, costs: Costs): Promise<number> {
  const cloud = await startTestCloud({ motoUrl });
  const env = {
    ...cloud.env,
    DATABASE_URL: databaseUrl,
    DIBS_SCHEMA: newSchemaName(),
    DIBS_CLOUD: 'aws',
    DIBS_PORT: '0',
    DIBS_ADMIN_TOKEN: ADMIN_TOKEN,
  };
  const server = await startChild([program, 'serve'], env);
  try {
    const dibs = new Dibs({ url: server.ready.url, token: ADMIN_TOKEN });
    const { id } = await dibs.submit({ spec: { stack: 'ec2', resources } });
    const firstCall = cloud.faults.hold('CreateVpc');
    const startedAt = performance.now();
    const creator = await startChild([program, 'creator'], env);
    const readyMs = performance.now() - startedAt;
    try {
      await firstCall.struck;
      costs.firstCallMs.push(performance.now() - startedAt);
      await firstCall.release();
      const { status } = await dibs.wait(id);
      if (status !== 'COMPLETE') throw new Error(`the stack is ${status}`);
      costs.mebibytes.push(creator.mebibytes('VmHWM'));
      return readyMs;
    } finally {
      await creator.stop();
    }
  } finally {
    await server.stop().finally(cloud.close);
  }
}

export default async function ec2Daemon({ postgres, runs }: Lab): Promise<Figure[]> {
  const release = buildRelease();
  const moto = await startMoto();
  const [current, released]: [Costs, Costs] = [
    { firstCallMs: [], mebibytes: [] },
    { firstCallMs: [], mebibytes: [] },
  ];
  try {
    const readyMs = await inTurns(runs * TURNS_IN_A_RUN, {
      current: () => turn(DIBS_BIN, postgres.url, moto.url, current),
      released: () => turn(join(release, 'dist/cli/main.js'), postgres.url, moto.url, released),
    });
    const figure = (
      what: string,
      unit: string,
      [dibs, beside]: [number, number],
      atMost: number,
    ): Figure => ({
      name: `A creator that builds only EC2: ${what}`,
      dibs: `${rounded(dibs)} ${unit}`,
      beside: `version 0.1: ${rounded(beside)} ${unit}`,
      ratio: dibs / beside,
      target: { atMost },
    });
    return [
      figure('ready', 'ms', [readyMs.current, readyMs.released], 1),
      figure('first create call', 'ms', [median(current.firstCallMs), median(released.firstCallMs)], 1),
      figure('memory', 'MiB', [median(current.mebibytes), median(released.mebibytes)], 1.1),
    ];
  } finally {
    rmSync(release, { recursive: true });
    await moto.close();
  }
}
