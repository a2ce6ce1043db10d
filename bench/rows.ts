/** The rows that Postgres inserts, updates and deletes for a stack, from submission to COMPLETE, beside version 0.1. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageFile } from '../src/model/package.ts';
import { type Figure, inTurns, type Lab, rounded } from './benchmark.ts';
import { startChild, withDeployment } from './deployment.ts';
import { submitExamples } from './load.ts';
import { buildRelease } from './release.ts';

const STACKS = 500;
/** A backend reports its counts as it exits. */
const REPORTED_MS = 1000;

function rowsForAStack(databaseUrl: string, checkout: string): Promise<number> {
  const server = [join(checkout, 'dist/cli/main.js'), 'serve'];
  return withDeployment(
    databaseUrl,
    { server },
    async ({ url, token, schema, database, children, drained }) => {
      const env = { DATABASE_URL: databaseUrl, DIBS_SCHEMA: schema, DIBS_CLOUD: 'sandbox' };
      children.push(await startChild([join(checkout, 'bench/processes/schedulers.mjs')], env));
      await submitExamples(url, token, STACKS).then(drained);
      await Promise.all(children.map((child) => child.stop()));
      await sleep(REPORTED_MS);
      const tables = await database.query<{ name: string; rows: number }>(
        `SELECT relname AS name, (n_tup_ins + n_tup_upd + n_tup_del)::float8 / $2 AS rows
         FROM pg_stat_user_tables WHERE schemaname = $1 ORDER BY 2 DESC`,
        [schema, STACKS],
      );
      const written = tables.filter(({ rows }) => rows >= 0.5);
      console.error(`  ${written.map(({ name, rows }) => `${name} ${rounded(rows)}`).join(', ')}`);
      return tables.reduce((total, { rows }) => total + rows, 0);
    },
  );
}

export default async function rows({ postgres, runs }: Lab): Promise<Figure[]> {
  const release = buildRelease();
  const { current, released } = await inTurns(runs, {
    current: () => rowsForAStack(postgres.url, packageFile('')),
    released: () => rowsForAStack(postgres.url, release),
  }).finally(() => rmSync(release, { recursive: true }));
  return [
    {
      name: 'Rows written for a stack',
      dibs: rounded(current),
      beside: `version 0.1: ${rounded(released)}`,
      ratio: current / released,
      target: { atMost: 0.5 },
    },
  ];
}
