/** What applying a roster would do to each member. The apply carries it out and the plan reports it. */
import { randomUUID } from 'node:crypto';
import { type Candidate, changesNothing, makeCandidate } from '../admission/candidate.ts';
import { abortUnless } from '../admission/claim.ts';
import type { Gate } from '../admission/gate.ts';
import { describeCandidate } from '../admission/plan.ts';
import type { ParsedRequest } from '../admission/request.ts';
import { resolveSubmission } from '../admission/resolve.ts';
import { readCurrentStack } from '../admission/revise.ts';
import { releaseLapsedHolds } from '../lifecycle/holds.ts';
import { groupBy, indexBy } from '../model/collections.ts';
import { type FleetRecord, isEnding, type MemberRecord } from '../model/fleets.ts';
import { isAtRest, type StackState } from '../model/records.ts';
import type { FleetPlan } from '../model/wire/fleet.ts';
import type { Conflict } from '../model/wire/problem.ts';
import { readFleet, readMembers } from '../store/fleets.ts';
import { readState } from '../store/state.ts';
import { findFleetConflicts, removalConflicts, sameName } from './conflicts.ts';
import { type FleetInput, forEachMember, nameOf } from './request.ts';

export interface MemberPlan {
  name: string;
  action: FleetPlan['members'][number]['action'];
  gone?: boolean;
  /** Only for what could go through the gate now. */
  candidate?: Candidate;
  before?: StackState;
}

export interface Proposal {
  memberPlans: MemberPlan[];
  conflicts: Conflict[];
}

/** The step that would bring a member to the requested spec, or null if it has that spec. */
export function stepFor(
  member: MemberRecord | undefined,
  { digest }: ParsedRequest,
): 'create' | 'change' | null {
  if (!member || isEnding(member)) return 'create';
  return member.digest === digest && !['DEGRADED', 'ROLLING_BACK'].includes(member.status) ? null : 'change';
}

/** Does a member's look-ups, and returns a function that finishes its plan without any I/O. */
async function prepareMemberPlan(
  { context, memo }: Gate,
  request: ParsedRequest,
  member?: MemberRecord,
): Promise<() => MemberPlan | Promise<MemberPlan>> {
  const name = nameOf(request);
  const step = stepFor(member, request);
  if (step === null) return () => ({ name, action: 'keep' });
  const before = member && step === 'change' ? await readState(context.database, member.stackId) : undefined;
  const resolution = await resolveSubmission(context, memo, { ...request, before });
  if (!before)
    return async () => ({
      name,
      action: 'add',
      candidate: member?.holdsClaims ? undefined : await makeCandidate(randomUUID(), request, resolution),
    });
  if (!isAtRest(before.stack)) return () => ({ name, action: 'change' });
  const current = await readCurrentStack(context.database, before);
  return async () => {
    const candidate = await makeCandidate(before.stack.id, request, resolution, current);
    return changesNothing(candidate, before)
      ? { name, action: 'keep' }
      : { name, action: 'change', candidate, before };
  };
}

/** Throws `AdmissionAborted` if the fleet changed meanwhile, since a conflict may then be with its own new members. */
export async function propose(
  gate: Gate,
  { name, requests, orders: { caller } }: FleetInput,
  fleet: FleetRecord | undefined,
  members: readonly MemberRecord[],
): Promise<Proposal> {
  const { database } = gate.context;
  const byName = indexBy(members, (member) => member.name);
  const wanted = groupBy(requests.keys(), (position) => nameOf(requests[position] as ParsedRequest));
  const finishers = await forEachMember(requests, (request) =>
    prepareMemberPlan(gate, request, byName.get(nameOf(request))),
  );
  const staying = [
    ...indexBy(await forEachMember(finishers, (finish) => finish()), (each) => each.name).values(),
  ];
  const leaving = members.filter((member) => !wanted.has(member.name));
  await releaseLapsedHolds(database);
  const conflicts = [
    ...[...wanted].flatMap(([each, positions]) => (positions.length > 1 ? sameName(each, positions) : [])),
    ...(await findFleetConflicts(
      database,
      caller,
      staying.flatMap(({ candidate }) => candidate ?? []),
    )),
    ...(await removalConflicts(database, caller, leaving)),
  ];
  if (conflicts.length > 0) {
    const now = await readMembers(database, name);
    abortUnless(now.every((member) => member.stackId === byName.get(member.name)?.stackId));
    abortUnless((await readFleet(database, name))?.revision === fleet?.revision);
  }
  const removed = leaving.map(
    (member): MemberPlan => ({ name: member.name, action: 'remove', gone: isEnding(member) }),
  );
  return { memberPlans: [...staying, ...removed], conflicts };
}

export async function describeProposal(
  { context }: Gate,
  { memberPlans, conflicts }: Proposal,
): Promise<Omit<FleetPlan, 'revision' | 'ticket'>> {
  const warnings = memberPlans.flatMap(({ candidate }) => candidate?.resolution.compiled.warnings ?? []);
  return {
    members: await forEachMember(memberPlans, async ({ candidate, before, ...member }) => ({
      ...member,
      ...(candidate && before && (await describeCandidate(context, candidate, before))),
    })),
    conflicts,
    warnings: [...indexBy(warnings, ({ path }) => path).values()],
  };
}
