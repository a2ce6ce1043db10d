/** The `Conditions` and `Rules` sections. */

import { indexBy } from '../model/collections.ts';
import { isDeferred, type Reference, referencesIn } from '../model/deferred.ts';
import { ExpressionError, type Value } from '../model/functions.ts';
import {
  canonicalJson,
  type Json,
  type JsonObject,
  mapStrings,
  own,
  type Path,
  sameJson,
} from '../model/json.ts';
import { runAtOnce } from '../model/steps.ts';
import { PARAMS } from '../resources/kit/template.ts';
import { didYouMean } from '../spec/issues.ts';
import { withSecretsUnresolved } from './dynamic-references.ts';
import type { Evaluator } from './evaluate.ts';
import { argumentsOf, type Invocation, invocationOf } from './invocation.ts';
import type { Entry } from './loops.ts';
import { mappingAt, sectionOf } from './sections.ts';
import { plainValue } from './terms.ts';

const items = (value: Value): string[] => [value].flat();

const COMPARISONS: Readonly<Record<string, (left: Value, right: Value) => boolean>> = {
  'Fn::Equals': sameJson,
  'Fn::Contains': (list, text) => items(list).includes(String(text)),
  'Fn::EachMemberEquals': (list, text) => items(list).every((item) => item === text),
  'Fn::EachMemberIn': (list, allowed) => {
    const set = new Set(items(allowed));
    return items(list).every((item) => set.has(item));
  },
};

export class Conditions {
  private readonly written: ReadonlyMap<string, Entry>;
  private readonly decided = new Map<string, boolean>();
  private readonly underWay = new Set<string>();

  constructor(
    template: JsonObject,
    private readonly evaluator: Evaluator,
  ) {
    this.written = indexBy(runAtOnce(sectionOf(template, 'Conditions', evaluator)), ({ key }) => key);
  }

  holds(name: string): boolean {
    const known = this.decided.get(name);
    if (known !== undefined) return known;
    const entry = this.written.get(name);
    if (!entry && (this.evaluator.scope.incomplete || isDeferred(name)))
      return this.evaluator.context.assume(name);
    if (!entry)
      throw new ExpressionError(`there is no condition "${name}"${didYouMean(name, this.written.keys())}`);
    if (this.underWay.has(name))
      throw new ExpressionError(
        `these conditions depend on each other: ${[...this.underWay, name].join(' -> ')}`,
      );
    this.underWay.add(name);
    const result = this.test(entry.written, entry.at);
    this.underWay.delete(name);
    this.decided.set(name, result);
    return result;
  }

  /** The condition of a resource or an output, if it has one. */
  nameIn({ Condition: written }: JsonObject, at: Path): string | undefined {
    return written == null
      ? undefined
      : this.evaluator.nameIn(written, [...at, 'Condition'], "must be a condition's name");
  }

  /** Whether a resource or an output is wanted. */
  allow(member: JsonObject, at: Path): boolean {
    const decide = (): boolean => {
      const name = this.nameIn(member, at);
      return name === undefined || this.holds(name);
    };
    return this.evaluator.context.attempt([...at, 'Condition'], decide) ?? false;
  }

  checkRules(template: JsonObject): void {
    const { context, scope } = this.evaluator;
    const rules = mappingAt(template.Rules, [...scope.at, 'Rules'], context.issues);
    for (const [name, rule] of Object.entries(rules)) {
      const at = [...scope.at, 'Rules', name];
      const { RuleCondition, Assertions } = mappingAt(rule, at, context.issues);
      if (/"(Fn::|!)(RefAll|ValueOf|ValueOfAll)":/.test(canonicalJson(rule))) {
        context.warn(at, 'was not checked: Dibs has no Fn::RefAll, Fn::ValueOf or Fn::ValueOfAll');
      } else if (this.readsBuild(rule)) {
        context.warn(at, 'was not checked: it reads a parameter that only the build gives');
      } else if (RuleCondition == null || this.test(RuleCondition, [...at, 'RuleCondition'])) {
        for (const [index, assertion] of [Assertions ?? []].flat().entries())
          this.assert(assertion, [...at, 'Assertions', index]);
      }
    }
  }

  private readsBuild(rule: Json | undefined): boolean {
    const names = [...canonicalJson(rule).matchAll(/"!?Ref":"(\w+)"/g)];
    return names.some(
      ([, name = '']) => this.passedFromBuild(this.evaluator.scope.parameters.get(name)).length > 0,
    );
  }

  private assert(assertion: Json, at: Path): void {
    const { issues, unanswered } = this.evaluator.context;
    const { Assert, AssertDescription: reason } = mappingAt(assertion, at, issues);
    const before = unanswered.length + issues.count();
    if (!this.test(Assert, [...at, 'Assert']) && unanswered.length + issues.count() === before)
      issues.add(at, `the parameters break this rule${typeof reason === 'string' ? `: ${reason}` : ''}`);
  }

  private test(written: Json | undefined, at: Path): boolean {
    const decide = (): boolean => {
      const invocation = invocationOf(written, at, true);
      const result = invocation && this.invoke(invocation);
      if (result !== undefined) return result;
      const value = this.known(this.operand(written, at), at);
      if (isDeferred(value)) return this.evaluator.context.assume(canonicalJson(value));
      if (value === 'true' || value === 'false') return value === 'true';
      throw new ExpressionError('must be Fn::Equals, Fn::And, Fn::Or, Fn::Not or Condition');
    };
    return this.evaluator.nested(at, decide) ?? false;
  }

  private invoke(invocation: Invocation): boolean | undefined {
    const { name, argument, at } = invocation;
    if (name === 'Condition')
      return this.holds(this.evaluator.nameIn(argument, at, "Condition takes a condition's name"));
    if (name === 'Fn::Not') return !this.test(argumentsOf(invocation, 'condition')[0], [...at, 0]);
    if (name === 'Fn::And' || name === 'Fn::Or') {
      if (!Array.isArray(argument)) throw new ExpressionError(`${name} takes a list of conditions`);
      const results = argument.map((item, index) => this.test(item, [...at, index]));
      return name === 'Fn::And' ? !results.includes(false) : results.includes(true);
    }
    const compare = own(COMPARISONS, name);
    if (!compare) return undefined;
    const [left, right] = argumentsOf(invocation, 'value', 'value');
    const sides = [this.operand(left, [...at, 0]), this.operand(right, [...at, 1])] as const;
    if (name === 'Fn::Equals' && (this.cannotEqual(...sides, at) || this.cannotEqual(sides[1], sides[0], at)))
      return false;
    const values = [this.known(sides[0], [...at, 0]), this.known(sides[1], [...at, 1])] as const;
    if (compare(...values)) return true;
    return isDeferred(values) && this.evaluator.context.assume(canonicalJson([name, ...values]));
  }

  /** What the build will give, of the values that were passed to a nested template. */
  private passedFromBuild(value: Value | undefined): Reference[] {
    const { prefix } = this.evaluator.scope;
    return referencesIn(value).filter(({ of }) => of !== PARAMS && of !== '' && !of.startsWith(prefix));
  }

  /** Decides a comparison with a value that only the build gives: it is never empty, and a new id or ARN equals no literal. */
  private cannotEqual(value: Value, other: Value, at: Path): boolean {
    const built = this.passedFromBuild(value);
    if (built.length === 0 || this.passedFromBuild(other).length > 0) return false;
    return this.known(other, at) === '' || built.some(({ attribute }) => /^(id|arn)$/.test(attribute));
  }

  /** As in CloudFormation, a reference to a secret is compared as it is written. */
  private operand(written: Json | undefined, at: Path): Value {
    const term = this.evaluator.evaluate(written, at);
    const value = term.value === undefined ? '' : plainValue(term, 'what a condition compares');
    return mapStrings(value, withSecretsUnresolved);
  }

  private known(value: Value, at: Path): Value {
    const { context } = this.evaluator;
    return mapStrings(context.settle(value, at), (text) => context.comparable(text));
  }
}
