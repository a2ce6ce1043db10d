import { z } from 'zod';
import {
  EVENT_TYPES,
  LOG_ACTIONS,
  LOG_RESULTS,
  RESOURCE_STATUSES,
  STACK_STATUSES,
  TASK_ACTIONS,
  TASK_WAITS,
} from '../statuses.ts';
import { conflict, holder, specIssue, timestamp } from './problem.ts';

const value = z.union([z.string(), z.array(z.string())]);

export const task = z.object({
  action: z.enum(['create', 'adopt', 'update', 'delete', 'retain']),
  state: z
    .enum(['blocked', 'queued', 'running', 'waiting'])
    .describe('Behind other resources; due; with a worker; or due again at `nextTryAt`.'),
  blockedBy: z.array(z.string()),
  attempts: z.number().int().describe('Failed attempts so far.'),
  nextTryAt: timestamp.nullable(),
  note: z.string().nullable().describe('What it last waited for or failed with.'),
  wait: z
    .object({ kind: z.enum(TASK_WAITS), reason: z.string() })
    .nullable()
    .describe('What it last waited for, unless an attempt has failed since.'),
});
export type Task = z.infer<typeof task>;

export const resource = z.object({
  name: z.string(),
  key: z.string(),
  type: z.string(),
  status: z.enum(RESOURCE_STATUSES),
  wave: z.number().int(),
  cloudId: z.string().nullable(),
  attributes: z.record(z.string(), value),
  dependsOn: z.array(z.string()).describe('Resource names.'),
  protect: z.boolean().optional().describe('Set if no change may delete or replace it.'),
  outgoing: z.boolean().describe('A change has replaced or removed it; a successor may have the same name.'),
  task: task.nullable().describe('What remains to be done for it.'),
});
export type Resource = z.infer<typeof resource>;

export const lostResource = resource.pick({ name: true, type: true, wave: true, cloudId: true });
export type LostResource = z.infer<typeof lostResource>;

export const revision = z.object({
  revision: z.number().int(),
  outcome: z.enum(['pending', 'succeeded', 'failed', 'rolled-back', 'cancelled']),
  error: z.string().nullable(),
  createdAt: timestamp,
  createdBy: z.string(),
});
export type Revision = z.infer<typeof revision>;

export const stackSummary = z.object({
  id: z.string(),
  name: z.string(),
  status: z.enum(STACK_STATUSES),
  revision: z.number().int().describe('The revision that it runs or is moving to.'),
  team: z.string(),
  account: z.string(),
  region: z.string(),
  labels: z.record(z.string(), z.string()),
  protect: z.boolean(),
  createdAt: timestamp,
  createdBy: z.string(),
  expiresAt: timestamp
    .nullable()
    .describe(
      'When its hold or its wait in line lapses, its TTL runs out, or its kept failure is cleaned up.',
    ),
  reason: z
    .string()
    .nullable()
    .describe(
      'Why it was refused, failed or was deleted. For a `COMPLETE` one, why a change was rolled back, until it is applied again.',
    ),
  cleanedUp: z.boolean().describe('It holds nothing any more.'),
  pool: z.string().optional().describe('The pool that built it.'),
  changeTo: z
    .string()
    .optional()
    .describe('It is no stack, but a change to the stack with this id that waited or was refused.'),
  stale: z
    .array(z.string())
    .optional()
    .describe("Other stacks' values that have changed since it read them. Applying it again takes them up."),
  position: z
    .number()
    .int()
    .optional()
    .describe('While `QUEUED`: its place among the requests that want what it lacks, from 1.'),
  progress: z.object({ done: z.number().int(), total: z.number().int(), orphaned: z.number().int() }),
});
export type StackSummary = z.infer<typeof stackSummary>;

export const stack = stackSummary.extend({
  cloud: z.enum(['aws', 'sandbox']),
  lastChange: revision.nullable().describe('Its newest revision, which may have been rolled back.'),
  outputs: z.record(z.string(), value),
  resources: z.array(resource),
  lost: z
    .array(lostResource)
    .optional()
    .describe('While `DEGRADED`: what a failed change deleted and did not make again.'),
  conflicts: z
    .array(conflict)
    .describe('Why it is INVALID. In the answer that queues it, what it waits for.'),
  admittedTo: z
    .string()
    .optional()
    .describe('For a change that waited in line: the id of the stack that it changed, as `revision`.'),
  uses: z.array(z.string()).describe("Other stacks' resources that it uses."),
  usedBy: z.array(
    holder.extend({ stale: z.boolean().optional().describe('A value that it read here has changed.') }),
  ),
});
export type Stack = z.infer<typeof stack>;

export const listedStack = stackSummary.extend({
  outputs: stack.shape.outputs.optional().describe('Left out of a `brief` list, as is `resources`.'),
  resources: stack.shape.resources.optional(),
});
export type ListedStack = z.infer<typeof listedStack>;

export const admitted = stack.extend({ warnings: z.array(specIssue) });
export type Admitted = z.infer<typeof admitted>;

const eventData = z.object({
  stack: stackSummary
    .omit({ protect: true, createdAt: true, cleanedUp: true, progress: true, stale: true, changeTo: true })
    .extend({ outputs: stack.shape.outputs.optional().describe('When it has just become `COMPLETE`.') })
    .describe('As it was at that moment.'),
  resource: resource
    .pick({ name: true, type: true, cloudId: true })
    .extend({ reason: z.string().nullable() })
    .optional()
    .describe('`resource.orphaned`: what cannot be deleted, and why.'),
  drift: z
    .array(
      resource
        .pick({ name: true, type: true })
        .extend({ state: z.enum(['missing', 'changed']), fields: z.array(z.string()) }),
    )
    .optional()
    .describe('`stack.drifted`: the resources that differ from the cloud.'),
});
export type EventData = z.infer<typeof eventData>;

const loggedEvent = z.object({ type: z.enum(EVENT_TYPES), data: eventData });
export type LoggedEvent = z.infer<typeof loggedEvent>;

export const logDetail = z.object({
  type: z.string().optional().describe("`RESERVE` and `MOVE`: the resource's type."),
  dependsOn: z
    .array(z.string())
    .optional()
    .describe('`RESERVE`: the names of the resources in its stack that it depends on, if any.'),
  task: z.enum(TASK_ACTIONS).optional().describe('`START`: what a worker has begun.'),
  wait: z.enum(TASK_WAITS).optional().describe('`WAIT`: the kind of wait.'),
  exists: z
    .boolean()
    .optional()
    .describe('A failed `CREATE` or `UPDATE`: something else has its name or its place.'),
  unchanged: z.boolean().optional().describe('`UPDATE`: there turned out to be nothing to change.'),
  status: z.enum(STACK_STATUSES).optional().describe("`STATUS`: the stack's new status."),
  reason: z.string().optional().describe('`STATUS`: why, in words.'),
  cause: z.string().optional().describe('`STATUS`, when a revision fails: the resource that failed it.'),
  lapsed: z.boolean().optional().describe('`STATUS`: it was a hold, and its time ran out.'),
  digest: z.string().optional().describe('`DRIFT`: equal for checks that found the same.'),
  event: loggedEvent.optional().describe('`STATUS`, `WARN`, `DRIFT` and `ORPHAN`: what webhooks are told.'),
});
export type LogDetail = z.infer<typeof logDetail>;

export const logRow = z.object({
  id: z.string().describe('Also a cursor: rows after this one.'),
  stackId: z.string(),
  stack: z.string(),
  revision: z.number().int().nullable(),
  resource: z.string().nullable().describe('Null for a row about the whole stack.'),
  action: z.enum(LOG_ACTIONS),
  result: z.enum(LOG_RESULTS),
  at: timestamp,
  message: z.string().nullable().describe('For people. Its wording may change.'),
  detail: logDetail.describe('For programs. Each field is set only for the action that it names.'),
  wave: z.number().int().nullable(),
  cloudId: z.string().nullable(),
  attempt: z.number().int().nullable(),
  durationMs: z.number().int().nullable(),
  errorCode: z.string().nullable(),
  requestId: z.string().nullable(),
  actor: z.string(),
});
export type LogRow = z.infer<typeof logRow>;
