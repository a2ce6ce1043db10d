/** Reads a fleet's request body into one gate request for each member. */
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { z } from 'zod';
import type { Context } from '../admission/context.ts';
import { type ParsedRequest, parseRequest } from '../admission/request.ts';
import { digestOf } from '../admission/submission.ts';
import { groupBy } from '../model/collections.ts';
import { mapConcurrently } from '../model/concurrently.ts';
import { DibsError, invalidSpec, isDibsError } from '../model/errors.ts';
import type { FleetOrders } from '../model/fleets.ts';
import { isObject, type JsonObject } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import type { Caller } from '../model/statuses.ts';
import { fleetRequest } from '../model/wire/fleet.ts';
import type { SpecIssue } from '../model/wire/problem.ts';
import { shortName } from '../model/wire/requests.ts';
import { read } from '../spec/conform.ts';
import { type Document, readDocument, subDocument } from '../spec/document.ts';
import { Issues } from '../spec/issues.ts';
import { withJsonScalars } from '../spec/json-fields.ts';
import { declaredParams } from '../spec/outline.ts';
import { issueTicket } from '../store/order.ts';

const AT_ONCE = 5;
const MEMBERS_JUDGED_AT_ONCE = 4;
const optionsSchema = fleetRequest.omit({ members: true }).extend({ spec: z.unknown().optional() });

export interface FleetInput {
  name: string;
  orders: FleetOrders;
  /** In the roster's order. */
  requests: ParsedRequest[];
  digest: string;
  atOnce: number;
  ifRevision?: number;
  ticket: number;
}

export function nameOf({ outline }: ParsedRequest): string {
  return outline.compiled.name;
}

export function memberRequest(
  context: Context,
  { caller, source, allowDestroy }: FleetOrders,
  { generated, ...member }: { name?: string; params: JsonObject; generated?: Record<string, string> },
  document: Document = readDocument(JSON.stringify(source.spec)),
): Promise<ParsedRequest> {
  const submission = {
    document,
    source: { ...source, ...member },
    generated,
    allowDestroy,
    refresh: false,
    replace: [],
  };
  return parseRequest({ caller, submission, mayChange: true }, context);
}

/** Throws one error for all members' faults. One that every member has is the spec's own, and is listed once. */
export async function forEachMember<Member, Result>(
  members: readonly Member[],
  work: (member: Member) => Result | Promise<Result>,
): Promise<Result[]> {
  const faults: SpecIssue[] = [];
  let failure: unknown;
  const results = await mapConcurrently(
    [...members.entries()],
    MEMBERS_JUDGED_AT_ONCE,
    async ([member, each]) => {
      // A thousand compilations in a row would keep every other request waiting.
      await yieldToEventLoop();
      try {
        return failure ? [] : [await work(each)];
      } catch (error) {
        if (!isDibsError(error, 'invalid-spec')) failure ??= error;
        else faults.push(...(error.details.errors ?? []).map((issue) => ({ ...issue, member })));
        return [];
      }
    },
  );
  if (failure) throw failure;
  if (faults.length === 0) return results.flat();
  const errors = [...groupBy(faults, ({ path, message }) => `${path} ${message}`).values()]
    .flatMap((same) =>
      same.length === members.length && same[0] ? [{ ...same[0], member: undefined }] : same,
    )
    .sort((left, right) => (left.member ?? -1) - (right.member ?? -1));
  throw invalidSpec(errors.slice(0, LIMITS.errors), errors.length > LIMITS.errors);
}

function rosterIn({ value }: Document): JsonObject[] {
  const members = isObject(value) ? value.members : undefined;
  if (!Array.isArray(members) || members.length === 0 || !members.every(isObject))
    throw new DibsError(
      'invalid-request',
      'A fleet takes `{spec, members}`, where `members` lists the parameters of one member or more.',
    );
  if (members.length > LIMITS.fleetMembers)
    throw new DibsError(
      'invalid-request',
      `A fleet has at most ${LIMITS.fleetMembers} members, and this one has ${members.length}.`,
    );
  return members;
}

/** Counts members against what one transaction may admit, and throws as soon as there is too much. */
function budget(specBytes: number): (request: ParsedRequest) => ParsedRequest {
  let [resources, bytes] = [0, 0];
  return (request) => {
    const { nodes, outputs } = request.outline.compiled;
    resources += nodes.length;
    bytes +=
      specBytes +
      JSON.stringify([request.submission.source.params, nodes.map(({ props }) => props), outputs]).length;
    if (resources <= LIMITS.fleetResources && bytes <= LIMITS.fleetBytes) return request;
    const most =
      bytes > LIMITS.fleetBytes
        ? `${LIMITS.fleetBytes / 2 ** 20} MiB of specs`
        : `${LIMITS.fleetResources} resources`;
    throw new DibsError(
      'invalid-request',
      `A fleet's members have at most ${most} in all. Split the roster.`,
    );
  };
}

export async function readFleetInput(
  context: Context,
  caller: Caller,
  name: string,
  body: Uint8Array | string,
): Promise<FleetInput> {
  const fault = shortName.safeParse(name).error?.issues[0];
  if (fault) throw new DibsError('invalid-request', `A fleet's name ${fault.message}.`);
  // Taken first, since a long roster takes longer to read than a short one that came after it.
  const arrived = await issueTicket(context.database, undefined);
  const outer = readDocument(body);
  const roster = rosterIn(outer);
  const issues: Issues = new Issues(outer);
  const { members: _members, ...written } = outer.value as JsonObject;
  const options = read(optionsSchema, written, [], { issues });
  issues.throwIfAny();
  const {
    spec,
    params,
    assets,
    templates,
    account,
    region,
    ignoreCfnHelpers,
    allowDestroy = false,
    ...rest
  } = options ?? {};
  const document = typeof spec === 'string' ? readDocument(spec) : subDocument(outer, 'spec');
  const source = {
    spec: withJsonScalars(document.value, context.catalogue),
    assets,
    templates,
    account,
    region,
    ignoreCfnHelpers: ignoreCfnHelpers || undefined,
  };
  const orders = { caller, source, allowDestroy };
  const nameless = isObject(source.spec) && source.spec.stack === undefined;
  const counted = budget(JSON.stringify(source.spec).length);
  const declared = declaredParams(source.spec);
  const requests = await forEachMember(roster, async (own) => {
    const [first = ''] = Object.keys(own);
    if (nameless && declared.get(first)?.secret) {
      const message = `members are named after their first parameter, and "${first}" is secret; put another first`;
      throw invalidSpec([{ path: 'members', line: null, message }]);
    }
    const member = {
      // Not by its position, which moves when an earlier row is taken out.
      name: nameless ? `${name}-${Object.values(own)[0] ?? ''}` : undefined,
      params: { ...(params as JsonObject), ...own },
    };
    return counted(await memberRequest(context, orders, member, document));
  });
  const digest = digestOf(requests.map((request) => request.digest));
  const { ifRevision, atOnce = AT_ONCE, ticket = arrived } = rest;
  return {
    name,
    orders,
    requests,
    digest,
    atOnce,
    ifRevision,
    ticket: Math.min(ticket, arrived),
  };
}
