/** The port between the engine and a cloud. AWS and the sandbox both stand behind it. */
import type { CloudError } from './cloud-error.ts';
import type { Value } from './functions.ts';
import type { JsonObject } from './json.ts';
import type { Mark, Tags } from './mark.ts';
import type { Requester } from './rate-budget.ts';
import type { S3Object } from './s3-url.ts';
import type { StoredSecret } from './secret-references.ts';
import type { Place } from './statuses.ts';
import type { Described, TypeRef } from './type-schema.ts';

export type Attributes = Record<string, Value | undefined>;

/** A part of an object that Dibs would keep as an object of its own, such as a route in a table. */
export interface Entry {
  /** The type and id that it would have. */
  type: string;
  id: string;
  /** The field that is short for such parts. */
  field: string;
  /** In users' words. */
  text: string;
}

export type Observation<Props = JsonObject> =
  /**
   * `actual` holds the properties that the cloud reports, in the schema's canonical form, and all
   * of the object's tags. A property that is reported as unset is there as `undefined`.
   */
  | { state: 'ready'; attributes: Attributes; actual: Partial<Props>; entries?: Entry[] }
  /**
   * On its way in, on its way out, or between two states. `tags` tell whose it is, where its id does not.
   * One that `awaits` an application keeps its own deadline, is looked at again within `leftMs`, and may have attributes.
   */
  | {
      state: 'pending';
      detail: string;
      tags?: Tags;
      retryAfterMs?: number;
      awaits?: { leftMs: number; attributes?: Attributes };
    }
  /**
   * It exists and will not work as it is. With `actual`, a change to its properties may mend it. With a `cause`,
   * it is only the write behind the receipt that failed, and that may be worth sending again. With `remake`,
   * a create stopped half way: a new object is deleted after the settle time, and made again.
   */
  | {
      state: 'failed';
      reason: string;
      tags?: Tags;
      actual?: Partial<Props>;
      cause?: CloudError;
      remake?: true;
    }
  /** `goneReason` is set when the cloud says that it died, as opposed to not listing it. */
  | { state: 'gone'; goneReason?: string };

export interface Created {
  id: string;
  /** Handed to `observe` until the object is ready: Route 53's change id, say. */
  receipt?: string;
  /**
   * Set if the answer shows that the object is ours and ready, so that it need not be read back. It has the properties
   * that the call was given, except those that it `lacks`.
   */
  ready?: { attributes: Attributes; lacks?: readonly string[] };
}

/** A write that the cloud has taken on, and whose outcome it tells later. */
export interface Accepted {
  id?: undefined;
  receipt: string;
}

/** A create call whose outcome is not known. It has no `receipt` if it went unanswered. */
export interface OpenCreate<Props = JsonObject> {
  props: Props;
  mark: Mark;
  receipt?: string;
  ageMs: number;
}

export type Creation =
  | { state: 'accepted'; receipt: string }
  | { state: 'pending'; detail: string; retryAfterMs?: number }
  | ({ state: 'made' } & Created)
  /** The token will make nothing more. `suspect` is the id of an object that it may have left. */
  | { state: 'failed'; error: CloudError; suspect?: string };

export interface Change<Props = JsonObject> {
  id: string;
  wanted: Props;
  actual: Partial<Props>;
  /** The in-place properties that differ. Never empty. */
  fields: ReadonlySet<string>;
  /** Tags that Dibs once set and no longer wants. Other people's tags are left alone. */
  staleTags: readonly string[];
  /** All the properties that Dibs may have left on it, which tell its own entries in a list from other people's. */
  versions?: readonly Props[];
}

/** `again` asks for another look and another call: there is more to do, or attributes have moved. */
export type Configured = { again: true; receipt?: string } | undefined;

export type Deleted =
  /** Deleted by this call. */
  | 'deleted'
  /** Accepted; `observe` says when it has gone. */
  | 'started'
  /** The same, with a receipt for `observe`. */
  | Accepted
  /** Not there, as far as this call could see. */
  | 'absent'
  /** Someone else has changed it to serve them, so it is not deleted. */
  | { leftBehind: string };

export interface MarkedObject extends Mark {
  id: string;
}

/** What stands at an identity, and whether it is exactly what the properties describe. */
export interface Occupant {
  id: string;
  matches: boolean;
  mark?: Mark;
}

/** What stops a delete, in users' words. One that `lingersMs` goes by itself, within about that long. */
export type Blocker = string | { description: string; lingersMs: number };

/** Another object of the same stack, as the stack stands just now. */
export interface Sibling {
  id: string;
  /** What it should be, unless the stack is doing without it. Whatever waits for the build is still deferred. */
  wanted?: JsonObject;
  /** Dibs is to delete it: now, or once the revision under way has succeeded. */
  doomed: boolean;
}

/** Those of these cloud ids that belong to the stack on whose behalf an operation runs. */
export type Siblings = (ids: readonly string[]) => Promise<Sibling[]>;

/** A resource of any stack that holds a claim in the same mode as the one on whose behalf an operation runs. */
export interface Sharer {
  name: string;
  /** Unless its create call has yet to be answered. */
  id: string | undefined;
  applied: JsonObject;
  /** Its delete has begun. */
  isLeaving: boolean;
}

/** Those that have committed the intent to create. */
export type Sharers = () => Promise<Sharer[]>;

/** One type's operations in one place. The resource type contract says what each must do. */
export interface Driver {
  create(props: JsonObject, mark: Mark): Promise<Created | Accepted>;
  /** In place of `find`, where the cloud can say what came of a token. */
  follow?(open: OpenCreate): Promise<Creation>;
  find(props: JsonObject, mark: Mark): Promise<string[]>;
  occupant(props: JsonObject): Promise<Occupant | undefined>;
  observe(id: string, receipt?: string, asked?: readonly string[]): Promise<Observation>;
  configure(change: Change): Promise<Configured>;
  delete(id: string, versions: readonly JsonObject[]): Promise<Deleted>;
  blockers(id: string): Promise<Blocker[]>;
  list(): Promise<MarkedObject[]>;
  /** An attribute that costs a call of its own. */
  read(id: string, attribute: string): Promise<Value | undefined>;
  /** The ids that go by a name, such as the zones of a domain. */
  named(name: string): Promise<string[]>;
  /** The ranges or numbers in use inside an object, by anyone. */
  rangesIn(id: string): Promise<string[]>;
}

export type CloudKind = 'aws' | 'sandbox';

export interface Cloud {
  readonly kind: CloudKind;
  /** `fence` runs just before each call leaves, and throws if the caller has lost the right to make it. */
  driver(
    type: TypeRef,
    place: Place,
    fence?: () => void,
    siblings?: Siblings,
    sharers?: Sharers,
    requester?: Requester,
  ): Driver;
  /** It is AWS itself and no emulator, so nothing in it can reach this machine's loopback address. */
  readonly isRemote?: boolean;
  /** Hands an event to a function, and does not wait for it to run. Absent where no function runs. */
  invoke?(place: Place, functionArn: string, event: object, fence?: () => void): Promise<void>;
  /** An SSM parameter's value; undefined if there is none. */
  parameter(place: Place, path: string): Promise<string | undefined>;
  /** A secret's value. Only a worker may ask, and it keeps the answer to itself. */
  secret(place: Place, secret: StoredSecret): Promise<string>;
  /** The text of a nested template; undefined if there is no such object. */
  template(place: Place, object: S3Object): Promise<string | undefined>;
  /** What the registry says of a type that has no native one. */
  describeType(place: Place, name: string): Promise<Described>;
  availabilityZones(place: Place): Promise<string[]>;
  /** The id of the AWS account that the place's credentials belong to. */
  accountId(place: Place): Promise<string>;
  close(): void;
}

/** How long a changed role or a rotated key can go unnoticed. */
export const CREDENTIALS_KEPT_MS = 15 * 60_000;

/** How to reach one of the configured accounts. */
export interface AccountDirectory {
  /** Nothing for the account of the process's own credentials. */
  role(account: string): Promise<{ roleArn: string; externalId?: string } | undefined>;
  /** Records the AWS account id on first use, and returns the one on record. */
  pin(account: string, awsAccountId: string): Promise<string>;
}
