/** A request's body to what it asks for. Pure, so `dibs validate` runs it offline. */

import { createHash } from 'node:crypto';
import { z } from 'zod';
import { compileTemplate, isTemplate } from '../cloudformation/index.ts';
import { DibsError } from '../model/errors.ts';
import { canonicalJson, isObject, type JsonObject, own } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import type { RevisionTerms } from '../model/records.ts';
import { runAtOnce, type Steps } from '../model/steps.ts';
import { submission as submissionBody } from '../model/wire/change.ts';
import { duration } from '../model/wire/requests.ts';
import type { Catalogue } from '../resources/kit/catalogue.ts';
import { compileSpecInSteps } from '../spec/compile.ts';
import { read } from '../spec/conform.ts';
import { asWritten, type Document, readDocumentInSteps, subDocument } from '../spec/document.ts';
import type { Facts } from '../spec/facts.ts';
import { Issues } from '../spec/issues.ts';
import type { CompiledStack, Inputs } from '../spec/stack.ts';

const optionsSchema = submissionBody.extend({
  spec: z.unknown().optional(),
  hold: duration.optional(),
  queue: duration.optional(),
  keepFailed: duration.optional(),
});

/** What decides which stack a submission describes. A revision keeps it, so that it can be applied again. */
export interface Source {
  spec: JsonObject[string];
  params: JsonObject;
  name?: string;
  account?: string;
  region?: string;
  ignoreCfnHelpers?: boolean;
  /** From each local path in the spec to its digest. */
  assets?: Record<string, string>;
  /** The text of each nested template. A revision also keeps those that were read from S3. */
  templates?: Record<string, string>;
}

export interface Submission {
  document: Document;
  source: Source;
  holdMs?: number;
  queueMs?: number;
  keepFailedMs?: number;
  allowDestroy: boolean;
  refresh: boolean;
  replace: string[];
  sequence?: number;
  ticket?: number;
  /** It is a stored template from before text was compared exactly, and keeps the meaning that it had. */
  looseBooleans?: boolean;
  reuseParams?: true;
  /** Generated values to keep. */
  generated?: Record<string, string>;
  /** For a rollback: the revision that it goes back to, what that had looked up, and what has left it. */
  restores?: Pick<RevisionTerms, 'pinned' | 'departed'> & { revision: number };
}

export function readSubmission(body: Uint8Array | string): Submission {
  return runAtOnce(readSubmissionInSteps(body));
}

/** Takes a bare spec, or `{spec, params, …}` where `spec` is an object or a file's text. */
export function* readSubmissionInSteps(body: Uint8Array | string): Steps<Submission> {
  if (Buffer.byteLength(body) > LIMITS.bodyBytes)
    throw new DibsError('too-large', `A spec takes at most ${LIMITS.bodyBytes / 1024 / 1024} MiB.`);
  const outer = yield* readDocumentInSteps(body);
  const wrapped = isObject(outer.value) && Object.hasOwn(outer.value, 'spec');
  const issues: Issues = new Issues(outer);
  const options = read(optionsSchema, wrapped ? outer.value : {}, [], { issues });
  const inline = wrapped && typeof options?.spec !== 'string';
  // Duplicate keys inside a spec are reported later, together with its other errors.
  if (!options || issues.count() > 0 || (wrapped && !inline)) issues.throwIfAny();
  const {
    spec,
    params = {},
    name,
    account,
    region,
    ignoreCfnHelpers,
    assets,
    templates,
    ...rest
  } = options ?? {};
  const document =
    typeof spec === 'string' ? yield* readDocumentInSteps(spec) : inline ? subDocument(outer, 'spec') : outer;
  return {
    document,
    source: {
      spec: document.value,
      params: params as JsonObject,
      name,
      account,
      region,
      ignoreCfnHelpers: ignoreCfnHelpers || undefined,
      assets,
      templates,
    },
    holdMs: rest.hold,
    queueMs: rest.queue,
    keepFailedMs: rest.keepFailed,
    allowDestroy: rest.allowDestroy ?? false,
    refresh: rest.refresh ?? false,
    replace: rest.replace ?? [],
    sequence: rest.sequence,
    ticket: rest.ticket,
    reuseParams: rest.reuseParams || undefined,
  };
}

/** What a revision keeps. Reading it again gives the same submission. */
export function storedSource({ source, document }: Submission): Source {
  return { ...source, spec: asWritten(source.spec, document.value) };
}

/** The same for any two spellings of one value: YAML or JSON, with or without comments. */
export function digestOf(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64url');
}

export function compileSubmission(...args: Parameters<typeof compileInSteps>): CompiledStack {
  return runAtOnce(compileInSteps(...args));
}

export function* compileInSteps(
  { document, source, looseBooleans, generated }: Submission,
  facts: Facts,
  defaultRegion: string,
  catalogue: Catalogue,
  assetAt: Inputs['assetAt'] = (path) => own(source.assets ?? {}, path),
  templateAt: (file: string) => string | undefined = (file) => own(source.templates ?? {}, file),
): Steps<CompiledStack> {
  const inputs = {
    facts,
    defaultRegion,
    catalogue,
    assetAt,
    templateAt,
    looseBooleans,
    generated,
    ...source,
  };
  return isTemplate(document.value)
    ? yield* compileTemplate(document, inputs)
    : yield* compileSpecInSteps(document, inputs);
}
