/** The `Resources` section to native resources. */

import { defer, isDeferred, referencesIn, soleReference, UNKNOWN } from '../model/deferred.ts';
import { ExpressionError, type Value } from '../model/functions.ts';
import { isObject, type JsonObject, own, type Path } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import type { Steps } from '../model/steps.ts';
import { isGeneric } from '../model/type-schema.ts';
import { type Fields, PARAMS, Resource, type Siblings, textOf } from '../resources/kit/template.ts';
import { applyTable, remark } from '../resources/kit/template-rules.ts';
import { didYouMean } from '../spec/issues.ts';
import { resourceShape } from '../spec/resources.ts';
import type { Conditions } from './conditions.ts';
import type { Context } from './context.ts';
import type { Evaluator } from './evaluate.ts';
import { genericMapping, goesViaCloudControl, readGeneric, whyUnsupported, withFallBack } from './generic.ts';
import { stackId } from './intrinsics.ts';
import type { Entry } from './loops.ts';
import { type Mapping, mappingsOf } from './mappings.ts';
import { NESTED_STACK, type NestedTemplate, nestedName, readNested } from './nested.ts';
import type { Outputs } from './outputs.ts';
import { mergeRepeats } from './repeats.ts';
import { membersOf } from './sections.ts';
import { plainValue } from './terms.ts';
import { UPDATE_POLICIES } from './update-policies.ts';
import { type Ends, endsOf, waitFor } from './waits.ts';

const KEYS = [
  'Type',
  'Properties',
  'Condition',
  'DependsOn',
  'DeletionPolicy',
  'UpdateReplacePolicy',
  'UpdatePolicy',
  'CreationPolicy',
  'Metadata',
  'Description',
];
/** What CloudFormation has no word for, under `Metadata.Dibs`, where it passes over it. */
const OWN_METADATA = { Shared: 'shared', CloudControl: remark };
/** It tells AWS which constructs an app uses, and makes nothing. */
export const CDK_METADATA = 'AWS::CDK::Metadata';
/** With `ignoreCfnHelpers` these are left out, since the scripts that would signal them fail. */
const WAIT_CONDITION = /^AWS::CloudFormation::WaitCondition(Handle)?$/;

/** A template whose sections have been read. */
export interface Opened {
  resources: Resources;
  outputs: Outputs;
}

export interface Declared {
  /** Its key: the logical id, after those of the stacks that it is nested in. */
  id: string;
  logicalId: string;
  at: Path;
  written: JsonObject;
  typeName: string;
  readonly mapping: Mapping | undefined;
  /** The others of its template whose values it reads. */
  reads: Set<Declared>;
  /** For a nested stack, once it has been asked for. It stays unopened if it is at fault, or not to be had yet. */
  nested?: { opened?: Opened; tags?: Fields };
}

/** The native resources that stand for one logical id. */
interface Group extends Ends {
  all: Resource[];
}

function canonicalName(name: string): string {
  return name.toLowerCase().replace(/\.$/, '');
}

function siblingsOf(builders: ReadonlyMap<string, Resource>, context: Context): Siblings {
  const byName = new Map<string, Resource>();
  for (const builder of builders.values()) {
    const name = builder.get('name')?.value;
    const known =
      typeof name === 'string' && context.attempt(builder.at, () => context.peek(name, builder.at));
    if (known) byName.set(`${builder.type} ${canonicalName(String(known))}`, builder);
  }
  return {
    get(reference, type) {
      const { of = '', attribute = '' } = soleReference(reference ?? '') ?? {};
      return attribute === 'id' && builders.get(of)?.type === type ? builders.get(of) : undefined;
    },
    named: (name, type) => byName.get(`${type} ${canonicalName(name)}`),
  };
}

export class Resources {
  private readonly declared = new Map<string, Declared>();
  private readonly mappings: ReadonlyMap<string, Mapping>;
  private readonly context: Context;
  /** Those whose properties are being evaluated, innermost last. */
  private readonly readers: Declared[] = [];

  constructor(
    entries: readonly Entry[],
    private readonly evaluator: Evaluator,
    private readonly conditions: Conditions,
    private readonly open: (nested: NestedTemplate) => Opened,
  ) {
    this.context = evaluator.context;
    this.mappings = mappingsOf(this.context.inputs.catalogue.all());
    const { issues } = this.context;
    const { parameters, prefix, at } = evaluator.scope;
    const members = membersOf(entries, KEYS, issues);
    if (members.length > LIMITS.resources)
      issues.stop([...at, 'Resources'], `a stack may have at most ${LIMITS.resources} resources`);
    for (const member of members) {
      const typeName = typeof member.written.Type === 'string' ? member.written.Type.trim() : '';
      if (parameters.has(member.id)) issues.add(member.at, `"${member.id}" is also a parameter`);
      if (member.id === PARAMS) issues.add(member.at, `"${PARAMS}" cannot be a logical id`);
      const isLeftOut = this.context.inputs.ignoreCfnHelpers && WAIT_CONDITION.test(typeName);
      const native =
        isLeftOut || typeName === NESTED_STACK
          ? undefined
          : this.mappings.get(typeName.replace(/^Custom::.*/, 'Custom::*'));
      const resource = { ...member, id: prefix + member.id, typeName };
      const { context } = this;
      const generic = isGeneric(typeName) && (!native || goesViaCloudControl(resource, context));
      this.declared.set(member.id, {
        ...resource,
        logicalId: member.id,
        // Nothing is looked up for a resource whose condition is false.
        get mapping() {
          return generic ? genericMapping(typeName, context) : native;
        },
        reads: new Set(),
      });
    }
  }

  ids(): string[] {
    return [...this.declared.keys()];
  }

  /** What `Ref` gives, or with an attribute `Fn::GetAtt`. */
  valueOf(logicalId: string, attribute?: string): Value | undefined {
    const declared = this.declared.get(logicalId);
    if (!declared) return this.evaluator.scope.incomplete ? UNKNOWN : undefined;
    const { id, written, typeName, mapping } = declared;
    const condition = this.conditions.nameIn(written, declared.at);
    if (condition !== undefined && !this.conditions.holds(condition))
      throw new ExpressionError(`${logicalId} is not made, because its condition ${condition} is false`);
    this.readers.at(-1)?.reads.add(declared);
    if (typeName === NESTED_STACK) return this.outputOf(declared, attribute);
    if (!mapping) return WAIT_CONDITION.test(typeName) ? '' : UNKNOWN;
    const { ref = 'id', attributes = {} } = mapping;
    const source = attribute === undefined ? ref : own(attributes, attribute);
    if (typeof source === 'string') return defer({ of: id, attribute: source });
    if (source) return source(id, isObject(written.Properties) ? written.Properties : {});
    if (mapping.otherAttributes) return mapping.otherAttributes(id, attribute ?? '');
    const names = Object.keys(attributes);
    const hint = didYouMean(attribute ?? '', names) || `; it has ${names.join(', ') || 'none'}`;
    throw new ExpressionError(`Dibs knows no attribute "${attribute}" of ${typeName}${hint}`);
  }

  /** With the resources of all nested stacks, which can complete and repeat each other's as one template's can. */
  *translate(): Steps<{ resources: Resource[]; exports: Resource[] }> {
    const wanted = this.wanted();
    const builders = new Map<string, Resource>();
    for (const [section, declared] of wanted) {
      if (declared.typeName === NESTED_STACK) continue;
      const builder = section.reading(declared, () => section.builder(declared));
      if (builder) builders.set(builder.key, builder);
      yield;
    }
    const siblings = siblingsOf(builders, this.context);
    const mappings = new Map(wanted.map(([, { id, mapping }]) => [id, mapping]));
    const made = new Map<string, Resource[]>();
    for (const [, declared] of wanted) {
      const builder = builders.get(declared.id);
      if (!builder) continue;
      const finish = (): Resource[] | undefined => mappings.get(declared.id)?.finish?.(builder, siblings);
      made.set(
        declared.id,
        withFallBack(declared, this.context, () => this.context.attempt(builder.at, finish)) ?? [builder],
      );
      yield;
    }
    mergeRepeats(made, (id) => mappings.get(id));
    yield;
    return {
      resources: this.complete(made),
      exports: wanted.flatMap(([, { nested }]) => nested?.opened?.outputs.exports ?? []),
    };
  }

  /** Those whose condition holds, here and in nested stacks, each with its own template's section. */
  private wanted(): [Resources, Declared][] {
    return [...this.declared.values()].flatMap((declared): [Resources, Declared][] => {
      if (!this.conditions.allow(declared.written, declared.at)) return [];
      if (++this.context.resources > LIMITS.resources)
        this.context.issues.stop(declared.at, `a stack may have at most ${LIMITS.resources} resources`);
      const inner = declared.typeName === NESTED_STACK ? this.opened(declared)?.resources.wanted() : [];
      return [[this, declared], ...(inner ?? [])];
    });
  }

  private reading<Result>(reader: Declared, work: () => Result): Result {
    this.readers.push(reader);
    try {
      return work();
    } finally {
      this.readers.pop();
    }
  }

  private opened(declared: Declared): Opened | undefined {
    const { logicalId, written, at } = declared;
    if (this.readers.includes(declared)) {
      const cycle = [...this.readers.slice(this.readers.indexOf(declared)), declared];
      throw new ExpressionError(
        `these nested stacks need each other's outputs: ${cycle.map((each) => each.logicalId).join(' -> ')}`,
      );
    }
    if (!declared.nested) {
      const template = this.reading(declared, () => readNested(logicalId, written, at, this.evaluator));
      declared.nested = { opened: template && this.open(template), tags: template?.tags };
    }
    return declared.nested.opened;
  }

  private outputOf(declared: Declared, attribute: string | undefined): Value {
    const { logicalId } = declared;
    if (attribute === undefined)
      return stackId(this.context.region, nestedName(this.evaluator.scope, logicalId));
    if (!attribute.startsWith('Outputs.'))
      throw new ExpressionError(
        `a nested stack's attributes are its outputs, as in ${logicalId}.Outputs.Name`,
      );
    const opened = this.opened(declared);
    if (!opened) return UNKNOWN;
    const name = attribute.slice('Outputs.'.length);
    const { values, unwanted } = opened.outputs;
    const term = values.get(name);
    if (term) return plainValue(term, `${logicalId}.${attribute}`);
    if (opened.resources.evaluator.scope.incomplete) return UNKNOWN;
    const hint = unwanted.has(name) ? ', because its condition is false' : didYouMean(name, values.keys());
    throw new ExpressionError(`${logicalId} has no output "${name}"${hint}`);
  }

  /** Gives each resource its order and its policies, from the innermost stacks outwards. */
  private complete(made: ReadonlyMap<string, Resource[]>): Resource[] {
    const groups = new Map<Declared, Group>();
    for (const declared of this.declared.values()) {
      const { id, nested } = declared;
      const own = made.get(id);
      if (own) groups.set(declared, { all: own, first: own, last: own });
      if (!nested?.opened) continue;
      // A repeat may have given way to another stack's resource.
      const all = nested.opened.resources.complete(made).filter(({ key }) => key.startsWith(`${id}.`));
      for (const resource of all) this.inheritTags(resource, nested.tags);
      groups.set(declared, { all, ...endsOf(all) });
    }
    for (const [declared, { all }] of groups) {
      this.order(declared, groups);
      this.applyPolicies(declared, all);
    }
    return [...new Set([...groups.values()].flatMap(({ all }) => all))];
  }

  private inheritTags(resource: Resource, tags: Fields = new Map()): void {
    if (tags.size === 0) return;
    const generic = isGeneric(resource.type) ? genericMapping(resource.type, this.context) : undefined;
    if (!resourceShape(generic?.type ?? this.context.inputs.catalogue.get(resource.type)).properties?.tags)
      return;
    const { at = resource.at, value = new Map() } = resource.get('tags') ?? {};
    if (value instanceof Map) resource.fields.set('tags', { at, value: new Map([...tags, ...value]) });
  }

  private builder(declared: Declared): Resource | undefined {
    const { id, at, written, typeName, mapping } = declared;
    const { context } = this;
    if (typeName === CDK_METADATA) return undefined;
    if (!mapping && WAIT_CONDITION.test(typeName)) {
      context.warn([...at, 'Type'], `${typeName} is left out with --ignore-cfn-helpers, and nothing waits`);
      return undefined;
    }
    if (written.CreationPolicy != null)
      context.needsService([...at, 'CreationPolicy'], 'CreationPolicy', 'nothing waits for a signal');
    if (isObject(written.Metadata) && 'AWS::CloudFormation::Init' in written.Metadata) {
      const init = [...at, 'Metadata', 'AWS::CloudFormation::Init'];
      context.needsService(init, 'cfn-init', 'what this describes is not set up');
    }
    if (!mapping) {
      context.issues.add([...at, 'Type'], whyUnsupported(typeName, this.mappings.keys(), context));
      return undefined;
    }
    const builder = new Resource(id, mapping.type.name, at, context);
    const properties = this.evaluator.evaluate(written.Properties, [...at, 'Properties']);
    if (isGeneric(builder.type))
      readGeneric(declared, properties, builder, this.mappings.get(typeName), context);
    else
      withFallBack(declared, context, () =>
        applyTable(mapping.properties, properties, builder, mapping.otherProperties),
      );
    if (mapping.typeName) builder.set(mapping.typeName, { at: [...at, 'Type'], value: typeName });
    if (isObject(written.Metadata))
      applyTable(
        OWN_METADATA,
        this.evaluator.evaluate(written.Metadata.Dibs, [...at, 'Metadata', 'Dibs']),
        builder,
      );
    const updatePolicy = this.evaluator.evaluate(written.UpdatePolicy, [...at, 'UpdatePolicy']);
    const policies = mapping.updatePolicy ?? own(UPDATE_POLICIES, typeName);
    const isEmpty = updatePolicy.value instanceof Map && updatePolicy.value.size === 0;
    if (policies) applyTable(policies, updatePolicy, builder);
    else if (updatePolicy.value !== undefined && !isEmpty)
      context.complain(updatePolicy, `is not supported for ${typeName}`);
    for (const [field, value] of Object.entries(mapping.defaults ?? {})) builder.fallBack(field, value);
    return builder;
  }

  private order(declared: Declared, groups: ReadonlyMap<Declared, Group>): void {
    const { at, written } = declared;
    const { context } = this;
    const after = (other: Declared, place: Path): void => {
      for (const target of groups.get(other)?.last ?? [])
        for (const resource of groups.get(declared)?.first ?? [])
          if (resource !== target || other === declared) waitFor(resource, target, place);
    };
    const stated = this.evaluator.evaluate(written.DependsOn, [...at, 'DependsOn']);
    for (const term of stated.value === undefined
      ? []
      : Array.isArray(stated.value)
        ? stated.value
        : [stated])
      context.attempt(term.at, () => {
        const { value } = term;
        if (typeof value !== 'string' || referencesIn(context.peek(value, at)).length > 0)
          throw new ExpressionError("must be a resource's logical id");
        for (const name of [context.literals(value, term.at)].flat()) {
          const other = this.declared.get(name);
          if (other) after(other, term.at);
          else if (!isDeferred(name) && !this.evaluator.scope.incomplete)
            throw new ExpressionError(
              `there is no resource "${name}"${didYouMean(name, this.declared.keys())}`,
            );
        }
      });
    // As in CloudFormation, a nested stack starts once all of its parameters are there, and has outputs once it is whole.
    for (const other of declared.reads)
      if (other !== declared && (declared.nested || other.nested)) after(other, at);
  }

  private applyPolicies(declared: Declared, own: readonly Resource[]): void {
    const { at } = declared;
    const { context } = this;
    const [onDelete, onReplace] = ['DeletionPolicy', 'UpdateReplacePolicy'].map((key) =>
      this.policy(declared, key),
    );
    const { snapshot } = declared.mapping ?? {};
    const set = (resource: Resource, field: string): void =>
      void resource.fields.set(field, { at: [...at, 'DeletionPolicy'], value: 'true' });
    for (const each of own) {
      if (onDelete === 'Retain') set(each, 'retain');
      // One field says both, and keeping a snapshot too many loses nothing.
      if (
        snapshot &&
        (onReplace === 'Snapshot' || onDelete === 'Snapshot' || (!onDelete && snapshot.byDefault(each)))
      )
        set(each, snapshot.field);
    }
    if (onReplace === 'Retain' && onDelete !== 'Retain')
      context.issues.add(
        [...at, 'UpdateReplacePolicy'],
        'Retain is supported only beside DeletionPolicy: Retain',
      );
  }

  private policy({ written, at, mapping }: Declared, key: string): string | undefined {
    const { context } = this;
    const term = this.evaluator.evaluate(written[key], [...at, key]);
    if (term.value === undefined) return undefined;
    const policy = context.attempt(term.at, () => context.literal(textOf(term), term.at)) ?? UNKNOWN;
    if (policy === 'Snapshot' && !mapping?.snapshot)
      context.complain(term, 'is not supported: Dibs takes snapshots only of databases; use Retain');
    else if (!['Delete', 'Retain', 'RetainExceptOnCreate', 'Snapshot', UNKNOWN].includes(policy))
      context.complain(term, 'must be Delete, Retain, RetainExceptOnCreate or Snapshot');
    return policy.startsWith('Retain') ? 'Retain' : policy;
  }
}
