/** One transaction admits all of a fleet's new members and stores what is left for its rollout, or does nothing. */
import { missingAssets, requireAssets } from '../admission/assets.ts';
import type { Candidate } from '../admission/candidate.ts';
import { AdmissionAborted, abortUnless, admitNewStacks } from '../admission/claim.ts';
import { untilDecided } from '../admission/decision.ts';
import type { Gate } from '../admission/gate.ts';
import { summarise } from '../admission/refusals.ts';
import { indexBy } from '../model/collections.ts';
import { DibsError } from '../model/errors.ts';
import { type FleetRecord, isBusy, type MemberRecord } from '../model/fleets.ts';
import type { FleetPlan } from '../model/wire/fleet.ts';
import type { Conflict } from '../model/wire/problem.ts';
import type { Sql } from '../store/database.ts';
import { readFleet, readMembers, updateMembers, writeFleet, writeRoster } from '../store/fleets.ts';
import { describeProposal, type Proposal, propose, stepFor } from './proposal.ts';
import { type FleetInput, nameOf } from './request.ts';

function refusal(name: string, conflicts: Conflict[]): DibsError {
  return new DibsError('refused', `Fleet ${name} was refused: ${summarise(conflicts)}.`, { conflicts });
}

/** Whether this request, or a later one with the same content, has already been applied. */
function isRepeat({ orders, digest, ticket }: FleetInput, fleet: FleetRecord | undefined): boolean {
  return (
    fleet?.team === orders.caller.team &&
    fleet.ticket >= ticket &&
    fleet.digest === digest &&
    !fleet.destroyedBy
  );
}

/** Returns the fleet's members, or throws if the caller may not apply it now. Any team may reuse an empty fleet's name. */
async function membersToChange(sql: Sql, input: FleetInput, fleet?: FleetRecord): Promise<MemberRecord[]> {
  const { name, orders, ticket } = input;
  const members = fleet ? await readMembers(sql, name) : [];
  if (!fleet) return members;
  if (fleet.team !== orders.caller.team && members.length > 0) {
    const message = `the name ${name} is held by another team, ${fleet.team}`;
    const advice = `Choose another name, or ask team ${fleet.team}.`;
    throw refusal(name, [{ kind: 'fleet', claim: name, resource: null, heldBy: null, message, advice }]);
  }
  if (fleet.ticket > ticket && !isRepeat(input, fleet))
    throw new DibsError(
      'superseded',
      `This request for ${name} is superseded: a later request has changed or destroyed the fleet.`,
    );
  if (fleet.destroyedBy && members.some(({ error }) => error === null))
    throw new DibsError('busy', `Fleet ${name} is being destroyed. Try again once it has gone.`);
  return members;
}

/** A rollout may have moved since the proposal was made, so each member's step is decided again under the lock. */
async function admit(
  sql: Sql,
  input: FleetInput,
  revision: number,
  { memberPlans }: Proposal,
): Promise<void> {
  const { name: fleet, orders, requests } = input;
  abortUnless(await writeFleet(sql, { ...input, team: orders.caller.team }, revision));
  const members = indexBy(await readMembers(sql, fleet), ({ name }) => name);
  const offered = new Map(
    memberPlans.map(({ name, action, candidate }) => [name, action === 'add' ? candidate : undefined]),
  );
  const candidates: Candidate[] = [];
  const roster = requests.map((request) => {
    const name = nameOf(request);
    const [member, candidate] = [members.get(name), offered.get(name)];
    const row = { name, params: request.submission.source.params, error: null };
    members.delete(name);
    if (candidate && !member?.holdsClaims) {
      candidates.push(candidate);
      return { ...row, stackId: candidate.stack.id, step: null, awaited: 1 };
    }
    // It was leaving, and has gone since.
    if (!member) throw new AdmissionAborted('the fleet has changed');
    const step = stepFor(member, request);
    return {
      ...row,
      stackId: member.stackId,
      step,
      awaited: step === null && isBusy(member) ? member.revision : null,
    };
  });
  // No member is a hold, so none counts against the limit on those.
  await admitNewStacks(sql, candidates, 0);
  await writeRoster(sql, fleet, roster);
  await updateMembers(
    sql,
    fleet,
    [...members.values()].map((member) => ({ ...member, step: 'remove', awaited: null, error: null })),
  );
}

/** Throws a `refused` error that lists every conflict, having recorded nothing. */
export async function applyFleet(gate: Gate, input: FleetInput): Promise<void> {
  const { database } = gate.context;
  const { name, ifRevision, orders } = input;
  await requireAssets(database, orders.caller.team, orders.source);
  await untilDecided(async () => {
    const fleet = await readFleet(database, name);
    if (isRepeat(input, fleet)) return;
    const members = await membersToChange(database, input, fleet);
    const revision = fleet?.revision ?? 0;
    if (ifRevision !== undefined && ifRevision !== revision)
      throw new DibsError(
        'revision-changed',
        `Fleet ${name} has changed since this was planned. Apply it again.`,
      );
    const proposal = await propose(gate, input, fleet, members);
    if (proposal.conflicts.length > 0) throw refusal(name, proposal.conflicts);
    await database.transaction((sql) => admit(sql, input, revision, proposal));
    database.announce();
  });
}

export async function planFleet(gate: Gate, input: FleetInput): Promise<FleetPlan> {
  const { database } = gate.context;
  return untilDecided(async () => {
    const fleet = await readFleet(database, input.name);
    const proposal = await propose(gate, input, fleet, await membersToChange(database, input, fleet));
    return {
      revision: fleet?.revision ?? 0,
      ticket: input.ticket,
      missingAssets: await missingAssets(database, input.orders.caller.team, input.orders.source),
      ...(await describeProposal(gate, proposal)),
    };
  });
}
