import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { convertTemplate, formatSpec } from '../../src/cloudformation/index.ts';
import { readDocument } from '../../src/spec/document.ts';
import { catalogue } from '../support/catalogue.ts';
import { compile, errorsIn, errorsOf, NETWORK, PASSWORD, REGION, VPC } from './support.ts';

const convert = (template, params = {}) =>
  convertTemplate(readDocument(template), { name: 'shop', region: REGION, params, catalogue }).spec;
const built = ({ nodes, outputs, place, name }) => ({ nodes, outputs, place, name });
const withOutput = (Value, rest = {}) =>
  JSON.stringify({ ...readDocument(`Resources: {${VPC}}`).value, Outputs: { Out: { Value } }, ...rest });

describe('a converted template', () => {
  const spec = convert(NETWORK, PASSWORD);
  const text = formatSpec(spec);

  test('builds the same, also with other values for the parameters that it keeps', () => {
    expect(Object.keys(spec.params)).toEqual(['Prefix', 'Port', 'Password']);
    for (const params of [PASSWORD, { ...PASSWORD, Prefix: '10.3', Port: 8443 }])
      expect(built(compile(text, { params }))).toEqual(built(compile(NETWORK, { params })));
  });

  test('reads as if written by hand', () => {
    expect(text).toContain('\n\n  Table:\n    type: route-table\n    vpc: Vpc\n\n');
    expect(text).toContain(
      '    userData: |\n      #!/bin/sh\n      echo "${params.Password} $${HOME} $$ ${Vpc.id}"',
    );
  });

  test('holds no NoEcho value, given or default', () => {
    expect(spec.params.Password).toEqual({ secret: true });
    expect(text).not.toContain(PASSWORD.Password);
    const Parameters = { P: { Type: 'String', NoEcho: true, Default: 'hunter2' } };
    expect(formatSpec(convert(withOutput({ Ref: 'P' }, { Parameters })))).not.toContain('hunter2');
  });

  test('is refused where it would rest on a guess', () => {
    const Conditions = { Ours: { 'Fn::Equals': [{ Ref: 'AWS::AccountId' }, '1'] } };
    const errors = errorsOf(() => convert(withOutput({ 'Fn::If': ['Ours', 'a', 'b'] }, { Conditions })));
    expect(errors).toMatchObject([{ message: 'depends on ${accountId()}, which only a server can look up' }]);
  });

  test('keeps any text as it was, around and inside expressions', () => {
    const unit = fc.constantFrom(...'${}"\'\\\n\r\t #:-n0é', '${', '$${', 'null');
    const any = fc.string({ unit, maxLength: 8 });
    const Parameters = { P: { Type: 'CommaDelimitedList', Default: 'a,b' } };
    const property = fc.property(any, any, any, (before, between, after) => {
      const Value = { 'Fn::Join': ['', [before, { 'Fn::Join': [between, { Ref: 'P' }] }, after]] };
      const converted = formatSpec(convert(withOutput(Value, { Parameters })));
      expect(compile(converted).outputs.Out).toBe(`${before}a${between}b${after}`);
    });
    fc.assert(property, { seed: 6, numRuns: 200 });
  });
});

describe('no template can hang or swamp the server', () => {
  const nest = (depth, wrap, core) => (depth === 0 ? core : wrap(nest(depth - 1, wrap, core)));
  const tenfold = (A) => ({ 'Fn::Sub': ['${A}'.repeat(10), { A }] });
  const chain = (length, link) =>
    Object.fromEntries(
      Array.from({ length }, (_, at) => [
        `C${at}`,
        at ? link({ Condition: `C${at - 1}` }) : { 'Fn::Equals': [1, 1] },
      ]),
    );
  const Parameters = { P: { Type: 'String', Default: 'x'.repeat(4000) } };
  const crowded = {
    Type: 'AWS::EC2::Instance',
    Properties: { NetworkInterfaces: { 'Fn::FindInMap': ['M', 'a', 'b'] } },
  };
  const Mappings = { M: { a: { b: Array(20_000).fill('') } } };

  test.each([
    ['nested Sub', withOutput(nest(18, tenfold, 'x')), /the limit is 65536/],
    [
      'nested Sub of a parameter',
      withOutput(nest(2, tenfold, { Ref: 'P' }), { Parameters }),
      /the limit is 65536/,
    ],
    ['nested Base64', withOutput(nest(55, (inner) => ({ 'Fn::Base64': inner }), 'x')), /the limit is 65536/],
    ['many long texts', withOutput(Array(2000).fill(nest(4, tenfold, 'xxxxx'))), /expands to more than/],
    [
      'a long list, many times',
      withOutput(Array(5000).fill({ 'Fn::FindInMap': ['M', 'a', 'b'] }), { Mappings }),
      /expands to more than/,
    ],
    [
      'many small mappings',
      {
        Mappings: { M: { a: { b: Array(1000).fill({}) } } },
        Resources: Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`R${at}`, crowded])),
      },
      /expands to more than/,
    ],
    [
      'a long chain of conditions',
      withOutput(
        { 'Fn::If': ['C9999', 1, 2] },
        { Conditions: chain(10_000, (other) => ({ 'Fn::Not': [other] })) },
      ),
      /nest deeper than/,
    ],
  ])('%s', (_name, template, message) => expect(errorsIn(template).join()).toMatch(message));

  test('conditions that double are each decided once, and a pattern that backtracks does not', () => {
    const Conditions = chain(60, (other) => ({ 'Fn::And': [other, other] }));
    expect(compile(withOutput({ 'Fn::If': ['C59', 1, 2] }, { Conditions })).outputs.Out).toBe('1');
    const P = { ...Parameters.P, AllowedPattern: '(x+x+)+y' };
    expect(errorsIn(withOutput('a', { Parameters: { P } })).join()).toMatch(/must match/);
  });

  test('any input gives a stack or located errors', () => {
    const original = readDocument(NETWORK).value;
    const pathsIn = (value, path) =>
      typeof value === 'object' && value
        ? Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])])
        : [];
    const word = fc.constantFrom(
      ...[
        '',
        '0',
        '-1',
        'true',
        'tcp',
        'Vpc',
        'Host',
        'Records',
        'Password',
        'IsProd',
        'AWS::NoValue',
        'toString',
      ],
      ...[
        'Vpc.Ipv6CidrBlocks',
        '${Vpc}',
        '${',
        '{{resolve:ssm:/stage}}',
        'AWS::EC2::VPC',
        'CommaDelimitedList',
      ],
    );
    const names =
      'Ref GetAtt Sub Join Select Split Base64 GetAZs Cidr FindInMap If ImportValue Equals Not Condition';
    const key = fc.constantFrom(...names.split(' ').map((name) => `!${name}`), 'Key', 'toString');
    const { junk } = fc.letrec((tie) => ({
      junk: fc.oneof(
        { maxDepth: 4 },
        word,
        fc.constant(null),
        fc.array(tie('junk'), { maxLength: 3 }),
        fc.tuple(key, tie('junk')).map(([name, value]) => ({ [name]: value })),
      ),
    }));
    const edits = fc.array(fc.tuple(fc.constantFrom(...pathsIn(original, [])), junk), {
      minLength: 1,
      maxLength: 3,
    });
    let refused = 0;
    const property = fc.property(edits, (changes) => {
      const template = structuredClone(original);
      for (const [path, value] of changes) {
        const holder = path.slice(0, -1).reduce((inner, step) => inner?.[step], template);
        if (holder && typeof holder === 'object' && (!Array.isArray(holder) || path.at(-1) in holder))
          holder[path.at(-1)] = structuredClone(value);
      }
      const errors = errorsOf(() => compile(JSON.stringify(template, null, 1), { params: PASSWORD }));
      refused += Math.sign(errors.length);
      for (const { line, path, message } of errors) {
        expect(line > 1 && path !== '', `${path}: ${message}`).toBe(true);
        expect(message).not.toMatch(/[\uFDD0\uFDD1]|correct-horse|\[object /);
      }
    });
    const numRuns = Number(process.env.DIBS_TEST_RUNS ?? 150);
    fc.assert(property, { seed: 6, numRuns });
    expect(refused).toBeGreaterThan(numRuns / 2);
    expect(refused).toBeLessThan(numRuns);
  });
});
