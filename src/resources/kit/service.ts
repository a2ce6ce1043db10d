/** What Dibs knows about one AWS service. It is data: the transport, the pacer and the gate read it. */

import type { CloudErrorKind } from '../../model/cloud-error.ts';
import type { Tags } from '../../model/mark.ts';
import type { Requester } from '../../model/rate-budget.ts';
import type { Place } from '../../model/statuses.ts';
import type { TypeRef } from '../../model/type-schema.ts';
import type { Aws } from './aws.ts';
import type { ResourceType } from './contract.ts';

/** A token bucket. */
export interface RateLimit {
  size: number;
  perSecond: number;
}

export function limit(size: number, perSecond: number): RateLimit {
  return { size, perSecond };
}

export interface RateLimits {
  /** Each action has a bucket of its own, of this size unless `actions` names it. */
  read?: RateLimit;
  write?: RateLimit;
  actions?: Readonly<Record<string, RateLimit>>;
  /** One bucket that every call draws on as well. */
  shared?: RateLimit;
  /** For the calls that name the same `target`. */
  target?: RateLimit;
}

/** `codes` are the SDK's error names, as patterns. With `message`, only an error that reads so matches. */
export interface ErrorRule {
  kind: CloudErrorKind;
  codes: readonly string[];
  message?: RegExp;
  /** For a throttle that comes from a busy object, and so says nothing about the rate of calls. */
  unpaced?: true;
}

export interface Tagging {
  /** The characters that a key or a value may hold, if not all. */
  characters?: TagCharacters;
  /** Needed unless every type's description includes its tags. */
  read?(aws: Aws, id: string): Promise<Tags>;
  /** `wanted` is the whole object, for a service whose tags have settings of their own. */
  add?(aws: Aws, id: string, tags: Tags, wanted?: object): Promise<unknown>;
  remove?(aws: Aws, id: string, keys: string[]): Promise<unknown>;
}

export interface TagCharacters {
  /** Matches one character that is refused. */
  refused: RegExp;
  inWords: string;
}

/** What most services allow. EC2 takes any character. */
export const PLAIN_TAG_CHARACTERS: TagCharacters = {
  refused: /[^\p{L}\p{Z}\p{N}_.:/=+@-]/u,
  inWords: 'letters, digits, spaces and "_.:/=+-@"',
};

export interface Call {
  service: string;
  action: string;
  place: Place;
  /** The object that it writes to, where AWS takes one write to it at a time. */
  target?: string;
  /** One object for all the calls of one step. Absent for a look-up, and for a call that several stacks share. */
  requester?: Requester;
}

/**
 * Paces a call and sends it once. `prepare` gives the input at the last moment, after every wait;
 * if it throws, nothing is sent and its error comes back as it was.
 */
export type Send = <Output>(call: Call, prepare: () => object) => Promise<Output>;

/** Lets the calls of many workers share a request. `fence` throws if the caller may no longer call. */
export interface Batching {
  /** Undefined for a call that goes out by itself. */
  take(call: Call, input: object, fence: () => void): Promise<unknown> | undefined;
  /** Further members of `Aws`. */
  extras?(place: Place, fence: () => void): Partial<Aws>;
}

export type GenericType = (type: TypeRef, native: ResourceType | undefined) => ResourceType;

export interface Service {
  /** What types call it by: `aws.sqs(…)`. */
  name: string;
  title: string;
  /** It has one endpoint, and so one set of rate limits, for all regions. */
  global?: true;
  /** Absent for the types that Dibs runs by itself. */
  client?: {
    /** The name of its package, which is loaded at the first call. */
    sdk: string;
    className: string;
    options?: object;
    /** A cheap read. An error counts as an outage only if this fails too. */
    probe: { action: string; input: object };
  };
  /** The actions that change nothing, if not those that start with Describe, Get or List. */
  reads?: RegExp;
  rateLimits?: RateLimits;
  /** The first match wins, and the rules that all services share come after these. */
  errors?: readonly ErrorRule[];
  /** From a reply's member that holds the next page's token to the request's member that takes it. */
  paging?: Readonly<Record<string, string>>;
  tags?: Tagging;
  batching?(send: Send): Batching;
  /** Its types are swept in the default account even if none was ever made, so that a restore from backup shows. */
  alwaysSwept?: true;
  /** The index of its types: each one's name, and the module that exports it. */
  types: Readonly<Record<string, () => Promise<object>>>;
  /** Loads what makes a type for any name in CloudFormation's registry. */
  generic?(): Promise<GenericType>;
}

export function isRead(service: Service, action: string): boolean {
  return (service.reads ?? /^(Describe|Get|List)/).test(action);
}
