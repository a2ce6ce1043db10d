/** Keys in real processes, from the build in dist/. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { mapConcurrently } from '../../src/model/concurrently.ts';
import { scratchFolder } from '../cli/support.ts';
import { DIBS_BIN, spawnDaemon } from '../support/daemons.ts';
import { describeWithPostgres } from '../support/services.ts';
import { dumpOf, install, linesWith, newKey, secretive } from './support.ts';

const MARKER = /Zq(DnsMarker|UserData)/i;
const params = { word: 'ZqDnsMarker!77' };
const [OLD, NEW] = [newKey(), newKey()];

function launch(args: string[], env: object, cwd?: string) {
  const child = spawn(process.execPath, [DIBS_BIN, ...args], { cwd, env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = Promise.all([child.stdout.toArray(), child.stderr.toArray()]);
  const done = once(child, 'close').then(async ([code]) => ({ code, text: (await output).flat().join('') }));
  return { child, done };
}

test('dev makes a key of its own, and does not start without it', { timeout: 400_000 }, async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'shop.json'), JSON.stringify(secretive('shop')));
  const dev = (env = {}) =>
    launch(
      ['dev', '--once', '--apply', 'shop.json', '-p', `word=${params.word}`],
      { DIBS_SANDBOX_DELAY: '0ms', ...env },
      cwd,
    ).done;
  expect(await dev()).toMatchObject({ code: 0, text: expect.not.stringMatching(MARKER) });
  const file = join(cwd, '.dibs/secret.key');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  renameSync(file, join(cwd, 'moved'));
  expect(await dev()).toMatchObject({ code: 1, text: expect.stringContaining('not in DIBS_SECRET_KEY') });
  const found = { DIBS_SECRET_KEY: readFileSync(join(cwd, 'moved'), 'utf8') };
  expect(await dev(found)).toMatchObject({ code: 0, text: expect.stringContaining('no changes') });
});

describeWithPostgres('as processes', { timeout: 400_000 }, () => {
  test('a creator that lacks a new key stops in the middle of a build, which another finishes', async () => {
    const old = await install(OLD, { daemons: [] });
    const env = { ...old.env, DIBS_CLOUD: 'sandbox', DIBS_LEASE: '3s', DIBS_SANDBOX_DELAY: '2s' };
    const creator = spawnDaemon('creator', env);
    onTestFinished(async () => void (await creator.stop('SIGKILL')));
    await creator.ready;
    await old.dibs.submit({ spec: secretive('shop'), params });
    await expect.poll(async () => (await old.dibs.stack('shop')).status).toBe('IN_PROGRESS');

    const site = await install(`${NEW},${OLD}`, { env: { DIBS_SCHEMA: env.DIBS_SCHEMA }, daemons: [] });
    await expect.poll(() => creator.child.exitCode, { timeout: 60_000 }).toBe(1);
    expect(creator.output.at(-1)).toMatch(/^error: .* not in DIBS_SECRET_KEY/);
    for (const role of ['serve', 'cleanup'] as const)
      await expect(spawnDaemon(role, { ...env, DIBS_SECRET_KEY: '' }).ready).rejects.toThrow(
        /exited with 1:\n.*is not set/,
      );
    await site.start('creator');
    expect((await site.dibs.wait('shop')).status).toBe('COMPLETE');
    expect((await site.dibs.log({ result: ['FAILED'], stack: 'shop' })).items).toEqual([]);
  });

  test('rekey is killed, and then run twice at once, while stacks are changed and destroyed', async () => {
    const names = Array.from({ length: 60 }, (_, index) => `s${index}`);
    const forEach = (work: (name: string, index: number) => Promise<unknown>) =>
      mapConcurrently([...names.entries()], 6, ([index, name]) => work(name, index));
    const clear = await install('');
    await forEach((name) => clear.apply(secretive(name), { name, params }));
    await clear.close();

    const site = await install(NEW, { env: { DIBS_SCHEMA: clear.env.DIBS_SCHEMA } });
    const env = { ...site.env, DIBS_LEASE: '2s' };
    const first = launch(['rekey'], env);
    const clearKeys = "SELECT FROM dibs.idempotency_keys WHERE digest NOT LIKE '%sealed:%'";
    await expect.poll(() => site.database.query(clearKeys), { interval: 5, timeout: 60_000 }).toEqual([]);
    first.child.kill('SIGKILL');
    expect((await first.done).code).toBeNull();
    expect((await site.dibs.overview()).sealing).toBe('partial');

    const changed = { word: 'ZqDnsMarker!78' };
    const work = forEach(async (name, index) => {
      const stack = await (index % 3
        ? site.apply(secretive(name), { name, params: changed })
        : site.destroy(name));
      expect([stack.status, stack.lastChange?.outcome]).toEqual([
        index % 3 ? 'COMPLETE' : 'DELETED',
        'succeeded',
      ]);
    });
    const ends = await Promise.all([launch(['rekey'], env).done, launch(['rekey'], env).done]);
    expect(ends).toMatchObject([{ code: 0 }, { code: 0 }]);
    expect(linesWith(MARKER, await dumpOf(site.env))).toEqual([]);
    await work;
    expect((await launch(['rekey'], env).done).text).toContain('0 values were rewritten');
    expect((await site.dibs.stack('s1', { reveal: true })).outputs.word).toBe(changed.word);
  });
});
