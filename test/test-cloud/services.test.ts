import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { withoutOutsideSettings } from '../support/services/environment.ts';
import { startPostgres } from '../support/services/postgres.ts';
import { present, startFirst } from '../support/services/programs.ts';
import { describeWithMoto, describeWithPostgres, motoUrl } from '../support/services.ts';
import { openCloud } from './fixtures.ts';

async function ask(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client.query(sql).finally(() => client.end());
  return rows;
}

it("keeps the developer's own settings out", () => {
  const own = { AWS_PROFILE: 'a', AWS_ENDPOINT_URL_EC2: 'b', DATABASE_URL: 'c', DIBS_URL: 'd', PGHOST: 'e' };
  const kept = { PATH: 'f', DIBS_TEST_MOTO: 'g' };
  expect(withoutOutsideSettings({ ...own, ...kept })).toEqual(kept);
  expect(process.env.AWS_ENDPOINT_URL).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(process.env.AWS_EC2_METADATA_DISABLED).toBe('true');
});

it('passes over a program that is there but does not work, and says why when none does', async () => {
  const start = async (path: string) => (path === 'src' ? path : Promise.reject(new Error(`${path} broke`)));
  expect(await startFirst(present(['absent', 'test', 'src']), start, 'Get it.')).toBe('src');
  await expect(startFirst(present(['test']), start, 'Get it.')).rejects.toThrow('Get it.\nTried: test broke');
});

describeWithPostgres('a private Postgres', () => {
  it('recovers its data after a crash, and feeds a standby', async () => {
    const primary = await startPostgres({ settings: { work_mem: '7MB' } });
    onTestFinished(primary.close);
    await ask(primary.url, "CREATE TABLE kept AS SELECT current_setting('work_mem') AS memory");
    await primary.kill();
    await primary.restart();
    expect(primary.log()).toContain('automatic recovery in progress');

    const standby = await startPostgres({ standbyOf: primary });
    onTestFinished(standby.close);
    expect(await ask(standby.url, 'SELECT memory, pg_is_in_recovery() AS follows FROM kept')).toEqual([
      { memory: '7MB', follows: true },
    ]);
  });
});

describeWithMoto('the shared moto', () => {
  it('answers', async () => {
    expect((await fetch(`${motoUrl()}/moto-api/`)).status).toBe(200);
  });

  it("does not let one account's call decide what another's answer includes", async () => {
    const [asking, other] = [await openCloud(), await openCloud()];
    const keys = Array.from({ length: 20 }, (_, index) => ({ KeyName: `k${index}`, KeyType: 'ed25519' }));
    for (const key of keys) await asking.ec2.createKeyPair(key);
    for (let round = 0; round < 20; round += 1) {
      const [{ KeyPairs }] = await Promise.all([
        asking.ec2.describeKeyPairs({ IncludePublicKey: true }),
        other.ec2.describeKeyPairs(),
      ]);
      expect(KeyPairs.filter(({ PublicKey }) => PublicKey)).toHaveLength(keys.length);
    }
  });
});
