import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import type { SandboxObject } from '../../src/cloud/sandbox/index.ts';
import { openPostgres } from '../../src/store/postgres.ts';
import { databaseStorage } from '../../src/store/sandbox.ts';
import { type Harness, type HarnessOptions, startHarness } from '../support/harness.ts';
import { postgresUrl } from '../support/services.ts';

export { newKey } from '../../src/store/keyring.ts';

/** Every row of every table as Postgres has it, a line for each. */
export async function dumpOf({ DIBS_SCHEMA: schema }: { DIBS_SCHEMA: string }): Promise<string> {
  const raw = openPostgres({
    url: postgresUrl(),
    schema,
    poolSize: 2,
    timeoutMs: 60_000,
    idleInTransactionMs: 60_000,
  });
  const tables = await raw.query<{ name: string }>(
    'SELECT tablename AS name FROM pg_tables WHERE schemaname = $1',
    [schema],
  );
  const selects = tables.map(
    ({ name }) => `SELECT '${name} ' || to_jsonb(t)::text AS line FROM dibs.${name} t`,
  );
  const rows = await raw.query<{ line: string }>(selects.join(' UNION ALL ')).finally(() => raw.close());
  return rows.map(({ line }) => line).join('\n');
}

/** The lines that hold it, as it is or inside base64. A marker of under eight letters turns up in ciphertext by chance. */
export function linesWith(marker: RegExp, text: string): string[] {
  const decoded = (line: string) =>
    (line.match(/[\w+/]{8,}/g) ?? []).flatMap((run) =>
      [0, 1, 2, 3].map((skipped) => Buffer.from(run.slice(skipped), 'base64').toString()),
    );
  return text.split('\n').filter((line) => [line, ...decoded(line)].some((each) => marker.test(each)));
}

export const tablesWith = (marker: RegExp, dump: string) =>
  [...new Set(linesWith(marker, dump).map((line) => line.split(' ')[0]))].sort();

/** For one test, with the sandbox's objects in the database as `dibs dev` has them. `logged` is its processes' log. */
export async function install(key: string, { env, sandbox, daemons }: Partial<HarnessOptions> = {}) {
  const world = databaseStorage<SandboxObject>({ query: (...args) => site.database.query(...args) });
  const site: Harness = await startHarness({
    databaseUrl: postgresUrl(),
    env: { DIBS_SECRET_KEY: key, DIBS_OUTBOUND_ALLOW: '127.0.0.0/8', ...env },
    sandbox: { world, ...sandbox },
    daemons: [],
  });
  let closed: Promise<void> | undefined;
  const close = () => {
    closed ??= site.close();
    return closed;
  };
  onTestFinished(close);
  const logged: string[] = [];
  const logger = pino({ level: 'debug' }, { write: (line) => void logged.push(line) });
  for (const role of daemons ?? (['creator', 'cleanup'] as const))
    await site.start(role, {}, (joined) => ({ ...joined, logger }));
  return { ...site, close, logged };
}

export type Site = Awaited<ReturnType<typeof install>>;

/** A stack with a secret in a claimed name, a value, a tag, user data and an output. */
export function secretive(stack: string, more: object = {}, zone: object | string = {}) {
  const own = typeof zone === 'object';
  return {
    stack,
    scoped: true,
    params: { word: { secret: true } },
    ...(own ? {} : { uses: { zone } }),
    resources: {
      ...(own && { zone: { type: 'hosted-zone', name: 'example.com', ...zone } }),
      vpc: { type: 'vpc', cidr: '10.0.0.0/16', tags: { word: '${base64(params.word)}' } },
      subnet: { type: 'subnet', vpc: 'vpc', cidr: '10.0.1.0/24' },
      host: {
        type: 'instance',
        subnet: 'subnet',
        image: 'ami-12c6146b',
        instanceType: 't3.micro',
        userData: 'echo ZqUserData ${params.word}',
      },
      dns: {
        type: 'dns-record',
        zone: 'zone',
        name: '${params.word}.example.com',
        recordType: 'TXT',
        values: ['${params.word}'],
      },
      ...more,
    },
    outputs: { word: '${params.word}', name: '${dns.name}' },
  };
}
