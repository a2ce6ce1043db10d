/** CloudFormation templates as input: a translation to a native spec, and then the ordinary checks. */

import { dump } from 'js-yaml';
import { invalidSpec, isDibsError } from '../model/errors.ts';
import { formatPath, type JsonObject, type Path } from '../model/json.ts';
import { runAtOnce, type Steps } from '../model/steps.ts';
import type { SpecIssue } from '../model/wire/problem.ts';
import { compileSpec, compileSpecInSteps } from '../spec/compile.ts';
import type { Document } from '../spec/document.ts';
import { Facts } from '../spec/facts.ts';
import type { CompiledStack, Inputs } from '../spec/stack.ts';
import { type Compilation, tryOtherAssumptions } from './assumptions.ts';
import type { TemplateInputs } from './context.ts';
import { type Translation, translateTemplate } from './translate.ts';

export { isTemplate } from '../spec/yaml11.ts';

function* compileTranslation(
  translation: Translation,
  facts: Facts,
  inputs: TemplateInputs,
): Steps<CompiledStack> {
  const { document, params, secrets, warnings } = translation;
  // All that it makes is in templates that have yet to be read.
  if (Object.keys(document.value.resources ?? {}).length === 0) return { ...bareStack(inputs), warnings };
  const { region, catalogue, assetAt } = inputs;
  return {
    ...(yield* compileSpecInSteps(document, {
      params,
      secrets,
      facts,
      catalogue,
      assetAt,
      defaultRegion: region,
    })),
    warnings,
  };
}

/** All that is sure of a stack whose errors may come from a wrong assumption: its name and its place. */
function bareStack({ name, account, region, catalogue }: TemplateInputs): CompiledStack {
  const resources = { none: { type: 'export', name: 'none', value: 'none' } };
  const document = {
    value: { resources },
    issues: [],
    locate: (path: Path) => ({ path: formatPath(path), line: null }),
  };
  const inputs = { name, account, region, catalogue, params: {}, facts: new Facts(), defaultRegion: region };
  return { ...compileSpec(document, inputs), nodes: [] };
}

/** Returns its errors if it had to assume anything, and otherwise throws them. */
function* compileAssuming(
  template: Document,
  inputs: TemplateInputs,
  facts: Facts,
): Steps<Compilation & { unanswered: SpecIssue[] }> {
  const { context, translation } = yield* translateTemplate(template, inputs);
  const { unanswered, comparisons } = context;
  const assumptions = {
    unanswered: context.located(unanswered),
    comparisons: [...comparisons],
    unknowns: context.located(unanswered.filter(({ at }) => at[0] !== 'Conditions' && at[0] !== 'Rules')),
  };
  try {
    // What a wrong assumption leads to must not be looked up, or it would count as used.
    const stack = yield* compileTranslation(
      translation(),
      unanswered.length > 0 ? new Facts({}, facts.areFinal) : facts,
      inputs,
    );
    return { stack, errors: [], ...assumptions };
  } catch (error) {
    if (!isDibsError(error, 'invalid-spec') || unanswered.length === 0) throw error;
    return { errors: error.details.errors ?? [], ...assumptions };
  }
}

/**
 * While a look-up that decides the template's shape has no answer, the result is provisional, and
 * says so in its warnings. The caller fetches what was asked and compiles again, as for any spec.
 */
export function* compileTemplate(
  template: Document,
  inputs: Inputs & Pick<TemplateInputs, 'ignoreCfnHelpers' | 'templateAt' | 'looseBooleans'>,
): Steps<CompiledStack> {
  const { name, facts, defaultRegion } = inputs;
  if (name === undefined) {
    const message =
      'a CloudFormation template holds no stack name; give one with --name, or as "name" beside "spec"';
    throw invalidSpec([{ ...template.locate(['name']), message }]);
  }
  const region = (inputs.region ?? defaultRegion).trim().toLowerCase();
  const given = { ...inputs, name, region };
  const first = yield* compileAssuming(template, given, facts);
  const { unanswered } = first;
  if (first.stack)
    return {
      ...first.stack,
      provisional: unanswered.length > 0,
      warnings: [...first.stack.warnings, ...unanswered],
    };
  // A server will have the answers in a moment, and judge the template by them.
  const other = facts.areFinal
    ? tryOtherAssumptions(first, (assumed) =>
        runAtOnce(compileAssuming(template, { ...given, assumed }, facts)),
      )
    : undefined;
  const possibleErrors = first.errors.map((each) => ({
    ...each,
    message: `may be an error: ${each.message}`,
  }));
  return {
    ...(other ?? bareStack(given)),
    provisional: true,
    warnings: [...(other?.warnings ?? []), ...unanswered, ...possibleErrors],
  };
}

/**
 * The native spec that builds what the template would, with these parameters in this region.
 * Throws an `invalid-spec` error if either is at fault. It holds no `NoEcho` value.
 */
export function convertTemplate(
  template: Document,
  inputs: TemplateInputs,
): { spec: JsonObject; warnings: SpecIssue[] } {
  const { context, translation: translated } = runAtOnce(translateTemplate(template, inputs));
  const translation = translated();
  if (context.unanswered.length > 0) throw invalidSpec(context.located(context.unanswered));
  const { warnings } = runAtOnce(compileTranslation(translation, inputs.facts ?? Facts.offline(), inputs));
  return { spec: translation.document.value, warnings };
}

/** As YAML, with a blank line before each section and each resource. */
export function formatSpec(spec: JsonObject): string {
  const { params, resources, outputs, ...settings } = spec;
  const yaml = (value: unknown): string => dump(value, { lineWidth: -1, noRefs: true });
  const each = Object.entries(resources ?? {}).map(([key, resource]) =>
    yaml({ resources: { [key]: resource } }).slice('resources:\n'.length),
  );
  const sections = [yaml(settings), params && yaml({ params }), `resources:\n${each.join('\n')}`];
  return [...sections, outputs && yaml({ outputs })].filter(Boolean).join('\n');
}
