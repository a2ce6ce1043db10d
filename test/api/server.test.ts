import { execFile, spawnSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { buildApi } from '../../src/api/app.ts';
import { DibsError } from '../../src/model/errors.ts';
import { LIMITS } from '../../src/model/limits.ts';
import { readPublicUrl } from '../../src/store/signals.ts';
import { ADMIN_TOKEN, problemOf } from '../support/harness.ts';
import { describeWithPostgres } from '../support/services.ts';
import { sharedHarness } from '../support/shared-harness.ts';
import { recordingLogger, send } from './support.ts';

const yaml = (stack) =>
  `# a+b=100% & more\r\nstack: ${stack}\r\nscoped: true\r\nresources:\r\n  vpc: {type: vpc, cidr: 10.0.0.0/16}\r\noutputs: {who: Zoë+1%20}\r\n`;

describeWithPostgres('the server', () => {
  const harness = sharedHarness({ daemons: [] });
  const tokenOf = async (team) => (await harness.dibs.createToken({ team })).token;

  async function anotherServer(settings = {}, logger = harness.server.logger) {
    const api = await buildApi(
      { ...harness.server, settings: { ...harness.server.settings, ...settings } },
      logger,
    );
    onTestFinished(() => api.close());
    return { api, url: await api.listen({ host: '127.0.0.1', port: 0 }) };
  }

  test('says where it listens once the database is back, and only once', async () => {
    const { database } = harness;
    await expect.poll(() => readPublicUrl(database)).toBeDefined();
    const outage = new DibsError('database-unavailable', 'The database is unavailable.');
    const query = database.query.bind(database);
    let tries = 0;
    const spy = vi
      .spyOn(database, 'query')
      .mockImplementation((text, values) =>
        text.includes('SET public_url') && ++tries < 3 ? Promise.reject(outage) : query(text, values),
      );
    onTestFinished(() => spy.mockRestore());
    const { url } = await anotherServer({ DIBS_POLL: 1 });
    await expect.poll(() => readPublicUrl(database)).toBe(url);
    const later = await anotherServer();
    await expect.poll(() => readPublicUrl(database)).toBe(later.url);
    expect(tries).toBe(4);
  });

  test.skipIf(spawnSync('curl', ['--version']).error)('takes a file from curl --data-binary', async () => {
    const flags = [
      '-sS',
      '--noproxy',
      '*',
      '-H',
      `Authorization: Bearer ${ADMIN_TOKEN}`,
      '--data-binary',
      '@-',
    ];
    const curl = promisify(execFile)('curl', [...flags, `${harness.url}/v1/stacks`]);
    curl.child.stdin.end(yaml('curled'));
    expect(JSON.parse((await curl).stdout)).toMatchObject({ status: 'VALID', outputs: { who: 'Zoë+1%20' } });
  });

  test('takes a file in UTF-16 or with a byte-order mark as the same file', async () => {
    const marked = `\uFEFF${yaml('encoded')}`;
    const post = (body, type) =>
      send(harness.url, '/v1/stacks', { method: 'POST', body, headers: type && { 'content-type': type } });
    const first = await post(Buffer.from(marked, 'utf16le'), 'application/yaml; charset=utf-16');
    expect(first.json).toMatchObject({ status: 'VALID', outputs: { who: 'Zoë+1%20' } });
    for (const [body, type] of [
      [Buffer.from(marked, 'utf16le').swap16(), 'text/plain'],
      [marked, 'application/json'],
      [yaml('encoded')],
    ])
      expect(await post(body, type)).toMatchObject({ status: 200, json: { id: first.json.id } });
  });

  test('takes a small body as PowerShell saves it', async () => {
    for (const encoding of ['utf8', 'utf16le']) {
      const body = Buffer.from('\uFEFF{"team": "red"}\r\n', encoding);
      expect((await send(harness.url, '/v1/tokens', { method: 'POST', body })).status, encoding).toBe(201);
    }
  });

  test('refuses a body over the limit by its declared length, or as it arrives', async () => {
    const tooLarge = { status: 413, json: { code: 'too-large', detail: expect.stringContaining('4 MiB') } };
    const post = (path, sent) => send(harness.url, path, { method: 'POST', ...sent });
    expect(
      await post('/v1/stacks', { body: 'a', headers: { 'content-length': String(2 ** 40) } }),
    ).toMatchObject(tooLarge);
    const payload = Readable.from([Buffer.alloc(LIMITS.bodyBytes), Buffer.alloc(1)]);
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'transfer-encoding': 'chunked' };
    expect(
      (await harness.api.inject({ method: 'POST', url: '/v1/stacks', headers, payload })).statusCode,
    ).toBe(413);
    expect((await post('/v1/tokens', { body: ' '.repeat(70_000) })).json.detail).toContain('64 KiB');
  });

  test("limits each token's rate, across routes, and no other token's", async () => {
    const { url } = await anotherServer({ DIBS_RATE_LIMIT: 2 });
    const [greedy, modest] = await Promise.all([tokenOf('red'), tokenOf('red')]);
    const paths = [
      'holds',
      'quotas',
      'grants',
      'accounts',
      'overview',
      'stacks',
      'claims',
      'ranges',
      'orphans',
    ];
    const answers = await Promise.all(paths.map((path) => send(url, `/v1/${path}`, { token: greedy })));
    const limited = answers.find(({ status }) => status !== 200);
    expect(limited).toMatchObject({
      status: 429,
      json: { code: 'rate-limited' },
      headers: { 'retry-after': '1' },
    });
    expect((await send(url, '/v1/holds', { token: modest })).status).toBe(200);
    await expect.poll(async () => (await send(url, '/v1/holds', { token: greedy })).status).toBe(200);
  });

  test('limits open streams, and ends them when their token is revoked or it stops', async () => {
    const { url, api } = await anotherServer({ DIBS_MAX_STREAMS: 1 });
    const { id, token } = await harness.dibs.createToken({ team: 'red' });
    const follow = (secret) =>
      fetch(`${url}/v1/log?follow=true`, { headers: { authorization: `Bearer ${secret}` } });
    const first = await follow(token);
    expect([first.status, (await follow(token)).status]).toEqual([200, 429]);
    const admins = await follow(ADMIN_TOKEN);
    await first.body.cancel();
    let next: Response;
    await expect
      .poll(async () => {
        next = await follow(token);
        return next.status;
      })
      .toBe(200);
    await harness.dibs.revokeToken(id);
    expect(await next.text()).toMatch(/^:/);
    await api.close();
    expect(await admins.text()).toContain('data: ');
  });

  test('keeps only the hash of a token, and stops taking it at once when it is revoked', async () => {
    const { id, token } = await harness.dibs.createToken({ team: 'red' });
    await harness.client(token).overview();
    const kept = [await harness.database.query('SELECT * FROM dibs.api_tokens'), await harness.dibs.tokens()];
    expect(JSON.stringify(kept)).not.toContain(token.slice(5));
    await harness.dibs.revokeToken(id);
    expect((await problemOf(harness.client(token).overview())).status).toBe(401);
  });

  test('logs who changed a token, account, grant or quota or overrode protection, at any level and with no secret', async () => {
    const { lines, logger } = recordingLogger('error');
    const { url } = await anotherServer({}, logger);
    const { token } = await harness.dibs.createToken({ team: 'ops', role: 'admin', name: 'deploy' });
    const call = async (method, path, body) => (await send(url, `/v1/${path}`, { method, token, body })).json;
    const issued = await call('POST', 'tokens', { team: 'red', role: 'viewer' });
    await call('DELETE', `tokens/${issued.id}`);
    await call('PUT', 'accounts/prod', {
      roleArn: 'arn:aws:iam::123456789012:role/dibs',
      externalId: 'open-sesame',
    });
    await call('POST', 'grants', { team: 'red', kind: 'account', value: 'prod' });
    await call('DELETE', 'grants?team=red&kind=account&value=prod');
    await call('DELETE', 'grants?team=red&kind=account&value=prod');
    for (const subject of ['red/subnet', 'prod/us-east-1/subnet']) {
      await call('PUT', `quotas/${subject}`, { capacity: 3 });
      await call('DELETE', `quotas/${subject}`);
    }
    await call('DELETE', 'accounts/prod');
    const resources = { jobs: { type: 'sqs-queue' } };
    await call('POST', 'stacks', { stack: 'guarded', scoped: true, protect: true, resources });
    await call('DELETE', 'stacks/guarded?overrideProtect=true');

    const expected = [
      ['token.issued', { id: issued.id, team: 'red', role: 'viewer' }],
      ['token.revoked', { id: issued.id }],
      ['account.set', { name: 'prod', awsAccountId: '123456789012', hasExternalId: true }],
      ['grant.added', { team: 'red', kind: 'account', value: 'prod' }],
      ['grant.removed', { team: 'red', kind: 'account', value: 'prod' }],
      ['quota.set', { team: 'red', type: 'subnet', capacity: 3 }],
      ['quota.removed', { team: 'red', type: 'subnet' }],
      ['quota.set', { account: 'prod', capacity: 3 }],
      ['quota.removed', { account: 'prod' }],
      ['account.removed', { name: 'prod' }],
      ['protection.overridden', { stack: 'guarded', team: 'ops' }],
    ];
    expect(lines.map((line) => JSON.parse(line))).toMatchObject(
      expected.map(([audit, change]) => ({ audit, change, caller: 'ops/deploy' })),
    );
    for (const secret of [token, issued.token, 'open-sesame']) expect(lines.join()).not.toContain(secret);
  });
});
