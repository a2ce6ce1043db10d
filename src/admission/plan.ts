/** The plan: the gate's decision, reported and not carried out. It claims nothing. */

import { currentRevision, type StackRecord, type StackState } from '../model/records.ts';
import { runInSlices } from '../model/steps.ts';
import type { Plan } from '../model/wire/change.ts';
import { describeChange, describeSettings, valueFormatter } from '../plan/describe.ts';
import { missingAssets } from './assets.ts';
import type { Candidate } from './candidate.ts';
import type { Context } from './context.ts';
import {
  decide,
  obstaclesTo,
  readSituation,
  readStateAtRevision,
  untilDecided,
  withTicket,
} from './decision.ts';
import type { Gate } from './gate.ts';
import { protectionWarnings, usersAffected } from './impact.ts';
import { prepareCandidate } from './prepare.ts';
import type { GateInput, ParsedRequest } from './request.ts';

type Effects = Omit<Plan, 'stack' | 'ifMatch' | 'ticket'>;

export async function describeCandidate(
  context: Context,
  candidate: Candidate,
  before: StackState | undefined,
): Promise<Pick<Plan, 'changes' | 'settings'>> {
  const keys = new Map([
    ...(before?.objects ?? []).map(({ id, blueprint }) => [id, blueprint.key] as const),
    ...candidate.change.steps.map(({ objectId, node }) => [objectId, node.key] as const),
  ]);
  const show = valueFormatter(candidate.resolution.compiled.catalogue, keys, candidate.secrets);
  const sourceNames = new Map(candidate.resolution.sourceStacks.map(({ stack }) => [stack.id, stack.name]));
  return {
    changes: await runInSlices(describeChange(candidate.change, context.catalogue, show, sourceNames)),
    settings: describeSettings(before?.good?.terms, candidate.terms, show),
  };
}

async function effectsOf(
  { context, memo }: Gate,
  request: ParsedRequest,
  live: StackRecord | undefined,
): Promise<Effects> {
  const { database } = context;
  const before = live && live.status !== 'QUEUED' ? await readStateAtRevision(database, live) : undefined;
  const candidate = await prepareCandidate(context, memo, request, { before, id: live?.id });
  const { changes, settings } = await describeCandidate(context, candidate, before);
  return {
    warnings: [...candidate.resolution.compiled.warnings, ...protectionWarnings(candidate, changes, before)],
    changes,
    settings,
    affects: await usersAffected(database, candidate, changes, before),
    conflicts: await obstaclesTo(context, candidate, live),
  };
}

export function planRequest(gate: Gate, input: GateInput): Promise<Plan> {
  // A plan is where a precondition comes from, so it is subject to none.
  return gate.intake.take({ ...input, ifMatch: undefined }, (arrived) => plan(gate, arrived));
}

async function plan(gate: Gate, arrived: ParsedRequest): Promise<Plan> {
  const { database } = gate.context;
  const request = await withTicket(database, arrived);
  const { name, warnings } = request.outline.compiled;
  const missing = await missingAssets(database, request.caller.team, request.submission.source);
  return untilDecided(async () => {
    const situation = await readSituation(database, request);
    const { live } = situation;
    const decision = decide(request, situation);
    const effects = ['create', 'change', 'requeue'].includes(decision.kind)
      ? await effectsOf(gate, request, live)
      : {
          warnings,
          changes: [],
          settings: [],
          conflicts: 'conflict' in decision ? [decision.conflict] : [],
        };
    const own = live?.team === request.caller.team ? live : undefined;
    const revision = own ? currentRevision(own) : 0;
    return {
      stack: { name, id: own?.id ?? null, status: own?.status ?? null, revision },
      ifMatch: own ? `"${revision}@${own.id}"` : '"0"',
      ticket: request.order?.ticket ?? 0,
      missingAssets: missing,
      ...effects,
    };
  });
}
