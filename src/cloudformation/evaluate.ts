/** Walks what a template wrote, and calls the intrinsic functions that it finds. */

import { UNKNOWN } from '../model/deferred.ts';
import { ExpressionError, type Value } from '../model/functions.ts';
import { isObject, type Json, type JsonObject, own, type Path } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import { runAtOnce } from '../model/steps.ts';
import type { Term } from '../resources/kit/template.ts';
import { didYouMean } from '../spec/issues.ts';
import type { Context } from './context.ts';
import { withDynamicReferences } from './dynamic-references.ts';
import { type Invocation, invocationOf } from './invocation.ts';
import { entriesOf } from './loops.ts';
import type { Scope } from './scope.ts';
import { mappingAt } from './sections.ts';
import { refusalOf } from './transforms.ts';

/** `at` is the place of the value that the call stands for. */
export type Intrinsic = (invocation: Invocation, evaluator: Evaluator, at: Path) => Term;

/** What `Ref` and `Fn::GetAtt` give for a resource. Undefined if no resource has that id. */
export type ResourceValues = (id: string, attribute?: string) => Value | undefined;

/** Conditions name each other, so they can nest deeper than the text does. */
const MAX_DEPTH = 4 * LIMITS.nesting;

export class Evaluator {
  readonly mappings: JsonObject;
  resourceValue: ResourceValues = () => undefined;
  resourceIds: readonly string[] = [];
  /** Whether the named condition holds. */
  holds: (name: string) => boolean = () => false;

  constructor(
    template: JsonObject,
    readonly scope: Scope,
    readonly context: Context,
    private readonly intrinsics: Readonly<Record<string, Intrinsic>>,
  ) {
    const at = [...scope.at, 'Mappings'];
    this.mappings = mappingAt(template.Mappings, at, context.issues);
    const included = this.mappings['Fn::Transform'];
    if (included) context.issues.add([...at, 'Fn::Transform'], refusalOf(included));
  }

  /** Never throws for the template's faults: it reports them, and gives `UNKNOWN` in their place. */
  evaluate(written: Json | undefined, at: Path): Term {
    return this.nested(at, () => this.walk(written, at)) ?? { at, value: UNKNOWN };
  }

  /** A name, or other text that only the language extensions let a function work out. */
  nameIn(written: Json | undefined, at: Path, otherwise: string): string {
    if (typeof written === 'string') return written;
    const { value } = this.scope.extended ? this.evaluate(written, at) : { value: undefined };
    if (typeof value !== 'string') throw new ExpressionError(otherwise);
    return this.context.literal(value, at);
  }

  /** One step further in. Undefined if that step is at fault. */
  nested<Result>(at: Path, work: () => Result): Result | undefined {
    if (this.context.depth >= MAX_DEPTH)
      this.context.issues.stop(at, `functions and conditions nest deeper than ${MAX_DEPTH} levels`);
    this.context.spend('', at);
    this.context.depth += 1;
    const result = this.context.attempt(at, work);
    this.context.depth -= 1;
    return result;
  }

  private walk(written: Json | undefined, at: Path): Term {
    if (written == null) return { at, value: undefined };
    if (Array.isArray(written)) {
      const items = written.map((item, index) => this.evaluate(item, [...at, index]));
      return { at, value: items.filter((item) => item.value !== undefined) };
    }
    if (!isObject(written)) {
      const value = withDynamicReferences(this.context.spend(String(written), at), at, this.context);
      return typeof written === 'string' ? { at, value } : { at, value, scalar: written };
    }
    const invocation = invocationOf(written, at, false);
    if (invocation) return this.invoke(invocation, at);
    const entries = runAtOnce(entriesOf(written, at, this)).map((entry): [string, Term] => [
      this.context.spend(entry.key, at),
      this.evaluate(entry.written, entry.at),
    ]);
    return { at, value: new Map(entries) };
  }

  private invoke(invocation: Invocation, at: Path): Term {
    const { name } = invocation;
    const intrinsic = own(this.intrinsics, name);
    if (intrinsic) return intrinsic(invocation, this, at);
    if (name === 'Fn::Transform') throw new ExpressionError(refusalOf(invocation.argument));
    throw new ExpressionError(`${name} cannot be used here${didYouMean(name, Object.keys(this.intrinsics))}`);
  }
}
