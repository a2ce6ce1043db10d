/** What the types that can carry no mark share: attachments, associations, routes and entries. */

import type { Attributes, Deleted, Observation } from '../../model/cloud.ts';
import { ignoring } from '../../model/cloud-error.ts';
import { canonicalJson, type JsonObject } from '../../model/json.ts';
import type { Aws } from './aws.ts';
import { differences } from './compare.ts';
import {
  type Declaration,
  defineType,
  type Located,
  type Operations,
  type ResourceType,
} from './contract.ts';
import { UNMARKED_POSITION } from './ownership.ts';

/** What stands at an identity, whoever put it there. A type adds what its `remove` needs. */
export interface FoundLink<Props> {
  /** In the schema's canonical form. Whose it is follows from these alone. */
  actual: Partial<Props>;
  attributes?: Attributes;
  /** Set while it is on its way in or out: `the volume is attaching`. */
  pending?: string;
  /** Set when it will never work. */
  failed?: string;
}

interface Linking<Props, Found> {
  /** The parts that say where it stands. They make its id, since AWS gives none or changes it. */
  identity(props: Props): string[];
  /** The one read. May throw one of `notFound` when what would hold the link is missing. */
  look(aws: Aws, identity: string[]): Promise<Found | undefined>;
  /** The one write. If the place has been filled meanwhile it must fail, or the type say that it `takesOver`. */
  make(aws: Aws, props: Props): Promise<unknown>;
  /** Set if it is ready once `make` has been answered, so that it need not be read back. These are its attributes then. */
  readyWith?(props: Props): Attributes;
  /**
   * Called only for a link that is still as Dibs left it. A stale association id is no proof that
   * the link has gone, so its error code does not belong in `notFound`.
   */
  remove(aws: Aws, found: Found): Promise<Deleted>;
  /** Whether this is what AWS itself makes of such a link once its target has gone. */
  decayedFrom?(version: Props, found: Found): boolean;
  /** Settings whose change by hand does not make the link someone else's. */
  incidental?: readonly (keyof Props & string)[];
}

export type LinkType<Props, Found> = Declaration<Props> &
  Omit<Operations<Props>, 'create' | 'observe' | 'delete'> &
  Partial<Pick<Located<Props>, 'ownership'>> &
  Linking<Props, Found>;

const SEPARATOR = '|';

export function linkId(identity: readonly string[]): string {
  return identity.join(SEPARATOR);
}

export function identityIn(id: string): string[] {
  return id.split(SEPARATOR);
}

/** Derives `create`, `occupant`, `observe` and a `delete` that spares other people's links from one `look`. */
export function defineLinkType<Props, Found extends FoundLink<Props> = FoundLink<Props>>(
  link: LinkType<Props, Found>,
): ResourceType {
  const idOf = (props: Props): string => linkId(link.identity(props));
  const departures = (props: Props, found: Found) =>
    differences(type, props as JsonObject, found.actual as JsonObject);
  const telling = (props: Props, found: Found) =>
    departures(props, found).filter(({ field }) => !link.incidental?.some((name) => name === field));

  // Where one code stands for a missing link and a missing holder, the create call tells them apart.
  const isEmpty = ignoring(...(link.ownership?.takesOver ? link.notFound : []));

  const type: ResourceType = defineType<Props>({
    ownership: UNMARKED_POSITION,
    ...link,
    async create(aws, props) {
      await link.make(aws, props);
      return { id: idOf(props), ready: link.readyWith && { attributes: link.readyWith(props) } };
    },
    async occupant(aws, props) {
      const found = await link.look(aws, link.identity(props)).catch(isEmpty);
      return found && { id: idOf(props), matches: telling(props, found).length === 0 };
    },
    async observe(aws, id): Promise<Observation<Props>> {
      const found = await link.look(aws, identityIn(id));
      if (!found) return { state: 'gone' };
      if (found.failed) return { state: 'failed', reason: found.failed };
      if (found.pending) return { state: 'pending', detail: found.pending };
      return { state: 'ready', attributes: found.attributes ?? {}, actual: found.actual };
    },
    async delete(aws, id, versions) {
      const found = await link.look(aws, identityIn(id));
      if (!found) return 'absent';
      const changes = versions.map((version) => telling(version, found));
      const intact = changes.some((each) => each.length === 0);
      if (intact || versions.some((version) => link.decayedFrom?.(version, found)))
        return link.remove(aws, found);
      const now = (changes.at(-1) ?? []).map(
        ({ field, actual }) => `${field} is now ${canonicalJson(actual)}`,
      );
      return { leftBehind: `it was changed outside Dibs: ${now.join(', ')}` };
    },
  });
  return type;
}
