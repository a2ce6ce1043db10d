/** Reads a pool's definition from a request, checks that it can have many members, and plans each new one. */
import { randomBytes, randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { type Candidate, makeCandidate } from '../admission/candidate.ts';
import type { Gate } from '../admission/gate.ts';
import { summarise } from '../admission/refusals.ts';
import { parseRequest } from '../admission/request.ts';
import { resolveSubmission } from '../admission/resolve.ts';
import type { Source, Submission } from '../admission/submission.ts';
import { isTemplate } from '../cloudformation/index.ts';
import { isNumber, isOpen, rangeInWords } from '../model/claims.ts';
import { groupBy } from '../model/collections.ts';
import { DibsError, invalidSpec } from '../model/errors.ts';
import { isObject, type JsonObject } from '../model/json.ts';
import { redact, redactConflicts } from '../model/secrets.ts';
import type { Caller } from '../model/statuses.ts';
import { poolSetting } from '../model/wire/pool.ts';
import type { SpecIssue } from '../model/wire/problem.ts';
import { duration } from '../model/wire/requests.ts';
import { identitiesClash, rangesClash } from '../plan/claims.ts';
import { read } from '../spec/conform.ts';
import { type Document, readDocument, subDocument } from '../spec/document.ts';
import { Issues } from '../spec/issues.ts';
import { sharedWith } from '../spec/resources.ts';
import { resourceOptions } from '../spec/schema.ts';

const DEFAULT_TTL_MS = 3_600_000;

const settingSchema = poolSetting.extend({
  maxAge: duration.optional(),
  shared: resourceOptions.shape.shared,
});

/** A spec with its parameters, and no name. */
export interface MemberSpec {
  document: Document;
  source: Source;
}

export interface Definition extends MemberSpec {
  size: number;
  maxAgeMs: number | null;
  sharedWith: string[];
}

export function readDefinition(body: Uint8Array | string): Definition {
  const outer = readDocument(body);
  const issues: Issues = new Issues(outer);
  if (!isObject(outer.value) || outer.value.spec == null)
    issues.stop([], 'a pool takes "spec" and "size", as in {"spec": …, "size": 5}');
  const setting = read(settingSchema, outer.value, [], { issues });
  issues.throwIfAny();
  const { spec, params = {}, size, maxAge, shared, ...rest } = setting as z.output<typeof settingSchema>;
  const document = typeof spec === 'string' ? readDocument(spec) : subDocument(outer, 'spec');
  return {
    document,
    source: {
      ...rest,
      spec: document.value,
      params: params as JsonObject,
      ignoreCfnHelpers: rest.ignoreCfnHelpers || undefined,
    },
    size,
    maxAgeMs: maxAge ?? null,
    sharedWith: sharedWith(shared),
  };
}

/** The pool's spec under a new random name, with its claims scoped by that name. A template is scoped already. */
function submissionOf(pool: string, { document, source }: MemberSpec): Submission {
  const written = document.value;
  const spec = isObject(written) && !isTemplate(written) ? { ...written, scoped: 'true' } : written;
  return {
    document: { ...document, value: spec },
    source: { ...source, spec, name: `${pool}-${randomBytes(4).toString('hex')}` },
    allowDestroy: false,
    refresh: false,
    replace: [],
  };
}

/** Plans a new member. The spec's TTL is returned apart, because it starts only when the member is taken. */
export async function memberCandidate(
  { context, memo }: Gate,
  caller: Caller,
  pool: string,
  memberSpec: MemberSpec,
): Promise<{ candidate: Candidate; ttlMs: number | null }> {
  const input = { caller, submission: submissionOf(pool, memberSpec), mayChange: false };
  // Nobody else asks for a name that was just made up, so it needs no place in the order of requests.
  const request = { ...(await parseRequest(input, context)), order: undefined };
  const { compiled, ...found } = await resolveSubmission(context, memo, request);
  const candidate = await makeCandidate(randomUUID(), request, {
    ...found,
    compiled: { ...compiled, ttlMs: null },
  });
  return { candidate, ttlMs: compiled.ttlMs };
}

/** What two members would both claim. */
function clashes(one: Candidate, other: Candidate, document: Document): SpecIssue[] {
  const slots = groupBy(other.identities, ({ slot }) => slot);
  const parents = groupBy(other.ranges, ({ parent }) => parent);
  return one.change.steps.flatMap(({ node, claims }) => {
    const identity = claims.identities.find((mine) =>
      slots.get(mine.slot)?.some((theirs) => identitiesClash(mine, theirs)),
    );
    const range = claims.ranges.find(
      (mine) => !isOpen(mine) && parents.get(mine.parent)?.some((theirs) => rangesClash(mine, theirs)),
    );
    const [claim, advice] = range
      ? [
          rangeInWords(range),
          isNumber(range.range)
            ? `leave \`${range.field}\` out`
            : `ask for any free /${range.range.split('/')[1]}`,
        ]
      : [identity?.label, node.adopts ? 'remove `adopt`' : 'make it differ, as with ${stack} in a name'];
    if (claim === undefined) return [];
    const message = `every member of the pool would claim ${claim}, and only one can have it; ${advice}`;
    return { ...document.locate(node.path), message: redact(message, one.secrets) };
  });
}

/** Throws whatever would stop members from being admitted, other than a lack of room. */
export async function checkMemberSpec(
  gate: Gate,
  caller: Caller,
  pool: string,
  memberSpec: MemberSpec,
): Promise<{ ttlMs: number; warnings: SpecIssue[] }> {
  const { document } = memberSpec;
  const { candidate: one, ttlMs } = await memberCandidate(gate, caller, pool, memberSpec);
  const { terms } = one;
  const conflicts = redactConflicts(one.conflicts, one.secrets);
  if (conflicts.length > 0)
    throw new DibsError('refused', `Pool ${pool} was refused: ${summarise(conflicts)}.`, { conflicts });
  const unfit = (key: string, message: string): SpecIssue => ({ ...document.locate([key]), message });
  const errors = [
    ...(terms.protect
      ? [unfit('protect', "a pool's members are destroyed after use, so cannot be protected")]
      : []),
    ...one.resolution.compiled.nodes.flatMap(({ path, protect, movedFrom }) => {
      const key = protect ? 'protect' : movedFrom?.stack === undefined ? undefined : 'movedFrom';
      const message = "a pool's members are made new and destroyed after use";
      return key ? { ...document.locate([...path, key]), message } : [];
    }),
    ...(terms.endsAt ? [unfit('expires', "a pool's members live from their take; use ttl")] : []),
    ...clashes(one, (await memberCandidate(gate, caller, pool, memberSpec)).candidate, document),
  ];
  if (errors.length > 0) throw invalidSpec(errors);
  return { ttlMs: ttlMs ?? DEFAULT_TTL_MS, warnings: one.resolution.compiled.warnings };
}
