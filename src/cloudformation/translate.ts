/** A template's document to a native spec's, whose errors point back into the template. Pure. */

import { indexBy } from '../model/collections.ts';
import { isDibsError } from '../model/errors.ts';
import type { Value } from '../model/functions.ts';
import { isObject, type JsonObject, type Path } from '../model/json.ts';
import { mapInSteps, runAtOnce, type Steps } from '../model/steps.ts';
import type { SpecIssue } from '../model/wire/problem.ts';
import { shapeOf } from '../resources/kit/shape.ts';
import type { Fields, Resource, Term } from '../resources/kit/template.ts';
import type { Document } from '../spec/document.ts';
import { inReadingOrder } from '../spec/issues.ts';
import { withJsonScalars } from '../spec/json-fields.ts';
import { resourceShape } from '../spec/resources.ts';
import { stackSettings } from '../spec/schema.ts';
import { Conditions } from './conditions.ts';
import { Context, type TemplateInputs } from './context.ts';
import { Evaluator } from './evaluate.ts';
import { INTRINSICS } from './intrinsics.ts';
import type { NestedTemplate } from './nested.ts';
import { readOutputs, share } from './outputs.ts';
import { readParameters } from './parameters.ts';
import { type Opened, Resources } from './resources.ts';
import { rootScope, type Scope } from './scope.ts';
import { checkKeys, sectionOf } from './sections.ts';
import { readSettings } from './settings.ts';
import { originOf } from './terms.ts';
import { readTransforms } from './transforms.ts';
import { nativeText, Writer } from './writer.ts';

const SECTIONS = [
  'AWSTemplateFormatVersion',
  'Description',
  'Metadata',
  'Transform',
  'Parameters',
  'Rules',
  'Mappings',
  'Conditions',
  'Resources',
  'Outputs',
];

export interface Translation {
  document: Document & { value: JsonObject };
  /** Values for the parameters that the native spec has kept. */
  params: Record<string, Value>;
  secrets: string[];
  warnings: SpecIssue[];
}

function* open(
  written: JsonObject,
  scope: Scope,
  context: Context,
  passed?: NestedTemplate['passed'],
): Steps<Opened & { evaluator: Evaluator }> {
  const template = withJsonScalars(written, context.inputs.catalogue);
  checkKeys(template, SECTIONS, scope.at, context.issues);
  readTransforms(template, scope, context.issues);
  readParameters(template, scope, context, passed);
  const evaluator = new Evaluator(template, scope, context, INTRINSICS);
  const conditions = new Conditions(template, evaluator);
  evaluator.holds = (name) => conditions.holds(name);
  const entries = yield* sectionOf(template, 'Resources', evaluator);
  const resources = new Resources(entries, evaluator, conditions, (nested) =>
    runAtOnce(open(nested.template, nested.scope, context, nested.passed)),
  );
  evaluator.resourceValue = (id, attribute) => resources.valueOf(id, attribute);
  evaluator.resourceIds = resources.ids();
  conditions.checkRules(template);
  return { resources, evaluator, outputs: readOutputs(template, evaluator, conditions) };
}

interface Sections {
  resources: Resource[];
  outputs: Fields;
  settings: Fields;
}

function* translateSections(template: JsonObject, context: Context): Steps<Sections> {
  const { resources: section, outputs, evaluator } = yield* open(template, rootScope(), context);
  yield;
  const made = yield* section.translate();
  const exports = [...made.exports, ...outputs.exports];
  const byKey = indexBy(made.resources, ({ key }) => key);
  for (const exported of exports) share(exported, byKey);
  const resources = [...made.resources, ...exports];
  if (
    resources.length === 0 &&
    context.issues.count() + context.document.issues.length === 0 &&
    !context.isPartial
  ) {
    const reason = section.ids().length > 0 ? "every resource's condition is false" : 'it has no resources';
    context.issues.add(['Resources'], `the template makes nothing: ${reason}`);
  }
  return { resources, outputs: outputs.values, settings: readSettings(template, evaluator) };
}

function* write(
  template: JsonObject,
  { resources, outputs, settings }: Sections,
  context: Context,
): Steps<JsonObject> {
  const writer = new Writer(context);
  const written = yield* mapInSteps(resources, ({ key, type, fields }) => {
    const mapping = writer.mapping(fields, resourceShape(context.inputs.catalogue.get(type)));
    return [key, { type, ...mapping, ...(mapping.shared === 'true' ? { shared: true } : {}) }];
  });
  const results = writer.mapping(outputs, {});
  const own = writer.mapping(settings, shapeOf(stackSettings));
  const params = [...context.parameters].flatMap(([name, parameter]) =>
    writer.kept.has(name) ? [[name, withoutUndefined(parameter.declaration)]] : [],
  );
  const { name, account, region } = context.inputs;
  return withoutUndefined({
    stack: nativeText(name),
    description:
      typeof template.Description === 'string' ? nativeText(template.Description.trim()) : undefined,
    account,
    region,
    scoped: true,
    ...own,
    params: params.length > 0 ? Object.fromEntries(params) : undefined,
    resources: Object.fromEntries(written),
    outputs: outputs.size > 0 ? results : undefined,
  });
}

function withoutUndefined(mapping: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(mapping).filter(([, value]) => value !== undefined));
}

/** Where each part of the native spec came from. */
function originsOf({ resources, outputs, settings }: Sections, context: Context): Term {
  const section = (at: Path, entries: Iterable<[string, Term]>): Term => ({ at, value: new Map(entries) });
  const params = [...context.parameters.keys()].map((name): [string, Term] => [
    name,
    section(['Parameters', name], []),
  ]);
  const made = resources.map(({ key, at, fields }): [string, Term] => [key, { at, value: fields }]);
  return section(
    [],
    [
      ['stack', section(['name'], [])],
      ['account', section(['account'], [])],
      ['region', section(['region'], [])],
      ['description', section(['Description'], [])],
      ...settings,
      ['params', section(['Parameters'], params)],
      ['resources', section(['Resources'], made)],
      ['outputs', section(['Outputs'], outputs)],
    ],
  );
}

function* translateOnce(context: Context): Steps<Translation> {
  const { document } = context;
  const template = document.value;
  if (!isObject(template)) context.issues.stop([], 'a template is a mapping with "Resources"');
  const sections = yield* translateSections(template, context);
  context.issues.throwIfAny();
  const value = yield* write(template, sections, context);
  context.issues.throwIfAny();

  const origins = originsOf(sections, context);
  const warnings = [...document.warnings, ...context.located(context.warnings)];
  const params = Object.keys(value.params ?? {}).map((name) => [name, context.parameters.get(name)?.value]);
  return {
    document: { value, issues: [], locate: (path) => document.locate(originOf(origins, path)) },
    params: Object.fromEntries(params),
    secrets: [...context.issues.secrets],
    warnings: warnings.sort(inReadingOrder),
  };
}

/**
 * `translation` throws an `invalid-spec` error that lists all that is wrong with the template. Which type builds a
 * resource decides what referring to it gives, so the work starts again whenever one passes to Cloud Control.
 */
export function* translateTemplate(
  template: Document,
  inputs: TemplateInputs,
): Steps<{ context: Context; translation(): Translation }> {
  const context = new Context(template, inputs);
  try {
    const translation = yield* translateOnce(context);
    return { context, translation: () => translation };
  } catch (error) {
    if (!isDibsError(error, 'invalid-spec')) throw error;
    const viaCloudControl = new Map([...(inputs.viaCloudControl ?? []), ...context.viaCloudControl]);
    if (context.viaCloudControl.size > 0)
      return yield* translateTemplate(template, { ...inputs, viaCloudControl });
    return {
      context,
      translation() {
        throw error;
      },
    };
  }
}
