import { expect, onTestFinished } from 'vitest';
import { CloudError } from '../../src/model/cloud-error.ts';
import { problemOf } from '../support/harness.ts';
import { startReceiver } from '../support/receiver.ts';
import { install, secretive } from './support.ts';

export const MARKER = /Zq(DnsMarker|UserData|Signal|HookPath|External)|whsec_|\/signals\/\w{64}/i;
export const word = (number: number) => ({ word: `ZqDnsMarker!7${number}` });
const DOOMED = { doomed: { type: 'sqs-queue', dependsOn: ['dns', 'host'] } };

/** Gives a secret, changes it, fails a change and a build with it, and leaves one wherever else Dibs keeps things. */
export async function useSecretEverywhere(key: string) {
  let refusal = '';
  const site = await install(key, {
    sandbox: {
      intercept: ({ operation, type }, act) =>
        operation === 'create' && type === 'sqs-queue'
          ? Promise.reject(new CloudError('permanent', refusal))
          : act(),
    },
  });
  const { dibs } = site;
  const receiver = await startReceiver(dibs);
  onTestFinished(receiver.close);
  await dibs.createWebhook({
    url: `${new URL(receiver.webhook.url).origin}/ZqHookPath`,
    events: ['stack.drifted'],
  });
  await dibs.setAccount('other', {
    roleArn: 'arn:aws:iam::111122223333:role/dibs',
    externalId: 'ZqExternal',
  });
  const shop = (more = {}) => secretive('shop', more, { shared: true });
  const said: unknown[] = [await site.apply(shop(), { params: word(1) })];
  said.push(
    await dibs.plan({ spec: shop(), params: word(2) }),
    await site.apply(shop(), { params: word(2) }),
  );

  refusal = 'no zqdnsmarker\\04173.example.com, ZqDnsMarker%2171 or ZQDNSMARKER!72';
  const { lastChange } = await site.apply(shop(DOOMED), { params: word(3) });
  expect(lastChange?.error).toBe('shop/doomed: no ****.example.com, **** or ****');
  refusal = 'no zqdnsmarker\\04174';
  const failed = await site.apply(secretive('failed', DOOMED, 'shop/zone'), {
    params: word(4),
    keepFailed: '1h',
  });
  expect(failed.status).toBe('FAILED');

  const rival = { spec: secretive('rival', {}, 'shop/zone'), params: word(2) };
  said.push(await problemOf(dibs.submit(rival)), await dibs.submit({ ...rival, queue: '1h' }));
  const note = { type: 'ssm-parameter', secureValue: '${params.word}' };
  const spec = { params: { word: { secret: true } }, scoped: true, resources: { note } };
  said.push(await dibs.applyPool('warm', { spec, params: word(5), size: 1 }));
  const seats = { ...spec, params: { seat: {}, ...spec.params } };
  said.push(await dibs.applyFleet('class', { spec: seats, members: [{ seat: 'a', ...word(6) }] }));
  said.push(await dibs.waitForFleet('class'));

  await dibs.submit({
    spec: { stack: 'waits', scoped: true, resources: { up: { type: 'signal', count: 2 } } },
  });
  const urlOf = async () =>
    (await dibs.stack('waits')).resources.find(({ attributes }) => attributes.url)?.attributes.url;
  await expect.poll(urlOf).toBeDefined();
  const report = { Status: 'SUCCESS', Reason: 'ZqSignal', UniqueId: 'ZqSignal', Data: 'ZqSignal' };
  expect((await fetch(String(await urlOf()), { method: 'PUT', body: JSON.stringify(report) })).status).toBe(
    200,
  );
  await expect.poll(() => receiver.accepted('failed')).toHaveLength(1);
  return { site, said, receiver };
}
