/** The routes that take a spec. Its bytes go to the spec reader as they are, whatever the content type. */

import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { findStack } from '../../access/visibility.ts';
import type { Admission } from '../../admission/gate.ts';
import { withLastParams } from '../../admission/last-params.ts';
import { planRequest } from '../../admission/plan.ts';
import type { GateInput } from '../../admission/request.ts';
import { readSubmissionInSteps } from '../../admission/submission.ts';
import { DibsError } from '../../model/errors.ts';
import { isObject } from '../../model/json.ts';
import { runAtOnce, runInSlices } from '../../model/steps.ts';
import { plan, submission } from '../../model/wire/change.ts';
import { type Admitted, admitted } from '../../model/wire/stack.ts';
import type { AdmissionOutcome } from '../../monitoring/metrics.ts';
import { UUID } from '../../spec/schema.ts';
import { confining, type Routes, route, type Services, stackParams } from '../route.ts';

const ETAG = /^(?:W\/)?"?(\d{1,9})(?:@([0-9a-f-]{36}))?"?$/;
const KEY_LENGTH = 255;
const OUTCOMES: Record<number, AdmissionOutcome> = {
  200: 'repeat',
  202: 'admitted',
  401: 'denied',
  403: 'denied',
  409: 'refused',
  412: 'refused',
  429: 'denied',
};

const body = z.union([
  submission,
  z.looseObject({ stack: z.string().optional() }).describe('A bare spec or template.'),
]);
export const keyHeader = z.looseObject({
  'idempotency-key': z
    .string()
    .optional()
    .describe('The same key and body get the same answer, even once the stack has gone.'),
});
export const headers = keyHeader.extend({
  'if-match': z
    .string()
    .optional()
    .describe('The revision that the change was planned against; `"0"` for no stack.'),
});
const consumes = ['application/json', 'application/yaml'];
export const answers = {
  200: admitted.describe('A repeat, or no change.'),
  202: admitted.describe('Admitted.'),
};

export function idempotencyKeyOf(request: Pick<FastifyRequest, 'headers'>): string | undefined {
  const key = request.headers['idempotency-key'] as string | undefined;
  if (key !== undefined && (key === '' || key.length > KEY_LENGTH))
    throw new DibsError('bad-request', `An Idempotency-Key takes 1 to ${KEY_LENGTH} characters.`);
  return key;
}

/** The routes of this scope get their bodies as bytes, and nothing of theirs is checked against its schema. */
export function readSpecBodies(app: Routes): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes, done) => done(null, bytes));
  app.setValidatorCompiler(() => (value) => ({ value }));
}

export function ifMatchOf(request: Pick<FastifyRequest, 'headers'>): GateInput['ifMatch'] {
  const tag = request.headers['if-match'];
  const [, revision, stackId] = ETAG.exec(tag ?? '') ?? [];
  if (tag !== undefined && tag !== '*' && revision === undefined)
    throw new DibsError('bad-request', 'If-Match takes a revision, as in "3".');
  return tag === '*' ? tag : revision === undefined ? undefined : { revision: Number(revision), stackId };
}

async function gateInputOf(request: FastifyRequest, mayChange: boolean): Promise<GateInput> {
  // Others may run meanwhile only if it has the ticket that keeps its place among them.
  const run = request.ticket === undefined ? runAtOnce : runInSlices;
  const submission = await run(readSubmissionInSteps((request.body as Buffer | undefined) ?? ''));
  submission.ticket ??= request.ticket;
  return {
    caller: request.caller,
    mayChange,
    idempotencyKey: idempotencyKeyOf(request),
    ifMatch: ifMatchOf(request),
    submission,
  };
}

export function answer(reply: FastifyReply, { repeat, stack }: Admission): Admitted {
  reply
    .status(repeat ? 200 : 202)
    .headers({ location: `/v1/stacks/${stack.id}`, etag: `"${stack.revision}"` });
  return stack;
}

function outcomeOf(status: number): AdmissionOutcome {
  return OUTCOMES[status] ?? (status < 500 ? 'invalid' : 'error');
}

export function submissionRoutes(app: Routes, { gate, database, metrics }: Services): void {
  app.addHook('onResponse', async ({ routeOptions }, { statusCode, elapsedTime }) => {
    if (routeOptions.url !== `${app.prefix}/plans`) metrics.admission(outcomeOf(statusCode), elapsedTime);
  });
  readSpecBodies(app);

  app.post(
    '/stacks',
    confining(route('member', 'Submit a stack', { body, headers, consumes, response: answers })),
    async (request, reply) => answer(reply, await gate.submit(await gateInputOf(request, false))),
  );

  app.put(
    '/stacks/:stack',
    route('member', 'Create or change a stack', {
      params: stackParams,
      body,
      headers,
      consumes,
      response: answers,
    }),
    async (request, reply) => {
      const input = await gateInputOf(request, true);
      const { source } = input.submission;
      const target = UUID.test(request.params.stack)
        ? await findStack(database, request.caller, request.params.stack, 'change')
        : undefined;
      if (target && !target.holdsClaims)
        throw new DibsError(
          'wrong-state',
          `That stack is ${target.status}. Address ${target.name} by name to make it again.`,
        );
      input.name = target?.name ?? request.params.stack;
      if (!isObject(source.spec) || source.spec.stack === undefined) source.name ??= input.name;
      return answer(reply, await gate.submit(await withLastParams(gate.context, input)));
    },
  );

  app.post(
    '/plans',
    confining(
      route('member', 'Show what a submission would do', { body, consumes, response: { 200: plan } }),
    ),
    async (request) =>
      planRequest(gate, await withLastParams(gate.context, await gateInputOf(request, true))),
  );
}
