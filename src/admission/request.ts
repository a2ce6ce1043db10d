/** A request to the gate, and what can be said of it before anything is read. No I/O. */

import { requireWithinReach } from '../access/visibility.ts';
import { formatDuration } from '../model/duration.ts';
import { DibsError, invalidSpec } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import type { Caller } from '../model/statuses.ts';
import { runInSlices, type Steps } from '../model/steps.ts';
import { withJsonScalars } from '../spec/json-fields.ts';
import type { Repairs, Request } from './candidate.ts';
import type { Context } from './context.ts';
import { type Outline, outline } from './resolve.ts';
import { digestOf, type Submission } from './submission.ts';

export interface GateInput {
  caller: Caller;
  submission: Submission;
  /** Whether a live stack of that name may be changed. */
  mayChange: boolean;
  /** The team whose stack it is, when an admin repairs it or rolls it back. */
  onBehalfOf?: string;
  /** The name that the request was addressed to. */
  name?: string;
  idempotencyKey?: string;
  /** What the idempotency key is checked against, if not the submission. A rollback's submission differs when it is repeated. */
  asked?: unknown;
  /** `*` is any revision of a stack that exists. */
  ifMatch?: { revision: number; stackId?: string } | '*';
  repairs?: Repairs;
}

export type ParsedRequest = GateInput & Request & { outline: Outline };

export function requestFor(input: GateInput): Request {
  const { caller, submission, idempotencyKey, onBehalfOf, repairs } = input;
  // The name is left out, so that giving it in the spec or beside it makes no difference.
  const digest = digestOf({ ...submission.source, name: undefined });
  const { document: _document, source: _source, ticket: _ticket, ...options } = submission;
  const key =
    idempotencyKey === undefined
      ? undefined
      : {
          team: caller.team,
          key: idempotencyKey,
          digest: digestOf(input.asked ?? [digest, submission.source.name, options]),
        };
  return { caller: { ...caller, team: onBehalfOf ?? caller.team }, submission, digest, key, repairs };
}

export function checkQueue(queueMs: number = 0): void {
  if (queueMs > LIMITS.queueMs)
    throw new DibsError(
      'invalid-request',
      `A request may wait in line for at most ${formatDuration(LIMITS.queueMs)}.`,
    );
}

/** For a request that has its place in its stack's order already, or needs none. */
export function parseRequest(input: GateInput, context: Context): Promise<ParsedRequest> {
  return runInSlices(parseInSteps(input, context));
}

export function* parseInSteps(input: GateInput, context: Context): Steps<ParsedRequest> {
  const { settings } = context;
  const { submission, name: addressed } = input;
  if ((submission.holdMs ?? 0) > settings.DIBS_MAX_HOLD)
    throw new DibsError(
      'invalid-request',
      `A hold may last at most ${formatDuration(settings.DIBS_MAX_HOLD)}.`,
    );
  checkQueue(submission.queueMs);
  // What is recorded must tell `5` from `"5"` wherever the build does.
  const source = { ...submission.source, spec: withJsonScalars(submission.source.spec, context.catalogue) };
  const outlined = yield* outline(submission, context);
  yield;
  const parsed = {
    outline: outlined,
    ...input,
    ...requestFor({ ...input, submission: { ...submission, source } }),
  };
  const { name } = parsed.outline.compiled;
  requireWithinReach(input.caller, name);
  if (addressed !== undefined && addressed !== name) {
    const message = `the spec is for stack "${name}", and the request for "${addressed}"`;
    throw invalidSpec([{ ...submission.document.locate(['stack']), message }]);
  }
  // A repair applies what the stack has already, so it neither overtakes a change nor is overtaken.
  const order = { team: parsed.caller.team, name, sequence: submission.sequence };
  return Object.assign(parsed, { order: input.repairs ? undefined : order });
}
