/** `npm run bench [-- NAME…] [--runs N]`: prints each figure beside its target, as a Markdown table. */
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { type PostgresOptions, startPostgres } from '../test/support/services/postgres.ts';
import { type Benchmark, type Figure, isMet, rounded } from './benchmark.ts';

const BENCHMARKS: Record<
  string,
  () => Promise<{ default: Benchmark; SETTINGS?: PostgresOptions['settings'] }>
> = {
  admission: () => import('./admission.ts'),
  throughput: () => import('./throughput.ts'),
  rows: () => import('./rows.ts'),
  history: () => import('./history.ts'),
  'critical-path': () => import('./critical-path.ts'),
  previews: () => import('./previews.ts'),
  applications: () => import('./applications.ts'),
  pools: () => import('./pools.ts'),
  floods: () => import('./floods.ts'),
  fairness: () => import('./fairness.ts'),
  records: () => import('./records.ts'),
  footprint: () => import('./footprint.ts'),
  size: () => import('./size.ts'),
  scale: () => import('./scale.ts'),
  sweeps: () => import('./sweeps.ts'),
  soak: () => import('./soak.ts'),
  'ec2-daemon': () => import('./ec2-daemon.ts'),
  'start-up': () => import('./start-up.ts'),
};

const ROOMY = { shared_buffers: '1GB', max_wal_size: '4GB' };

function row(figure: Figure): string {
  const { name, dibs, beside, ratio, target } = figure;
  const goal = 'atLeast' in target ? `≥ ${target.atLeast}` : `≤ ${target.atMost}`;
  return `| ${[name, dibs, beside, rounded(ratio), goal, isMet(figure) ? 'met' : '**missed**'].join(' | ')} |`;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '3' } },
});
const unknown = positionals.filter((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown.length > 0)
  throw new Error(`There is no benchmark ${unknown}. There are: ${Object.keys(BENCHMARKS).join(', ')}.`);

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
console.log('| Benchmark | Dibs | Beside | Ratio | Target | |\n|---|---|---|---|---|---|');
for (const [name, load] of Object.entries(BENCHMARKS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  const { default: measure, SETTINGS: settings = ROOMY } = await load();
  const postgres = await startPostgres({ fsync: true, settings });
  try {
    for (const figure of await measure({ postgres, runs: Number(values.runs) })) console.log(row(figure));
  } finally {
    await postgres.close();
  }
}
