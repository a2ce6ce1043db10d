/**
 * What workers have done to an object, and what they cannot be sure of. Times are on the database's clock.
 *
 *   unsent ──► sent ──answered──► starting ──► ready ◄──► changing ◄── adopted
 *               │                    ▲
 *               └──► unknown ──found─┘         any state with an object ──► deleting
 *
 * An object that dies before it is ready, or turns out to be someone else's, goes back to `unsent`.
 */
import type { JsonObject } from './json.ts';

/** A write that is about to leave or has just left, or one whose effect may not show until some time. */
export type OpenWrite = 'in-flight' | { settlesAt: number };

interface Called {
  /** The properties that the cloud was last seen to have, or that the create call asks for. */
  applied: JsonObject;
  /** Objects that it may point at in the cloud, whatever its blueprint says by now. */
  inputs: string[];
  write?: OpenWrite;
}

interface Requested extends Called {
  /** Frozen before the first call, so that every repeat is the same. */
  request: JsonObject;
  /** When the newest create call left. */
  sentAt: number;
}

export type Origin =
  /** `lateRequest` is kept while some create call is unaccounted for, and so may yet land. */
  { kind: 'created'; sentAt: number; lateRequest?: JsonObject } | { kind: 'adopted' };

interface Existing extends Called {
  origin: Origin;
  /** Until then, the cloud may deny knowing its id or its mark. */
  freshUntil: number;
  /** It was not read back after its create call, so it may be finished before any read shows it. */
  unread?: true;
  /** Its mark has yet to be written. */
  unmarked?: true;
  /** Until then, a read may not show a write that must not be sent twice. */
  repeatableAt?: number;
}

interface Configuring extends Existing {
  /** The properties of the last answered call, which are all that is known of fields that the cloud does not report. */
  told?: JsonObject;
  receipt?: string;
}

/** No create call has left. */
export type Unsent = { state: 'unsent' };
/** Every create call so far has been refused, unless one is in flight. */
export type Sent = { state: 'sent' } & Requested;
/** A create call may have made something. `unanswered` counts those that may yet land. With a `receipt`, the cloud has accepted it. */
export type Unknown = { state: 'unknown'; unanswered: number; receipt?: string } & Requested;
/** It has an id, and has not been ready yet. */
export type Starting = { state: 'starting' } & Configuring;
export type Ready = { state: 'ready' } & Existing;
/** `tried` holds the properties that an unfinished update may have left on it, in part. */
export type Changing = { state: 'changing'; tried: JsonObject[] } & Configuring;
/** The cloud has accepted its deletion. */
export type Deleting = { state: 'deleting'; tried: JsonObject[]; receipt?: string } & Existing;

export type Made = Starting | Ready | Changing | Deleting;
export type Progress = Unsent | Sent | Unknown | Made;

export const UNSENT: Unsent = { state: 'unsent' };

export function isMade(progress: Progress): progress is Made {
  return 'origin' in progress;
}

export function isAdopted(progress: Progress): boolean {
  return isMade(progress) && progress.origin.kind === 'adopted';
}

export function appliedOf(progress: Progress): JsonObject {
  return progress.state === 'unsent' ? {} : progress.applied;
}

export function inputsOf(progress: Progress): string[] {
  return progress.state === 'unsent' ? [] : progress.inputs;
}

/** All the properties that Dibs may have left on the object. */
export function versionsOf(progress: Progress): JsonObject[] {
  return [appliedOf(progress), ...('tried' in progress ? progress.tried : [])];
}

/** When every write so far will show, if it is ever going to. */
export function settlesAt(progress: Progress): number {
  const write = progress.state === 'unsent' ? undefined : progress.write;
  return typeof write === 'object' ? write.settlesAt : 0;
}

/** When its newest create call left, and what any call that may yet land asked for. */
export function createCallsOf(progress: Progress): { sentAt?: number; lateRequest?: JsonObject } {
  if (progress.state === 'unsent') return {};
  if (isMade(progress)) return progress.origin.kind === 'created' ? progress.origin : {};
  const mayLand = progress.state === 'unknown' && progress.unanswered > 0;
  return { sentAt: progress.sentAt, lateRequest: mayLand ? progress.request : undefined };
}

/** After a write whose outcome is unknown. */
export function afterUnansweredWrite(progress: Progress, settlesAt: number): Progress {
  if (progress.state === 'unsent') return progress;
  const write = { settlesAt };
  if (isMade(progress)) return { ...progress, write };
  const earlier = progress.state === 'unknown' ? progress.unanswered : 0;
  return { ...progress, write, state: 'unknown', unanswered: earlier + 1 };
}

/** The cloud may not have what was last applied, so the next update must look. */
export function unsettled(progress: Progress, tried: JsonObject[] = []): Progress {
  return progress.state === 'ready' ? { ...progress, state: 'changing', tried } : progress;
}

/** What lasts from one state of an object to the next. */
export function lastingPartOf(progress: Made): Existing {
  const { applied, inputs, write, origin, freshUntil, unread, unmarked, repeatableAt } = progress;
  return { applied, inputs, write, origin, freshUntil, unread, unmarked, repeatableAt };
}
