import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../cli/daemons/wiring.ts';
import { packageFile } from '../../src/model/package.ts';
import { readSettings } from '../../src/model/settings.ts';
import { lockAdvisory } from '../../src/store/database.ts';
import { joinInstallation } from '../../src/store/installation.ts';
import { migrate } from '../../src/store/migrate.ts';
import { DIBS_BIN, spawnDaemon } from '../support/daemons.ts';
import { EXAMPLE_X, EXAMPLE_Z, newSchemaName, startHarness } from '../support/harness.ts';
import { describeWithPostgres, postgresUrl } from '../support/services.ts';

const MIGRATIONS = readdirSync(packageFile('migrations')).sort();

async function connect(env: Record<string, string>) {
  const database = await openDatabase(readSettings({ ...env, DIBS_LEASE: '10m' }), false);
  onTestFinished(() => database.close());
  return database;
}

const newSchema = () => ({ DATABASE_URL: postgresUrl(), DIBS_SCHEMA: newSchemaName() });

describeWithPostgres('installations', () => {
  test('ten processes migrate an empty database at once, and one of them does the work', async () => {
    const [server, name] = [await connect(newSchema()), newSchemaName()];
    await server.query(`CREATE DATABASE ${name}`);
    const env = { DATABASE_URL: Object.assign(new URL(postgresUrl()), { pathname: name }).href };
    const database = await connect(env);
    const waiting = "SELECT FROM pg_stat_activity WHERE datname = $1 AND wait_event = 'advisory'";
    // They start at their own pace, so they are kept at the lock until all ten have found the database empty.
    const runs = await database.transaction(async (sql) => {
      await lockAdvisory(sql, ['migrations']);
      const started = Array.from({ length: 10 }, () =>
        promisify(execFile)(process.execPath, [DIBS_BIN, 'migrate'], { env: { ...process.env, ...env } }),
      );
      await expect
        .poll(async () => (await server.query(waiting, [name])).length, { timeout: 100_000 })
        .toBe(10);
      return started;
    });
    const said = (await Promise.all(runs)).map(({ stdout }) => stdout);
    expect(said.filter((line) => line.includes(MIGRATIONS.join(', ')))).toHaveLength(1);
    expect(said.filter((line) => line.includes('up to date'))).toHaveLength(9);
    const applied = await database.query<{ name: string }>(
      'SELECT name FROM dibs.migrations ORDER BY version',
    );
    expect(applied.map((row) => row.name)).toEqual(MIGRATIONS);
  });

  test('a daemon refuses a schema that is newer than itself', async () => {
    const env = newSchema();
    const database = await connect(env);
    await migrate(database);
    await database.query("INSERT INTO dibs.migrations VALUES ($1, 'from the future')", [
      MIGRATIONS.length + 1,
    ]);
    const daemon = spawnDaemon('creator', { ...env, DIBS_CLOUD: 'sandbox' });
    onTestFinished(async () => void (await daemon.stop('SIGKILL')));
    await expect(daemon.ready).rejects.toThrow(/exited with [1-9].*newer than this Dibs.*Upgrade Dibs/s);
  });

  test.each([
    ['aws', 'sandbox'],
    ['sandbox', 'aws'],
  ] as const)('a database that serves %s refuses %s', async (first, other) => {
    const database = await connect(newSchema());
    await migrate(database);
    const id = await joinInstallation(database, first);
    await expect(joinInstallation(database, other)).rejects.toThrow(`serves the ${first} cloud`);
    expect(await joinInstallation(database, first)).toBe(id);
  });

  test('two schemas in one database share no name, no work and no lock', async () => {
    const databaseUrl = postgresUrl();
    const [busy, idle] = await Promise.all([
      startHarness({ databaseUrl }),
      startHarness({ databaseUrl, daemons: [] }),
    ]);
    onTestFinished(async () => void (await Promise.all([busy.close(), idle.close()])));
    expect(busy.server.installation).not.toBe(idle.server.installation);

    await idle.dibs.submit({ spec: EXAMPLE_X });
    await idle.database.transaction(async (sql) => {
      await lockAdvisory(sql, ['uses']);
      await busy.database.transaction((other) => lockAdvisory(other, ['uses']), { lockTimeoutMs: 1000 });
    });
    expect((await busy.apply(EXAMPLE_X)).status).toBe('COMPLETE');
    expect((await busy.apply(EXAMPLE_Z)).status).toBe('COMPLETE');
    await busy.destroy('Z');
    await busy.destroy('X');

    expect((await idle.dibs.stacks()).items).toMatchObject([{ name: 'X', status: 'VALID' }]);
    expect((await idle.dibs.claims()).items).toHaveLength(6);
  });
});
