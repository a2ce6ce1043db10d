/** Set SEED to try other inputs, and RUNS to try more. */

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { RESERVED_CHARACTERS } from '../../src/model/deferred.ts';
import { shapeOf } from '../../src/resources/kit/shape.ts';
import { catalogue } from '../support/catalogue.ts';
import { compile, issuesIn } from './compiling.ts';
import { EXAMPLES, mutated, WORDS } from './mutations.ts';

const runs = (count) => ({
  seed: Number(process.env.SEED ?? 1),
  numRuns: count * Number(process.env.RUNS ?? 1),
});

function expectResultOrLocatedError(body) {
  const lines = typeof body === 'string' ? body.split(/\r\n?|\n/).length : body.length + 1;
  for (const { line, message } of issuesIn(body)) {
    expect(line).toBeGreaterThanOrEqual(1);
    expect(line).toBeLessThanOrEqual(lines);
    expect(message).not.toMatch(RESERVED_CHARACTERS);
    expect(message).not.toMatch(/^$|^Invalid |unknown\(\)|\[object /);
  }
}

describe('the parser gives a result or a located error', () => {
  it('for any bytes', () => {
    fc.assert(fc.property(fc.uint8Array(), expectResultOrLocatedError), runs(300));
  });

  it('for any mix of YAML syntax', () => {
    const syntax = fc.constantFrom(
      ...'\n\n\r\t  "\'{}[],#|>?%\\',
      ': ',
      '- ',
      '---',
      '...',
      '&a ',
      '*a',
      '<<: ',
      '!x ',
      '!!str ',
      'spec',
      'stack',
      'resources',
      '__proto__',
    );
    const text = fc.array(fc.oneof({ arbitrary: syntax, weight: 5 }, fc.constantFrom(...WORDS).map(String)), {
      size: 'medium',
      maxLength: 30,
    });
    fc.assert(
      fc.property(text, (parts) => expectResultOrLocatedError(parts.join(''))),
      runs(1500),
    );
  });

  it('for any change to a good spec', () => {
    const specs = fc.oneof(...[...EXAMPLES.keys()].map(mutated));
    fc.assert(
      fc.property(specs, (spec) => expectResultOrLocatedError(JSON.stringify(spec, null, 1))),
      runs(500),
    );
  });
});

it('every type has an example', () => {
  expect([...EXAMPLES.keys()].sort()).toEqual(catalogue.names.sort());
});

it.each([...EXAMPLES.keys()])('the schema of %s leaves its own output as it is', (name) => {
  const { resources, update, replace } = EXAMPLES.get(name);
  const examples = [{}, update, replace].map((change) => [
    { stack: 'shop', resources: { ...resources, subject: { ...resources.subject, ...change } } },
  ]);
  for (const [spec] of examples) expect(issuesIn(spec)).toEqual([]);
  const idempotent = (spec) => {
    if (issuesIn(spec).length > 0) return;
    for (const { type, props } of compile(spec).nodes)
      expect(catalogue.get(type).schema.parse(props)).toEqual(props);
  };
  fc.assert(fc.property(mutated(name), idempotent), { ...runs(20), examples });

  // Chance seldom pairs a field with a word that it respells, so each text field tries them all.
  const { schema } = catalogue.get(name);
  const { props } = compile({ resources }).nodes.find((node) => node.key === 'subject');
  for (const [field, shape] of Object.entries(shapeOf(schema).properties)) {
    if ((shape.items ?? shape).type !== 'string') continue;
    for (const word of WORDS.map(String)) {
      const { data } = schema.safeParse({ ...props, [field]: shape.items ? [word] : word });
      if (data) expect(schema.parse(data)[field], field).toEqual(data[field]);
    }
  }
});
