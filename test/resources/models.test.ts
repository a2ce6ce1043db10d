/** What holds for every type that is made from a model. */

import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { modelFiles } from '../../scripts/docs/models.ts';
import { offlineCopy } from '../../scripts/docs/registry.ts';
import { loadSdk } from '../../src/cloud/aws/clients.ts';
import { fitRequest } from '../../src/cloud/aws/fitting.ts';
import { OFFLINE_COPY } from '../../src/resources/cloud-control/offline.ts';
import { covers, needsFitting } from '../../src/resources/kit/members.ts';
import { shapeOf } from '../../src/resources/kit/shape.ts';
import { catalogue } from '../support/catalogue.ts';
import { loadExamples } from '../support/examples.ts';

const fieldsOf = (type) => Object.entries(shapeOf(type.schema).properties ?? {});
const MODELLED = catalogue.all().filter((type) => fieldsOf(type).some(([, { member }]) => member));

test('the models are fresh; if not, run `npm run models`', async () => {
  const written = readdirSync('models')
    .filter((name) => name.endsWith('.json'))
    .map((name) => [`models/${name}`, readFileSync(`models/${name}`, 'utf8')]);
  expect(Object.fromEntries(written)).toEqual(await modelFiles());
  expect(gunzipSync(readFileSync(OFFLINE_COPY)).toString() === (await offlineCopy())).toBe(true);
});

let lastLeaf = 700_000;

/** A value with every part set. Each text and number is different, and is added to `leaves`. */
function sample(shape, path, leaves) {
  if (shape.items) return [sample(shape.items, path, leaves)];
  if (shape.properties) {
    const inner = Object.entries(shape.properties).filter(([, { member }]) => member !== false);
    return Object.fromEntries(inner.map(([key, each]) => [key, sample(each, `${path}.${key}`, leaves)]));
  }
  if (shape.type === 'object') return { key: sample(shape.additionalProperties, path, leaves) };
  if (shape.enum || shape.type === 'boolean') return shape.enum?.[0] ?? true;
  const leaf = shape.format === 'date-time' ? new Date(++lastLeaf).toISOString() : ++lastLeaf;
  leaves.set(String(leaf), path);
  return shape.json ? `{"key":"${leaf}"}` : shape.type === 'string' ? String(leaf) : leaf;
}

/** The requests that an operation makes to an AWS that answers nothing. Only a misfit counts as an error. */
async function requestsOf(operation) {
  const requests = [];
  const aws = { region: 'us-east-1', accountId: async () => '111122223333' };
  for (const { name, client } of catalogue.services) {
    aws[name] = async (action, input) => {
      requests.push(needsFitting(input) ? fitRequest(loadSdk(client.sdk), action, input) : input);
      return {};
    };
  }
  await operation(aws).catch((error) => expect(error.code, error.message).not.toBe('RequestMisfit'));
  return JSON.stringify(requests);
}

test.each(MODELLED.map(({ name }) => name))(
  'no property of %s is dropped on its way to AWS',
  async (name) => {
    const type = catalogue.get(name);
    const { sample: base = {} } = (await loadExamples()).get(name);
    const required = fieldsOf(type).filter(([field]) => shapeOf(type.schema).required?.includes(field));
    const least = Object.fromEntries(
      required.map(([field, shape]) => [field, sample(shape, field, new Map())]),
    );
    const dropped = [];
    for (const [field, shape] of fieldsOf(type).filter(([, { member }]) => member)) {
      const leaves = new Map();
      const props = { name: 'sample', tags: {}, ...least, ...base, [field]: sample(shape, field, leaves) };
      const change = {
        id: 'arn:aws:x:::sample',
        wanted: props,
        actual: { tags: {} },
        fields: new Set([field]),
        staleTags: [],
      };
      const created = await requestsOf((aws) =>
        type.create(aws, props, { installation: 'here', token: 'once' }),
      );
      const sent = type.inPlace.includes(field)
        ? await requestsOf((aws) => type.configure(aws, change))
        : created;
      for (const [leaf, path] of leaves) if (!sent.includes(leaf)) dropped.push(path);
    }
    expect(dropped).toEqual([]);
  },
);

describe('what AWS reports', () => {
  const port = { type: 'object', properties: { port: { type: 'integer' }, protocol: { type: 'string' } } };
  const ports = { type: 'array', items: port };
  const variables = { type: 'object', additionalProperties: { type: 'string' } };

  test.each([
    [
      'filled out and reordered',
      ports,
      [{ port: 1 }, { port: 2 }],
      [{ port: 2, protocol: 'tcp' }, { port: 1 }],
      true,
    ],
    ['with an item more', ports, [{ port: 1 }], [{ port: 1 }, { port: 2 }], false],
    ['with one item for two', ports, [{ port: 1 }, { port: 1 }], [{ port: 1 }], false],
    ['with a variable more', variables, { A: '' }, { A: '', B: '1' }, false],
    ["left to AWS's choice", { type: 'integer' }, undefined, 30, true],
    ['as it is when unset', { type: 'integer', unset: 30 }, undefined, 30, true],
    ['set by hand', { type: 'integer', unset: 30 }, undefined, 60, false],
    ['added by hand', { ...ports, unset: [] }, undefined, [{ port: 1 }], false],
    ['as nothing, for false', { type: 'boolean' }, false, undefined, true],
    ['respelled', { json: true }, '{"Action":["a"],"Sid":""}', '{ "Action": "a" }', true],
  ])('%s', (_what, shape, wanted, actual, same) => expect(covers(shape, wanted, actual)).toBe(same));
});
