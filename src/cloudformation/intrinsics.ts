/** CloudFormation's functions and pseudo parameters, in terms of the native ones. */
import { dnsSuffixOf, partitionOf, stackArn } from '../model/arn.ts';
import { combine, defer, display, isDeferred, toExpression } from '../model/deferred.ts';
import { ExpressionError, joinText, type Value } from '../model/functions.ts';
import { isObject, type Json, own, type Path } from '../model/json.ts';
import { ACCOUNT_ID, type Term, textOf } from '../resources/kit/template.ts';
import { didYouMean } from '../spec/issues.ts';
import { withDynamicReferences } from './dynamic-references.ts';
import type { Evaluator, Intrinsic } from './evaluate.ts';
import { argumentsOf, type Invocation } from './invocation.ts';
import { requireExtensions } from './scope.ts';
import { plainValue, termOf } from './terms.ts';

export function stackId(region: string, stackName: string): string {
  return stackArn(region, ACCOUNT_ID, stackName);
}

const PSEUDO_PARAMETERS: Readonly<Record<string, (region: string, stackName: string) => Value | undefined>> =
  {
    'AWS::AccountId': () => ACCOUNT_ID,
    'AWS::NotificationARNs': () => [],
    'AWS::NoValue': () => undefined,
    'AWS::Partition': partitionOf,
    'AWS::Region': (region) => region,
    'AWS::StackId': stackId,
    'AWS::StackName': (_region, stackName) => stackName,
    'AWS::URLSuffix': dnsSuffixOf,
  };

function refer(name: string, evaluator: Evaluator, at: Path): Value | undefined {
  const { context, scope } = evaluator;
  const pseudo = own(PSEUDO_PARAMETERS, name);
  if (pseudo) return pseudo(context.inputs.region, scope.stackName);
  const parameter = scope.parameters.get(name);
  if (parameter !== undefined)
    return typeof parameter === 'string' ? withDynamicReferences(parameter, at, context) : parameter;
  const value = evaluator.resourceValue(name);
  if (value !== undefined) return value;
  const names = [...scope.parameters.keys(), ...evaluator.resourceIds, ...Object.keys(PSEUDO_PARAMETERS)];
  throw new ExpressionError(`there is no parameter or resource "${name}"${didYouMean(name, names)}`);
}

function attributeOf(dotted: string, evaluator: Evaluator): Value {
  const [id = '', ...attribute] = dotted.split('.');
  const value = evaluator.resourceValue(id, attribute.join('.'));
  if (value !== undefined) return value;
  throw new ExpressionError(`there is no resource "${id}"${didYouMean(id, evaluator.resourceIds)}`);
}

function termsOf<const Roles extends string[]>(
  invocation: Invocation,
  evaluator: Evaluator,
  ...roles: Roles
): { [Index in keyof Roles]: Term } {
  const terms = argumentsOf(invocation, ...roles).map((argument, index) =>
    evaluator.evaluate(argument, [...invocation.at, index]),
  );
  return terms as { [Index in keyof Roles]: Term };
}

function soleText({ name, argument, at }: Invocation, evaluator: Evaluator): string {
  return textOf(evaluator.evaluate(argument ?? '', at), `the argument of ${name}`);
}

/** A function that the native language has too, with the same arguments in the same order. */
function native(name: string, ...roles: string[]): Intrinsic {
  return (invocation, evaluator, at) => {
    const args = termsOf(invocation, evaluator, ...roles).map((term, index) =>
      plainValue(term, `the ${roles[index]} of ${invocation.name}`),
    );
    const { context } = evaluator;
    const result = context.call(name, args, at);
    return termOf(typeof result === 'string' ? withDynamicReferences(result, at, context) : result, at);
  };
}

const substitute: Intrinsic = (invocation, evaluator, at) => {
  const { argument } = invocation;
  const [first, written = {}, extra] = Array.isArray(argument) ? argument : [argument];
  const usage = 'Fn::Sub takes text, or [text, variables]';
  const template = evaluator.nameIn(first, invocation.at, usage);
  const { value: variables } = evaluator.evaluate(written ?? {}, [...invocation.at, 1]);
  if (!(variables instanceof Map) || extra !== undefined) throw new ExpressionError(usage);
  const variableValue = (name: string): Value => {
    const variable = variables.get(name);
    if (variable) return variable.value === undefined ? '' : textOf(variable, `\${${name}}`);
    return name.includes('.') ? attributeOf(name, evaluator) : (refer(name, evaluator, at) ?? '');
  };
  const { context } = evaluator;
  const parts = template.split(/\$\{(!|[^${}]*\})/).map((part, index) => {
    const value = index % 2 === 0 ? part : part === '!' ? '${' : variableValue(part.slice(0, -1).trim());
    return context.spend(value, at);
  });
  return termOf(withDynamicReferences(String(combine(parts)), at, context), at);
};

const select: Intrinsic = (invocation, evaluator, at) => {
  const [position, items] = argumentsOf(invocation, 'index', 'list');
  const { context } = evaluator;
  const index = textOf(evaluator.evaluate(position, [...invocation.at, 0]), 'the index of Fn::Select');
  if (!Array.isArray(items)) {
    const list = plainValue(evaluator.evaluate(items, [...invocation.at, 1]), 'the list of Fn::Select');
    return termOf(context.call('select', [index, list], at), at);
  }
  // Its items may be mappings or AWS::NoValue, which no native list can hold.
  const known = String(context.settle(index, at));
  if (isDeferred(known)) return { at, value: known };
  if (!/^\d+$/.test(known) || Number(known) >= items.length)
    throw new ExpressionError(`there is no item ${known} in a list of ${items.length}`);
  return evaluator.evaluate(items[Number(known)], [...invocation.at, 1, Number(known)]);
};

/** The optional last argument of `Fn::FindInMap`, and the call without it. */
function withoutDefault(invocation: Invocation): [Invocation, { written: Json | undefined }?] {
  const { argument } = invocation;
  if (!Array.isArray(argument) || argument.length !== 4) return [invocation];
  const last = argument[3];
  if (!isObject(last) || Object.keys(last).join() !== 'DefaultValue')
    throw new ExpressionError('the fourth argument of Fn::FindInMap is {DefaultValue: …}');
  return [{ ...invocation, argument: argument.slice(0, 3) }, { written: last.DefaultValue }];
}

const findInMap: Intrinsic = (invocation, evaluator, at) => {
  const path = ['Mappings'];
  const [keys, fallback] = withoutDefault(invocation);
  let found: Json | undefined = evaluator.mappings;
  for (const [index, term] of termsOf(keys, evaluator, 'map', 'key', 'second key').entries()) {
    const written = textOf(term, 'each argument of Fn::FindInMap');
    const key = String(evaluator.context.settle(written, at));
    if (isDeferred(key)) return { at, value: key };
    const level: Json | undefined = found;
    found = isObject(level) ? own(level, key) : undefined;
    // A default stands in for a key, and not for a whole map.
    if (found === undefined && fallback && index > 0)
      return evaluator.evaluate(fallback.written ?? '', [...invocation.at, 3, 'DefaultValue']);
    if (found === undefined) {
      const source = written === key ? '' : ` (from ${display(written)})`;
      const hint = didYouMean(key, isObject(level) ? Object.keys(level) : []);
      throw new ExpressionError(`${path.join('.')} has no "${key}"${source}${hint}`);
    }
    path.push(key);
  }
  return { at, value: evaluator.evaluate(found ?? '', [...evaluator.scope.at, ...path]).value };
};

const choose: Intrinsic = (invocation, evaluator) => {
  const args = argumentsOf(invocation, 'condition', 'value if true', 'value if false');
  const name = evaluator.nameIn(args[0], [...invocation.at, 0], "Fn::If starts with a condition's name");
  const branch = evaluator.holds(name) ? 1 : 2;
  return evaluator.evaluate(args[branch], [...invocation.at, branch]);
};

const length: Intrinsic = ({ name, argument, at: inside }, evaluator, at) => {
  requireExtensions(evaluator.scope, name);
  const { value } = evaluator.evaluate(argument, inside);
  const items = typeof value === 'string' ? evaluator.context.settle(value, at) : value;
  if (Array.isArray(items)) return { at, value: String(items.length), scalar: items.length };
  if (typeof items === 'string' && isDeferred(items)) return { at, value: items };
  throw new ExpressionError('Fn::Length takes a list');
};

const toJsonString: Intrinsic = ({ name, argument, at: inside }, evaluator, at) => {
  requireExtensions(evaluator.scope, name);
  const write = ({ value, scalar }: Term): string => {
    if (scalar !== undefined) return String(scalar);
    if (typeof value === 'string') return String(evaluator.context.call('json', [value], at));
    if (!(value instanceof Map)) return value ? `[${joinText(value.map(write), ',')}]` : 'null';
    const members = [...value].filter(([, term]) => term.value !== undefined);
    return `{${joinText(
      members.map(([key, term]) => `${JSON.stringify(key)}:${write(term)}`),
      ',',
    )}}`;
  };
  return termOf(write(evaluator.evaluate(argument, inside)), at);
};

const getAttribute: Intrinsic = ({ argument, at: inside }, evaluator, at) => {
  const parts = plainValue(evaluator.evaluate(argument, inside), 'the argument of Fn::GetAtt');
  const dotted = [evaluator.context.settle(parts, at)].flat().join('.');
  return termOf(isDeferred(dotted) ? dotted : attributeOf(dotted, evaluator), at);
};

const getZones: Intrinsic = (invocation, evaluator, at) => {
  const { context } = evaluator;
  const region = context.settle(soleText(invocation, evaluator), at);
  if (region !== '' && region !== context.inputs.region && !isDeferred(region))
    throw new ExpressionError(`Fn::GetAZs knows only the stack's own region, ${context.inputs.region}`);
  return termOf(context.call('zones', [], at), at);
};

export const INTRINSICS: Readonly<Record<string, Intrinsic>> = {
  Ref: ({ argument, at: inside }, evaluator, at) => {
    const name = evaluator.nameIn(argument, inside, 'Ref takes the name of a parameter or resource');
    const value = isDeferred(name) ? name : refer(name.trim(), evaluator, at);
    return termOf(value && evaluator.context.spend(value, at), at);
  },
  // Left undone, because user data is wanted as plain text.
  'Fn::Base64': (invocation, evaluator, at) => {
    const encoded = defer({ call: 'base64', args: [toExpression(soleText(invocation, evaluator))] });
    return termOf(evaluator.context.spend(encoded, at), at);
  },
  'Fn::Cidr': native('cidrs', 'range', 'count', 'host bits'),
  'Fn::FindInMap': findInMap,
  'Fn::GetAtt': getAttribute,
  'Fn::GetAZs': getZones,
  'Fn::If': choose,
  'Fn::ImportValue': (invocation, evaluator, at) =>
    termOf(evaluator.context.call('import', [soleText(invocation, evaluator)], at), at),
  'Fn::Join': native('join', 'separator', 'list'),
  'Fn::Length': length,
  'Fn::Select': select,
  'Fn::Split': native('split', 'separator', 'text'),
  'Fn::Sub': substitute,
  'Fn::ToJsonString': toJsonString,
};
