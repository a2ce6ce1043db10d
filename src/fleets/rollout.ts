/**
 * Moves rollouts on. A step commits together with the record that it was taken, and only if nothing has written to
 * the fleet since the pass read it. So any number of servers can do this at once, and any can be killed.
 */

import { AdmissionAborted, abortUnless, admitNewStacks } from '../admission/claim.ts';
import { decide, obstaclesTo, readSituation, readStateAtRevision } from '../admission/decision.ts';
import type { Gate } from '../admission/gate.ts';
import { prepareCandidate } from '../admission/prepare.ts';
import { stackNameTaken, summarise } from '../admission/refusals.ts';
import { admitChange } from '../admission/revise.ts';
import { startDestroying } from '../lifecycle/lifetime.ts';
import { mapConcurrently } from '../model/concurrently.ts';
import { DibsError, ERROR_STATUS, isDibsError } from '../model/errors.ts';
import {
  type FleetRecord,
  isBusy,
  isEnding,
  type MemberProgress,
  type MemberRecord,
  mayProceed,
  withStackOutcome,
} from '../model/fleets.ts';
import type { Sql } from '../store/database.ts';
import {
  deleteMembers,
  lockFleet,
  type MemberOrders,
  readMembers,
  readOrders,
  readUnfinishedFleets,
  updateMembers,
} from '../store/fleets.ts';
import { memberRequest } from './request.ts';

const FLEETS_AT_ONCE = 4;
/** A limit, so that a large fleet delays neither other fleets nor a shutdown. */
const STEPS_IN_A_PASS = 50;

/** The members whose steps can be taken now. One that is busy, or still being deleted, takes up a place as it waits. */
function dueAmong(fleet: FleetRecord, members: readonly MemberRecord[]): MemberRecord[] {
  const open = members.filter(mayProceed(fleet, members));
  const building = open.filter(({ step }) => step === 'create' || step === 'change');
  const underWay = members.filter(({ awaited }) => awaited !== null).length;
  const leaving = open.filter(({ step }) => step === 'remove');
  const ids = new Set(leaving.map(({ stackId }) => stackId));
  const unused = leaving.filter(({ users }) => !users.some((id) => ids.has(id)));
  // Removals come last, since they cannot be taken back if a change fails.
  const next = building.length + underWay > 0 ? building : unused;
  const started = (member: MemberRecord): number =>
    Number(isBusy(member) || (isEnding(member) && member.holdsClaims));
  const places = fleet.destroyedBy ? next.length : Math.max(0, fleet.atOnce - underWay);
  return [
    ...open.filter(({ step }) => step === 'reset'),
    ...next.toSorted((left, right) => started(right) - started(left)).slice(0, places),
  ].filter((member) =>
    member.step === 'remove'
      ? !isEnding(member)
      : member.step === 'change'
        ? !isBusy(member)
        : !member.holdsClaims,
  );
}

/** Errors that a retry would repeat. A failed look-up counts too, since it could otherwise be retried unseen for ever. */
function stopsRollout(error: unknown): error is DibsError {
  return isDibsError(error) && (ERROR_STATUS[error.code] < 500 || error.code === 'look-up-failed');
}

function causeOf({ message, details }: DibsError): string {
  return (
    details.errors?.map((issue) => `${issue.path}: ${issue.message}`).join('; ') ?? message.replace(/\.$/, '')
  );
}

/** Another server has moved the fleet on, or somebody has changed it. */
class FleetChanged extends Error {}

class Pass {
  #version: number;

  constructor(
    private readonly gate: Gate,
    private readonly fleet: FleetRecord,
  ) {
    this.#version = fleet.version;
  }

  /** Returns whether it did anything. */
  async run(): Promise<boolean> {
    const { fleet } = this;
    const read = await readMembers(this.gate.context.database, fleet.name);
    const gone = new Set(read.filter(({ step, holdsClaims }) => step === 'remove' && !holdsClaims));
    const before = read.filter((member) => !gone.has(member));
    const members = before.map(withStackOutcome);
    const moved = members.filter((member, index) =>
      (['step', 'awaited', 'error'] as const).some((field) => member[field] !== before[index]?.[field]),
    );
    if (gone.size + moved.length > 0)
      await this.#commit(async (sql) => {
        await deleteMembers(
          sql,
          fleet.name,
          [...gone].map(({ name }) => name),
        );
        return moved;
      });
    let stepped = false;
    for (const member of dueAmong(fleet, members).slice(0, STEPS_IN_A_PASS)) {
      const outcome = await this.#take(member);
      stepped ||= outcome !== 'later';
      if (outcome === 'failed') break;
    }
    return stepped;
  }

  async #take(member: MemberRecord): Promise<'taken' | 'failed' | 'later'> {
    const { database } = this.gate.context;
    const stored = await readOrders(database, this.fleet.name, member.name);
    if (!stored) throw new FleetChanged();
    try {
      await (member.step === 'remove' ? this.#remove(member, stored) : this.#build(member, stored));
      database.announce();
      return 'taken';
    } catch (error) {
      if (error instanceof AdmissionAborted) return 'later';
      if (!stopsRollout(error)) throw error;
      // Whoever changed or destroyed the stack after the fleet was applied has the last word.
      const cause = error.code === 'superseded' ? member.error : causeOf(error);
      await this.#commit(async () => [
        { ...member, step: member.step === 'remove' ? 'remove' : null, error: cause },
      ]);
      return 'failed';
    }
  }

  #remove({ stackId }: MemberRecord, { orders: { caller } }: MemberOrders): Promise<void> {
    return this.#commit(async (sql) => {
      await startDestroying(sql, { ...caller, name: this.fleet.destroyedBy ?? caller.name }, stackId);
      return [];
    });
  }

  async #build(member: MemberRecord, { orders, params, ticket, generated }: MemberOrders): Promise<void> {
    const { context, memo } = this.gate;
    const { database } = context;
    const { name } = member;
    const order = { team: this.fleet.team, name, ticket };
    const request = {
      ...(await memberRequest(context, orders, { name, params, generated: generated ?? undefined })),
      order,
    };
    const situation = await readSituation(database, request);
    const { live } = situation;
    if (live && member.step !== 'change')
      throw new DibsError('refused', stackNameTaken(orders.caller, live, 'fleet').message);
    abortUnless(member.step !== 'change' || live?.id === member.stackId);
    const decision = decide(request, situation);
    abortUnless(decision.kind !== 'busy');
    if (decision.kind === 'refuse') throw new DibsError('refused', decision.conflict.message);
    if (decision.kind === 'repeat')
      return this.#commit(async () => [
        { ...member, step: null, awaited: isBusy(decision.live) ? decision.live.revision : null },
      ]);
    const before = live && (await readStateAtRevision(database, live));
    const candidate = await prepareCandidate(context, memo, request, { before });
    try {
      abortUnless(candidate.conflicts.length === 0);
      await this.#commit(async (sql) => {
        const changed = await (live
          ? admitChange(sql, request, candidate.resolution, live)
          : admitNewStacks(sql, [candidate], 0));
        return [
          {
            ...member,
            stackId: candidate.stack.id,
            step: null,
            awaited: changed ? candidate.stack.revision : null,
          },
        ];
      });
    } catch (error) {
      if (!(error instanceof AdmissionAborted)) throw error;
      const conflicts = await obstaclesTo(context, candidate, live);
      throw conflicts.length > 0 ? new DibsError('refused', `refused: ${summarise(conflicts)}`) : error;
    }
  }

  /** `work` returns the members that it has moved on. */
  async #commit(work: (sql: Sql) => Promise<MemberProgress[]>): Promise<void> {
    await this.gate.context.database.transaction(async (sql) => {
      if (!(await lockFleet(sql, this.fleet, this.#version))) throw new FleetChanged();
      await updateMembers(sql, this.fleet.name, await work(sql));
    });
    this.#version += 1;
  }
}

/** `fleet` must have been read before this is called. Returns whether there may be more to do at once. */
export function advanceFleet(gate: Gate, fleet: FleetRecord): Promise<boolean> {
  return new Pass(gate, fleet).run().catch((error: unknown) => {
    if (error instanceof FleetChanged) return false;
    throw error;
  });
}

/** If a step fails for a reason that may be temporary, this rejects after trying every fleet. */
export async function advanceFleets(gate: Gate): Promise<boolean> {
  const failures: unknown[] = [];
  const more = await mapConcurrently(
    await readUnfinishedFleets(gate.context.database),
    FLEETS_AT_ONCE,
    (fleet) => advanceFleet(gate, fleet).catch((error: unknown) => void failures.push(error)),
  );
  if (failures.length > 0) throw failures[0];
  return more.includes(true);
}
