/** Resetting one member, and destroying a fleet. Each records what is wanted, and the rollout sees it through. */

import { canSee } from '../access/visibility.ts';
import type { Gate } from '../admission/gate.ts';
import { summarise } from '../admission/refusals.ts';
import { resolveSubmission } from '../admission/resolve.ts';
import { releaseLapsedHolds } from '../lifecycle/holds.ts';
import type { Intent } from '../lifecycle/intent.ts';
import { startDestroying } from '../lifecycle/lifetime.ts';
import { DibsError } from '../model/errors.ts';
import { type FleetRecord, type MemberRecord, withStackOutcome } from '../model/fleets.ts';
import type { Caller } from '../model/statuses.ts';
import { didYouMean } from '../spec/issues.ts';
import type { Database, Sql } from '../store/database.ts';
import {
  keepGenerated,
  lockFleet,
  markDestroyed,
  readFleet,
  readMembers,
  readOrders,
  updateMembers,
} from '../store/fleets.ts';
import { readState } from '../store/state.ts';
import { removalConflicts } from './conflicts.ts';
import { memberRequest } from './request.ts';

function noSuchFleet(name: string): DibsError {
  return new DibsError('not-found', `There is no fleet "${name}".`);
}

export async function findFleet(sql: Sql, caller: Caller, name: string): Promise<FleetRecord> {
  const fleet = await readFleet(sql, name);
  if (!fleet) throw noSuchFleet(name);
  if (!canSee(caller, fleet)) throw new DibsError('forbidden', `Fleet "${name}" belongs to another team.`);
  return fleet;
}

async function withMembers(
  database: Database,
  fleet: FleetRecord,
  work: (sql: Sql, members: MemberRecord[]) => Promise<void>,
): Promise<void> {
  // A hold that has lapsed must not count as a user of a member.
  await releaseLapsedHolds(database);
  await database.transaction(async (sql) => {
    if (!(await lockFleet(sql, fleet))) throw noSuchFleet(fleet.name);
    await work(sql, await readMembers(sql, fleet.name));
  });
  database.announce();
}

/** Destroys a member's stack, to be built again from the fleet's spec and the member's stored parameters. */
export async function resetMember(
  gate: Gate,
  caller: Caller,
  fleetName: string,
  name: string,
  intent: Intent = {},
): Promise<void> {
  const { context, memo } = gate;
  const fleet = await findFleet(context.database, caller, fleetName);
  const stored = await readOrders(context.database, fleet.name, name);
  if (stored) {
    // Do not destroy a member that could not be built again, such as one whose `expires` has passed.
    const request = await memberRequest(context, stored.orders, { name, params: stored.params });
    const { conflicts } = await resolveSubmission(context, memo, request);
    const permanent = conflicts.filter(({ heldBy }) => heldBy?.stack !== name);
    if (permanent.length > 0)
      throw new DibsError('refused', `${name} could not be built again: ${summarise(permanent)}.`, {
        conflicts: permanent,
      });
  }
  await withMembers(context.database, fleet, async (sql, members) => {
    const member = members.find((each) => each.name === name);
    if (!member) {
      const hint = didYouMean(
        name,
        members.map((each) => each.name),
      );
      throw new DibsError('not-found', `Fleet ${fleet.name} has no member "${name}"${hint || '.'}`);
    }
    if (member.step === 'remove')
      throw new DibsError('wrong-state', `${name} is being removed from fleet ${fleet.name}.`);
    if (member.step === 'reset') return;
    if (member.status === 'HELD')
      throw new DibsError('wrong-state', `A change to ${name} is held. Commit or cancel it first.`);
    // A password that has been handed out must go on working. It is read first, since a destroy erases it.
    const generated = (await readState(sql, member.stackId))?.latest?.terms.generated;
    if (generated) await keepGenerated(sql, fleet.name, name, generated);
    await startDestroying(sql, caller, member.stackId, intent);
    // Its failure keeps the rollout stopped until it has been built again.
    await updateMembers(sql, fleet.name, [{ ...withStackOutcome(member), step: 'reset', awaited: null }]);
  });
}

/** Safe to repeat. If any member is protected or in use, none is touched. */
export async function destroyFleet(database: Database, caller: Caller, name: string): Promise<void> {
  await withMembers(database, await findFleet(database, caller, name), async (sql, members) => {
    const conflicts = await removalConflicts(sql, caller, members);
    if (conflicts.length > 0)
      throw new DibsError('refused', `Fleet ${name} cannot be destroyed: ${summarise(conflicts)}.`, {
        conflicts,
      });
    await markDestroyed(sql, name, caller.name);
  });
}
