/** The `Outputs` section. An export becomes a resource, since its name is a claim. */

import { referencesIn } from '../model/deferred.ts';
import type { JsonObject } from '../model/json.ts';
import { runAtOnce } from '../model/steps.ts';
import { type Fields, Resource, type Term } from '../resources/kit/template.ts';
import { applyTable, resourceIn } from '../resources/kit/template-rules.ts';
import type { Conditions } from './conditions.ts';
import { withSecretsUnresolved } from './dynamic-references.ts';
import type { Evaluator } from './evaluate.ts';
import { membersOf, sectionOf } from './sections.ts';

const KEYS = ['Value', 'Export', 'Condition', 'Description'];

export interface Outputs {
  values: Fields;
  /** Those whose condition is false. */
  unwanted: Set<string>;
  exports: Resource[];
}

export function readOutputs(template: JsonObject, evaluator: Evaluator, conditions: Conditions): Outputs {
  const { context, scope } = evaluator;
  const outputs: Outputs = { values: new Map(), unwanted: new Set(), exports: [] };
  for (const { id, at, written } of membersOf(
    runAtOnce(sectionOf(template, 'Outputs', evaluator)),
    KEYS,
    context.issues,
  )) {
    if (!conditions.allow(written, at)) {
      outputs.unwanted.add(id);
      continue;
    }
    const value = evaluator.evaluate(written.Value, [...at, 'Value']);
    if (written.Value == null) context.complain(value, 'is required');
    const isShown = scope.files.length === 0 && typeof value.value === 'string';
    outputs.values.set(id, isShown ? { ...value, value: withSecretsUnresolved(String(value.value)) } : value);
    const declared = evaluator.evaluate(written.Export, [...at, 'Export']);
    if (declared.value === undefined) continue;
    const exported = new Resource(`export:${scope.prefix}${id}`, 'export', declared.at, context);
    applyTable({ Name: 'name' }, declared, exported);
    exported.set('value', value);
    outputs.exports.push(exported);
  }
  return outputs;
}

/** Any stack of the account may import an export, and build in what it names. */
export function share(exported: Resource, byKey: ReadonlyMap<string, Resource>): void {
  const mentioned = (term: Term | undefined): Resource[] =>
    referencesIn(typeof term?.value === 'string' ? term.value : '').flatMap(({ of }) => byKey.get(of) ?? []);
  const name = exported.get('name');
  if (name && mentioned(name).length > 0)
    exported.context.complain(name, 'must be known before anything is built');
  const value = exported.get('value');
  // An attribute may only hand on what a field refers to, as an attachment's does its secret.
  const handedOn = referencesIn(typeof value?.value === 'string' ? value.value : '').flatMap(
    ({ of, attribute }) => {
      const field = attribute.includes('.') ? undefined : byKey.get(of)?.get(attribute);
      return (field && byKey.get(resourceIn(field) ?? '')) ?? [];
    },
  );
  for (const each of [exported, ...mentioned(value), ...handedOn]) each.fallBack('shared', 'true');
}
