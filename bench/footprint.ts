/**
 * What ten application previews at once cost on moto, beside OpenTofu. Each side runs one `apply` for each preview.
 * Dibs also pays for its three daemons and Postgres, which are running already and have built one preview before.
 * The platform and OpenTofu's `init` are left out. Wall time is not compared: most of OpenTofu's is sleeping.
 */
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../src/model/errors.ts';
import { packageFile } from '../src/model/package.ts';
import { startTestCloud, type TestCloud } from '../test/support/cloud/index.ts';
import { DIBS_BIN } from '../test/support/daemons.ts';
import { startMoto } from '../test/support/services/moto.ts';
import type { Postgres } from '../test/support/services/postgres.ts';
import { run } from '../test/support/services/processes.ts';
import { fromCondaForge, present, startFirst, TOOLS_FOLDER } from '../test/support/services/programs.ts';
import { grantRoles, platformNamed, previewOn } from './application.ts';
import { type Figure, type Lab, median, rounded } from './benchmark.ts';
import { type Deployment, startChild, withDeployment } from './deployment.ts';
import { tally } from './on-test-cloud.ts';
import {
  CAN_MEASURE,
  children,
  endedChildrenCpuSeconds,
  familyCpuSeconds,
  type Memory,
  peakMemory,
} from './usage.ts';

/** Postgres as it is installed, since its memory is counted. */
export const SETTINGS = { max_connections: 100, max_locks_per_transaction: 64 };

const PREVIEWS = Array.from({ length: 10 }, (_, index) => index + 1);
const FIRST_SWEEP_MS = 20_000;
const ADVICE =
  'Install micromamba so that OpenTofu can be fetched, or set DIBS_TEST_OPENTOFU to a conda prefix ' +
  'that holds opentofu and terraform-provider-aws.';

interface Cost {
  cpuSeconds: number;
  mebibytes: number;
  calls: number;
}

interface Site {
  cloud: TestCloud;
  folder: string;
  /** It has built the platform. */
  deployment: Deployment;
  postgres: Postgres;
}
/** Prepares, and gives the work that is measured, with the running processes that serve it. */
type Contender = (site: Site) => Promise<{ work(): Promise<unknown>; servers: number[] }>;

async function findOpenTofu(): Promise<string> {
  const prefix = process.env.DIBS_TEST_OPENTOFU ?? join(TOOLS_FOLDER, 'opentofu');
  const fetching = existsSync(prefix)
    ? []
    : fromCondaForge(prefix, '.', ['opentofu', 'terraform-provider-aws']);
  const check = (found: string): Promise<string> => run(join(found, 'bin/tofu'), ['-help']).then(() => found);
  return startFirst([...present([prefix]), ...fetching], check, ADVICE);
}

function openTofu(prefix: string): Contender {
  return async ({ cloud, folder, deployment }) => {
    const { resources } = await deployment.member.stack('platform');
    await Promise.all(deployment.children.map((child) => child.stop()));
    const TF_VAR_platform = JSON.stringify(
      Object.fromEntries(resources.map(({ key, cloudId }) => [key, cloudId])),
    );
    const env = {
      PATH: process.env.PATH,
      HOME: folder,
      CHECKPOINT_DISABLE: '1',
      TF_VAR_platform,
      ...cloud.env,
    };
    const tofu = (pr: number, ...args: string[]): Promise<string> =>
      run(join(prefix, 'bin/tofu'), [...args, '-no-color'], { cwd: join(folder, String(pr)), env });
    for (const pr of PREVIEWS) {
      mkdirSync(join(folder, String(pr)));
      copyFileSync(packageFile('bench/preview.tf'), join(folder, String(pr), 'main.tf'));
      await tofu(pr, 'init', `-plugin-dir=${join(prefix, 'plugins')}`);
    }
    const apply = (pr: number): Promise<string> => tofu(pr, 'apply', '-auto-approve', `-var=pr=${pr}`);
    return { work: () => Promise.all(PREVIEWS.map(apply)), servers: [] };
  };
}

const dibs: Contender = async ({ folder, deployment: { url, token, children: daemons }, postgres }) => {
  const client = { cwd: folder, env: { DIBS_URL: url, DIBS_TOKEN: token } };
  const apply = (pr: number): Promise<string> => {
    writeFileSync(join(folder, `${pr}.yaml`), previewOn('platform', pr));
    return run(process.execPath, [DIBS_BIN, 'apply', `${pr}.yaml`, '--yes'], client);
  };
  await apply(0);
  // Cleanup lists each type once, when it is first used.
  await sleep(FIRST_SWEEP_MS);
  const postmaster = Number.parseInt(readFileSync(join(postgres.dataFolder, 'postmaster.pid'), 'utf8'), 10);
  return {
    work: () => Promise.all(PREVIEWS.map(apply)),
    servers: [postmaster, ...daemons.map(({ pid }) => pid)],
  };
};

async function costOf(contender: Contender, site: Site): Promise<Cost> {
  const { work, servers } = await contender(site);
  const { cloud } = site;
  const services = async (): Promise<number> => (await cloud.inventory({ types: ['ecs-service'] })).length;
  const serversCpu = (): number => servers.reduce((total, pid) => total + familyCpuSeconds(pid), 0);
  const servicesBefore = await services();
  const before = { own: endedChildrenCpuSeconds(), servers: serversCpu(), bystanders: children() };
  const own = (): number[] => children().filter((pid) => !before.bystanders.includes(pid));
  cloud.calls.length = 0;
  const working = work();
  const [memory, serversMemory] = await Promise.all([
    peakMemory(() => [...own(), ...servers], working),
    peakMemory(() => servers, working),
    working,
  ]);
  const serversSeconds = serversCpu() - before.servers;
  const cpuSeconds = endedChildrenCpuSeconds() - before.own + serversSeconds;
  const held = ({ proportional, resident }: Memory): string =>
    `${rounded(proportional)} MiB (${rounded(resident)} resident)`;
  const share =
    servers.length > 0
      ? `, of which the installation ${rounded(serversSeconds)} and ${held(serversMemory)}`
      : '';
  console.error(`  ${rounded(cpuSeconds)} CPU s and ${held(memory)}${share}; ${tally(cloud.calls)}`);
  const calls = cloud.calls.length;
  const made = (await services()) - servicesBefore;
  if (made !== PREVIEWS.length) throw new Error(`${made} services were made for ${PREVIEWS.length} previews`);
  return { cpuSeconds, mebibytes: memory.proportional, calls };
}

async function measure(contender: Contender, postgres: Postgres): Promise<Cost> {
  const moto = await startMoto();
  const cloud = await startTestCloud({ motoUrl: moto.url });
  const folder = mkdtempSync(join(tmpdir(), 'dibs-footprint-'));
  const env = { ...cloud.env, DIBS_CLOUD: 'aws' };
  try {
    return await withDeployment(postgres.url, { env }, async (deployment) => {
      const { schema, member, children: daemons } = deployment;
      for (const role of ['creator', 'cleanup'])
        daemons.push(
          await startChild([DIBS_BIN, role], { ...env, DATABASE_URL: postgres.url, DIBS_SCHEMA: schema }),
        );
      await grantRoles(deployment);
      await member.wait((await member.submit({ spec: platformNamed('platform') })).id);
      return costOf(contender, { cloud, folder, deployment, postgres });
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
    await cloud.close().finally(moto.close);
  }
}

export default async function footprint({ postgres, runs }: Lab): Promise<Figure[]> {
  let prefix: string;
  try {
    if (!CAN_MEASURE) throw new Error("It needs Linux's /proc.");
    prefix = await findOpenTofu();
  } catch (error) {
    console.error(`Skipped the comparison with OpenTofu. ${messageOf(error)}`);
    return [];
  }
  const [ours, theirs]: [Cost[], Cost[]] = [[], []];
  while (ours.length < runs) {
    ours.push(await measure(dibs, postgres));
    theirs.push(await measure(openTofu(prefix), postgres));
  }
  const figure = (what: string, field: keyof Cost, unit: string, atMost: number): Figure => {
    const middle = (costs: Cost[]): number => median(costs.map((cost) => cost[field]));
    return {
      name: `${PREVIEWS.length} applications at once: ${what}`,
      dibs: `${rounded(middle(ours))} ${unit}`,
      beside: `OpenTofu: ${rounded(middle(theirs))} ${unit}`,
      ratio: middle(ours) / middle(theirs),
      target: { atMost },
    };
  };
  return [
    figure('CPU', 'cpuSeconds', 's', 1 / 20),
    figure('memory', 'mebibytes', 'MiB', 1 / 8),
    figure('AWS calls', 'calls', 'calls', 1 / 2),
  ];
}
