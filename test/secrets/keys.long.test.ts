import { expect, test } from 'vitest';
import { checkIn } from '../../src/store/keys.ts';
import { rekey } from '../../src/store/rekey.ts';
import { start } from '../cli/support.ts';
import { newSchemaName, problemOf } from '../support/harness.ts';
import { describeWithPostgres, postgresUrl } from '../support/services.ts';
import { readFixture, restore } from '../upgrade/fixture.ts';
import { dumpOf, install, linesWith, newKey, type Site, secretive, tablesWith } from './support.ts';

const MARKER = /Zq(DnsMarker|UserData)|a-secret-parameter|#!\/bin/i;
const params = { word: 'ZqDnsMarker!77' };
const SHOP = { spec: secretive('shop', {}, { shared: true }), params };
const RIVAL = { spec: secretive('rival', {}, 'shop/zone'), params };
const [OLD, NEW] = [newKey(), newKey()];

const dibs = (line: string, { env }: { env: object }, key: string) =>
  start(line, { env: { ...env, DIBS_SECRET_KEY: key } }).done;
const again = ({ env }: Site, key: string) => install(key, { env: { DIBS_SCHEMA: env.DIBS_SCHEMA } });

async function withShop(key: string): Promise<Site> {
  const site = await install(key);
  await site.apply(SHOP.spec, { params });
  await site.stopDaemons();
  return site;
}

async function expectWhole(site: Site): Promise<void> {
  expect(await site.dibs.plan(SHOP)).toMatchObject({ changes: [], settings: [] });
  expect((await problemOf(site.dibs.submit(RIVAL))).conflicts).toMatchObject([
    { kind: 'dns', claim: '****.example.com TXT' },
  ]);
  expect((await site.destroy('shop')).status).toBe('DELETED');
}

describeWithPostgres('keys', () => {
  test('a process with no key or a wrong one does not start, changes nothing, and the doctor says why', async () => {
    const site = await withShop(OLD);
    await site.close();
    const before = await dumpOf(site.env);
    for (const [key, words] of [
      ['', /DIBS_SECRET_KEY is not set/],
      [NEW, /sealed with key \w{8}, which is not in DIBS_SECRET_KEY/],
    ] as const) {
      await expect(site.join({ DIBS_SECRET_KEY: key })).rejects.toThrow(words);
      expect(await dibs('doctor', site, key)).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(words),
      });
      expect((await dibs('rekey', site, key)).stderr).toMatch(key ? words : /Set DIBS_SECRET_KEY/);
    }
    expect((await dibs('rekey', site, 'hunter2')).stderr).toMatch(
      /DIBS_SECRET_KEY must be 32 bytes in base64/,
    );
    expect((await dumpOf(site.env)).split('\n').sort()).toEqual(before.split('\n').sort());
  });

  test('the first key keeps every claim, shuts out processes without it, and rekey seals the rest', async () => {
    const clear = await withShop('');
    expect((await dibs('doctor', clear, '')).stdout).toMatch(/skipped +secrets +DIBS_SECRET_KEY is not set/);
    const site = await again(clear, NEW);
    // It reads nothing that is sealed, and its claim would not be seen to conflict with a sealed one.
    const named = { stack: 'named', scoped: true, resources: { jobs: { type: 'sqs-queue', name: 'jobs' } } };
    await site.apply(named);
    expect((await problemOf(clear.dibs.submit({ spec: { ...named, stack: 'twin' } }))).code).toBe(
      'wrong-key',
    );
    expect((await problemOf(site.dibs.stack('twin'))).code).toBe('not-found');
    expect((await dibs('doctor', site, NEW)).stdout).toMatch(/failed +secrets .* Run: dibs rekey/);
    expect((await dibs('rekey', site, NEW)).stdout).toMatch(/^Everything is sealed with key \w{8}/);
    expect((await dibs('doctor', site, NEW)).stdout).toMatch(/ok +secrets +sealed with/);
    expect(linesWith(MARKER, await dumpOf(site.env))).toEqual([]);
    await expectWhole(site);
  });

  test('rekey refuses while a process writes with the old key, survives interruption, and then frees that key', async () => {
    const old = await withShop(OLD);
    const { writer: oldId } = old.database.keys;
    const alive = setInterval(() => checkIn(old.database, old.server.name, 60_000), 50);
    const refused = await dibs('rekey', old, `${NEW},${OLD}`).finally(() => clearInterval(alive));
    expect(refused).toMatchObject({ code: 3, stderr: expect.stringContaining(old.server.name) });
    expect((await old.dibs.overview()).sealing).toBe('sealed');
    await old.close();

    const both = await again(old, `${NEW},${OLD}`);
    const { database } = both;
    for (const steps of [15, 30, 45]) {
      let left = steps;
      const transaction = (work) =>
        database.transaction(async (sql) => {
          const result = await work(sql);
          if (left-- === 0) throw new Error('interrupted');
          return result;
        });
      await expect(rekey({ ...database, transaction }, database.keys.writer as string)).rejects.toThrow(
        'interrupted',
      );
      await expect(both.join({ DIBS_SECRET_KEY: NEW })).rejects.toThrow(oldId);
      expect((await both.dibs.plan(SHOP)).changes).toEqual([]);
    }
    expect((await dibs('rekey', both, `${NEW},${OLD}`)).code).toBe(0);
    await both.close();
    expect(await dumpOf(both.env)).not.toContain(oldId);
    await expectWhole(await again(both, NEW));
  });

  test('a database of version 0.1 holds no secret after rekey, even where that version failed to mask one', async () => {
    const fixture = readFixture();
    const { revisions, execution_log: log, stacks } = fixture.tables;
    // As that version recorded a secret in a record's name.
    const [gone, failed] = ['DELETED', 'FAILED'].map((status) => stacks.find((row) => row.status === status));
    for (const stack of [gone, failed, stacks.find(({ name }) => name === 'X')]) {
      const own = ({ stack_id }) => stack_id === stack.stack_id;
      for (const revision of revisions.filter(own)) revision.terms.secrets.push(params.word);
      const name = 'zqdnsmarker\\04177.example.com';
      Object.assign(log.findLast(own), { cloud_id: `Z1|${name}|A`, message: `FAILED: no ${name}` });
      stack.reason = revisions.findLast(own).error = `dns: no ${name}`;
    }
    const env = { DATABASE_URL: postgresUrl(), DIBS_SCHEMA: newSchemaName() };
    await restore(env, fixture);
    expect(tablesWith(MARKER, await dumpOf(env))).toEqual([
      'execution_log',
      'objects',
      'revisions',
      'sandbox_objects',
      'stacks',
    ]);

    expect((await dibs('rekey', { env }, NEW)).code).toBe(0);
    const dump = await dumpOf(env);
    expect(linesWith(MARKER, dump)).toEqual([]);
    expect(revisions.filter(({ digest }) => dump.includes(digest))).toEqual([]);
    const site = await install(NEW, { env, daemons: [] });
    const { submission } = fixture.stacks.template;
    expect((await site.dibs.apply('template', submission)).repeat).toBe(true);
    expect((await site.dibs.plan(fixture.stacks.Y.submission)).conflicts).toHaveLength(3);
    const said = [await site.dibs.stacks({ limit: 1000 }), await site.dibs.log({ stack: 'X' })];
    expect(linesWith(MARKER, JSON.stringify(said, null, 1))).toEqual([]);
    await expect(site.database.query("UPDATE dibs.execution_log SET message = ''")).rejects.toThrow(
      'log_is_append_only',
    );
  });
});
