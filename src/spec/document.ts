/**
 * YAML or JSON text to a plain value that remembers its lines.
 *
 * Every scalar stays the text that was written (`1.10`, `no`, `007`), or null; the schema decides
 * later which are numbers. A local tag wraps its value: `!Ref x` reads as `{"!Ref": "x"}`.
 * Only in a template does an unquoted `yes` or `Off` become `true` or `false`, as in CloudFormation.
 *
 * The value is built from js-yaml's events because its `load` keeps no positions, stops at the first
 * duplicate key, and does not bound how much text aliases expand to.
 */

import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE } from 'js-yaml';
import {
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  type Path,
  sameJson,
} from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import { runAtOnce, type Steps } from '../model/steps.ts';
import type { SpecIssue } from '../model/wire/problem.ts';
import { failAt, parseYaml } from './syntax.ts';
import { decodeText, lineFinder } from './text.ts';
import { booleanIn, templatePathIn } from './yaml11.ts';

export interface Document {
  value: Json;
  /** The line of the deepest part of `path` that is there, and that path as its author would name it. */
  locate(path: Path): Pick<SpecIssue, 'file' | 'path' | 'line'>;
  /** Faults that did not stop the reading, such as a duplicate key. */
  issues: readonly SpecIssue[];
  /** Those of `issues` that are a key repeated with the very same value. */
  repeats?: ReadonlySet<SpecIssue>;
}

/** NUL and lone surrogates cannot be stored, and the two noncharacters mark deferred values. */
const FORBIDDEN = /[\0\uFDD0\uFDD1\p{Surrogate}]/u;

interface Extent {
  values: number;
  characters: number;
  depth: number;
}

/** Where each key of a mapping, or each item of a list, was written. */
type Offsets = Map<string | number, number>;

const JSON_SCALAR = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|True|TRUE|false|False|FALSE)$/;
const unquotedMembers = new WeakMap<object, Set<string | number>>();

/** Whether a member of a mapping or a list was written as a number or a boolean, with no quotes. */
export function isUnquoted(holder: object, key: string | number): boolean {
  return unquotedMembers.get(holder)?.has(key) ?? false;
}

/** The number or boolean that unquoted text is. */
export function jsonScalar(text: string): Json {
  const value = JSON.parse(text.toLowerCase());
  // Digits that a number cannot hold must not be lost.
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? text : value;
}

/** A copy of a document's value in which what was written as a number or a boolean is one, if that loses nothing. */
export function asWritten(value: Json | undefined, written: Json | undefined): Json | undefined {
  if (typeof value !== 'object' || value === null || typeof written !== 'object' || written === null)
    return value;
  const member = (item: Json | undefined, key: string | number): Json | undefined => {
    if (typeof item !== 'string') return asWritten(item, (written as JsonObject)[key]);
    const scalar = isUnquoted(written, key) && JSON_SCALAR.test(item) ? JSON.parse(item.toLowerCase()) : item;
    return String(scalar) === item ? scalar : item;
  };
  return Array.isArray(value) ? (value.map(member) as Json[]) : mapValues(value, member);
}

class Builder {
  readonly issues: SpecIssue[] = [];
  readonly repeats = new Set<SpecIssue>();
  /** Whether any of it would be read otherwise in a template. */
  dependsOnDialect = false;
  readonly offsets = new Map<object, Offsets>();
  private readonly anchors = new Map<string, Extent & { value: Json; unquoted: boolean }>();
  private readonly total: Extent = { values: 0, characters: 0, depth: 0 };
  private readonly path: (string | number)[] = [];
  private next = 0;
  private offset = 0;
  /** Of the node that was read last. */
  private unquoted = false;
  /** Under `Fn::ToJsonString`, where `5` is not `"5"`. */
  private inJson = false;

  constructor(
    private readonly text: string,
    private readonly events: readonly Event[],
    private readonly lineAt: (offset: number) => number,
    private readonly templatePath?: Path,
  ) {}

  /** The one document that is not empty, and where it starts. */
  root(): { value: Json; offset: number } {
    let root: { value: Json; offset: number } | undefined;
    while (this.events[this.next++]?.type === EVENT_ID.DOCUMENT) {
      const offset = this.peekOffset();
      const value = this.atEnd() ? null : this.node();
      this.next += 1;
      if (value === null) continue;
      if (root) failAt(this.text, offset, 'a request carries one stack, and a second document starts here');
      root = { value, offset };
    }
    return root ?? failAt(this.text, 0, 'the spec is empty');
  }

  private atEnd(): boolean {
    return this.events[this.next]?.type === EVENT_ID.POP;
  }

  private peekOffset(): number {
    const event = this.events[this.next] as { start?: number; valueStart?: number; anchorStart?: number };
    this.offset = Math.max(this.offset, event.start ?? event.valueStart ?? event.anchorStart ?? 0);
    return this.offset;
  }

  private fail(message: string): never {
    return failAt(this.text, this.offset, message, this.path);
  }

  private count({ values, characters, depth }: Extent): void {
    this.total.values += values;
    this.total.characters += characters;
    this.total.depth = Math.max(this.total.depth, this.path.length + depth);
    if (this.total.values > LIMITS.values) this.fail(`the spec expands to more than ${LIMITS.values} values`);
    if (this.total.characters > LIMITS.expandedText)
      this.fail(`the spec expands to more than ${LIMITS.expandedText} characters`);
    if (this.total.depth > LIMITS.nesting) this.fail(`the spec nests deeper than ${LIMITS.nesting} levels`);
  }

  /** The path from the top of the template, while it is inside one. */
  private pathInTemplate(): Path | undefined {
    const { templatePath: top, path } = this;
    return top?.every((step, index) => step === path[index]) ? path.slice(top.length) : undefined;
  }

  /** Keys are names, except those that `Fn::FindInMap` compares with values. */
  private respelled(text: string, isKey: boolean): string {
    const meant = booleanIn(text) ?? text;
    if (meant === text) return text;
    this.dependsOnDialect = true;
    const path = this.pathInTemplate();
    return path && (!isKey || (path[0] === 'Mappings' && path.length > 1)) ? meant : text;
  }

  private inside<Result>(name: string, read: () => Result): Result {
    if (this.inJson || (name !== 'Fn::ToJsonString' && name !== '!ToJsonString')) return read();
    this.dependsOnDialect = true;
    this.inJson = this.pathInTemplate() !== undefined;
    const result = read();
    this.inJson = false;
    return result;
  }

  private node(isKey: boolean = false): Json {
    this.peekOffset();
    const event = this.events[this.next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return null;
    const anchor = event.anchorStart < 0 ? '' : this.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      const target =
        this.anchors.get(anchor) ??
        this.fail(`*${anchor} has no anchor before it; quote text that starts with "*"`);
      this.count(target);
      this.unquoted = target.unquoted;
      return target.value;
    }
    const before = { ...this.total };
    this.total.depth = 0;
    const tag = event.tagStart < 0 ? '' : this.text.slice(event.tagStart, event.tagEnd);
    let value: Json;
    if (event.type === EVENT_ID.SCALAR) {
      value = getScalarValue(this.text, event);
      if (FORBIDDEN.test(value)) this.fail('the text holds a NUL or another character that is not allowed');
      if (event.style === SCALAR_STYLE.PLAIN && tag !== '!!str' && /^(?:~|null|Null|NULL|)$/.test(value))
        value = null;
      else if (event.style === SCALAR_STYLE.PLAIN && tag === '') value = this.respelled(value, isKey);
    } else {
      value = this.inside(tag, () => (event.type === EVENT_ID.SEQUENCE ? this.sequence() : this.mapping()));
      this.next += 1;
    }
    this.count({ values: 1, characters: typeof value === 'string' ? value.length : 0, depth: 0 });
    if (/^![^!]/.test(tag)) value = { [tag]: value };
    const isPlain = event.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN && tag !== '!!str';
    this.unquoted = isPlain && typeof value === 'string' && JSON_SCALAR.test(value);
    if (this.inJson && this.unquoted && !isKey) value = jsonScalar(String(value));
    if (anchor) {
      const { values, characters, depth } = this.total;
      const extent = { values: values - before.values, characters: characters - before.characters };
      this.anchors.set(anchor, {
        value,
        unquoted: this.unquoted,
        ...extent,
        depth: depth - this.path.length,
      });
    }
    this.total.depth = Math.max(this.total.depth, before.depth);
    return value;
  }

  private child(step: string | number): Json {
    this.path.push(step);
    const value = this.inside(String(step), () => this.node());
    this.path.pop();
    return value;
  }

  private sequence(): Json[] {
    const items: Json[] = [];
    const offsets = new Map<number, number>();
    const unquoted = new Set<number>();
    while (!this.atEnd()) {
      offsets.set(items.length, this.peekOffset());
      items.push(this.child(items.length));
      if (this.unquoted) unquoted.add(items.length - 1);
    }
    if (unquoted.size > 0) unquotedMembers.set(items, unquoted);
    if (items.length > 0) this.offsets.set(items, offsets);
    return items;
  }

  private mapping(): JsonObject {
    const entries = new Map<string, Json | undefined>();
    const offsets = new Map<string, number>();
    const merged: Offsets = new Map();
    const unquoted = new Set<string>();
    while (!this.atEnd()) {
      const offset = this.peekOffset();
      const written = this.node(true);
      if (typeof written !== 'string') this.fail('a key must be text; quote it');
      if (written.length > LIMITS.keyLength) this.fail(`a key takes at most ${LIMITS.keyLength} characters`);
      // To YAML it is part of the key, which would land in the wrong mapping.
      if (written.startsWith('\u00A0')) this.fail('this line is indented with non-breaking spaces');
      const key = written.trim();
      if (key === '__proto__') this.fail('"__proto__" cannot be a key');
      const value = this.child(key);
      // With no plain space after the colon, YAML reads `{a: b}` as one key with no value.
      if (value === null && key.includes(':\u00A0')) this.fail('a non-breaking space follows a colon');
      if (key === '<<') this.merge(value, entries, merged, unquoted);
      else if (offsets.has(key))
        this.duplicate(key, offsets.get(key) ?? 0, offset, sameJson(value, entries.get(key)));
      else {
        entries.set(key, value);
        offsets.set(key, offset);
        if (this.unquoted) unquoted.add(key);
        else unquoted.delete(key);
      }
    }
    const mapping = Object.fromEntries(entries);
    if (unquoted.size > 0) unquotedMembers.set(mapping, unquoted);
    if (entries.size > 0)
      this.offsets.set(mapping, merged.size > 0 ? new Map([...merged, ...offsets]) : offsets);
    return mapping;
  }

  private merge(
    value: Json,
    entries: Map<string, Json | undefined>,
    offsets: Offsets,
    unquoted: Set<string>,
  ): void {
    for (const source of [value].flat()) {
      if (!isObject(source)) this.fail('<< merges a mapping, or a list of them');
      for (const [key, item] of Object.entries(source)) {
        if (entries.has(key)) continue;
        entries.set(key, item);
        if (isUnquoted(source, key)) unquoted.add(key);
        offsets.set(key, this.offsets.get(source)?.get(key) ?? this.offset);
      }
    }
  }

  private duplicate(key: string, first: number, second: number, same: boolean): void {
    if ((same ? this.repeats.size : this.issues.length - this.repeats.size) >= LIMITS.errors) return;
    const message = `duplicate key "${key}"; it is also on line ${this.lineAt(first)}`;
    const issue = { path: formatPath([...this.path, key]), line: this.lineAt(second), message };
    this.issues.push(issue);
    if (same) this.repeats.add(issue);
  }
}

export function readDocument(input: Uint8Array | string): Document {
  return runAtOnce(readDocumentInSteps(input));
}

export function* readDocumentInSteps(input: Uint8Array | string): Steps<Document> {
  const { text, events } = parseYaml(decodeText(input));
  yield;
  const lineAt = lineFinder(text);
  let builder = new Builder(text, events, lineAt);
  let root = builder.root();
  yield;
  // Only the whole of a document tells whether it is a template.
  const templatePath = builder.dependsOnDialect && templatePathIn(root.value);
  if (templatePath) {
    builder = new Builder(text, events, lineAt, templatePath);
    root = builder.root();
  }
  const { offsets, issues, repeats } = builder;
  const locate = (path: Path): { path: string; line: number } => {
    let { value, offset }: { value: Json | undefined; offset: number } = root;
    for (const step of path) {
      if (typeof value !== 'object' || value === null) break;
      offset = offsets.get(value)?.get(step) ?? offset;
      value = (value as JsonObject)[step];
    }
    return { path: formatPath(path), line: lineAt(offset) };
  };
  return { value: root.value, locate, issues, repeats };
}

/** One member of a document, as a document of its own. */
export function subDocument(document: Document, key: string): Document {
  const inside = (path: string): string => (path.startsWith(`${key}.`) ? path.slice(key.length + 1) : path);
  const moved = new Map(document.issues.map((issue) => [issue, { ...issue, path: inside(issue.path) }]));
  return {
    value: (document.value as JsonObject)[key] ?? null,
    locate: (path) => ({ path: formatPath(path), line: document.locate([key, ...path]).line }),
    issues: [...moved.values()],
    repeats: new Set([...(document.repeats ?? [])].map((issue) => moved.get(issue) ?? issue)),
  };
}
