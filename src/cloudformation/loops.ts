/** `Fn::ForEach`: a fragment of a template, once for each item of a list. */
import { isDeferred, UNKNOWN } from '../model/deferred.ts';
import { ExpressionError } from '../model/functions.ts';
import { isObject, type Json, type JsonObject, type Path } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import type { Steps } from '../model/steps.ts';
import type { Term } from '../resources/kit/template.ts';
import type { Context } from './context.ts';
import { argumentsOf } from './invocation.ts';
import { requireExtensions, type Scope } from './scope.ts';
import { plainValue } from './terms.ts';

const LOOP = /^Fn::ForEach::/;

export interface Entry {
  key: string;
  /** Where it was written, which for a loop's is the same in each round. */
  at: Path;
  written: Json | undefined;
}

/** What a loop needs of its template. */
export interface Looping {
  scope: Scope;
  context: Context;
  evaluate(written: Json | undefined, at: Path): Term;
}

interface Round {
  identifier: string;
  item: string;
  spend(text: string): string;
}

function fill(text: string, { identifier, item, spend }: Round, asText = (value: string) => value): string {
  const parts = text.split(/([$&]\{[^${}]*\})/).map((part, index) => {
    if (index % 2 === 0 || part.slice(2, -1).trim() !== identifier) return spend(part);
    return spend(part.startsWith('&') ? item.replace(/[^A-Za-z0-9]/g, '') : asText(item));
  });
  return parts.join('');
}

/** An item is text, even where it looks like a variable of `Fn::Sub`. */
const escapedForSub = (item: string): string => item.replaceAll('${', '${!');

function substitute(written: Json | undefined, round: Round, inSub = false): Json {
  round.spend('');
  if (typeof written === 'string') return fill(written, round, inSub ? escapedForSub : undefined);
  if (Array.isArray(written))
    return written.map((item, index) => substitute(item, round, inSub && index === 0));
  if (!isObject(written)) return written ?? null;
  const entries = Object.entries(written);
  if (entries.length === 1 && (written.Ref ?? written['!Ref']) === round.identifier)
    return round.spend(round.item);
  const filled = new Map<string, Json>();
  for (const [key, value] of entries) {
    const name = fill(key, round);
    if (filled.has(name)) throw new ExpressionError(`makes the key "${name}" twice`);
    if (name === '__proto__') throw new ExpressionError('"__proto__" cannot be a key');
    filled.set(name, substitute(value, round, /^(Fn::|!)Sub$/.test(key)));
  }
  return Object.fromEntries(filled);
}

function itemsOf(collection: Json | undefined, at: Path, looping: Looping): string[] {
  const { context, scope } = looping;
  const term = looping.evaluate(collection, at);
  const items = context.literals(plainValue(term, 'the collection'), at);
  if (isDeferred(items) || term.value === UNKNOWN) {
    scope.incomplete = context.isPartial = true;
    return [];
  }
  if (!Array.isArray(items)) throw new ExpressionError('the collection must be a list, not text');
  if (items.length > LIMITS.items)
    throw new ExpressionError(`the collection has ${items.length} items; the limit is ${LIMITS.items}`);
  return items;
}

function* expand({ key: name, at, written: argument = null }: Entry, looping: Looping): Steps<Entry[]> {
  const { context, scope } = looping;
  requireExtensions(scope, 'Fn::ForEach');
  const invocation = { name: 'Fn::ForEach', argument, at };
  const [identifier, collection, fragment] = argumentsOf(invocation, 'identifier', 'collection', 'fragment');
  if (typeof identifier !== 'string' || !isObject(fragment))
    throw new ExpressionError(`${name} takes a name for each item, a list, and a mapping to repeat`);
  const spend = (text: string): string => context.spend(text, at);
  const entries: Entry[][] = [];
  for (const item of itemsOf(collection, [...at, 1], looping)) {
    const round = { identifier, item, spend };
    for (const [key, value] of Object.entries(fragment)) {
      const entry = { key: fill(key, round), at: [...at, 2, key], written: substitute(value, round) };
      entries.push(LOOP.test(key) ? yield* expand(entry, looping) : [entry]);
    }
    yield;
  }
  return entries.flat();
}

function* attemptInSteps(loop: Entry, looping: Looping): Steps<Entry[] | undefined> {
  for (const steps = expand(loop, looping); ; yield) {
    const step = looping.context.attempt(loop.at, () => steps.next());
    if (!step || step.done) return step?.value;
  }
}

/** A mapping's members, with each loop's in its place. */
export function* entriesOf(mapping: JsonObject, at: Path, looping: Looping): Steps<Entry[]> {
  const { context, scope } = looping;
  const entries = new Map<string, Entry>();
  for (const [key, written] of Object.entries(mapping)) {
    const entry = { key, at: [...at, key], written };
    const made = LOOP.test(key) ? yield* attemptInSteps(entry, looping) : [entry];
    scope.incomplete ||= !made;
    for (const each of made ?? []) {
      if (each.key === '__proto__') context.issues.add(each.at, '"__proto__" cannot be a key');
      else if (!entries.has(each.key)) entries.set(each.key, each);
      else context.issues.add(each.at, `a loop makes "${each.key}", which is there already`);
    }
  }
  return [...entries.values()];
}
