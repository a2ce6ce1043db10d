/** What the tagged types whose id is an ARN share. */
import { arnPattern, formatArn, partitionOf } from '../../model/arn.ts';
import type {
  Attributes,
  Change,
  Configured,
  MarkedObject,
  Observation,
  Occupant,
} from '../../model/cloud.ts';
import { ignoring } from '../../model/cloud-error.ts';
import { mapConcurrently } from '../../model/concurrently.ts';
import type { JsonObject } from '../../model/json.ts';
import { type Mark, markInTags, type Tags } from '../../model/mark.ts';
import type { Aws } from './aws.ts';
import { differences } from './compare.ts';
import {
  type Attribute,
  type Declaration,
  defineType,
  type Operations,
  type ResourceType,
} from './contract.ts';
import { namingOf, type Ownership } from './ownership.ts';
import type { Tagging } from './service.ts';
import { readSettings, type Settings, writeSettings } from './settings.ts';

const TAGS_READ_AT_ONCE = 4;

/** How one such type is read. `Item` is the SDK's description of it. */
interface ArnReading<Props, Item> {
  arn: string;
  ownership: Ownership<Props>;
  tagging: Tagging;
  /** The fields that have calls of their own. `read` and `configure` are left with the rest. */
  settings?: Settings<Props>;
  /** May throw one of `notFound`. */
  describe(aws: Aws, arn: string): Promise<Item | undefined>;
  /**
   * What has the name or the position that the properties ask for. Needed where the ARN has a `{random}` part
   * or a parent. For an assigned id it is not needed, and narrows the search for a lost reply's object.
   */
  locate?(aws: Aws, props: Props): Promise<Item | Item[] | undefined>;
  /** Every one in the region: its description, or its ARN if the listing says too little. */
  all(aws: Aws): Promise<(Item | string)[]>;
  arnOf(item: Item): string | undefined;
  /** Needed only where the description has the tags, which saves a call. */
  tagsOf?(item: Item): Tags;
  /** Everything but the tags, the ARN and the name. `receipt` and `asked` are as for `observe`. */
  read(
    item: Item,
    aws: Aws,
    receipt?: string,
    asked?: readonly string[],
  ): Observation<Props> | Promise<Observation<Props>>;
}

export type ArnType<Props, Item> = Omit<Declaration<Props>, 'attributes'> &
  Partial<Pick<Declaration<Props>, 'attributes'>> &
  Omit<Operations<Props>, 'observe'> &
  ArnReading<Props, Item>;

/** The ARN that these properties have in the caller's account and region. */
export async function arnFor(aws: Aws, format: string, props: object): Promise<string> {
  const given = { partition: partitionOf(aws.region), region: aws.region, account: await aws.accountId() };
  return formatArn(
    format,
    (part) => Reflect.get(given, part) ?? Reflect.get(props, part) ?? (part === 'path' ? '/' : ''),
  );
}

function ownAttributes<Props>(format: string, isNamed: boolean): Record<string, Attribute<Props>> {
  const parts = {
    partition: 'aws',
    region: 'us-east-1',
    account: '111122223333',
    path: '/',
    random: '0123456789abcdef',
    ending: 'AbCdEf',
  };
  const name = 'shop-main-0a1b2c3d4e5f';
  const example = formatArn(format, (part) => Reflect.get(parts, part) ?? name);
  return {
    arn: {
      description: 'Its ARN, which is also its id.',
      example,
      identifies: true,
      simulated: ({ id }) => id,
    },
    ...(isNamed && {
      name: { description: 'Its name, given or made up.', example: name, echoes: true, identifies: true },
    }),
  };
}

async function configureTags(
  aws: Aws,
  { add, remove }: Tagging,
  change: Change<{ tags: Tags }>,
): Promise<void> {
  const { id, wanted, actual, staleTags } = change;
  const missing = Object.entries(wanted.tags).filter(([key, value]) => actual.tags?.[key] !== value);
  if (missing.length > 0) await add?.(aws, id, Object.fromEntries(missing), wanted);
  if (staleTags.length > 0) await remove?.(aws, id, [...staleTags]);
}

/** Derives `observe`, `occupant` or `find`, `list`, the look-up by name and the care of tags. */
export function defineArnType<Props extends { tags: Tags }, Item extends object>(
  definition: ArnType<Props, Item>,
): ResourceType {
  const { arn: format, ownership, tagging, settings = {} } = definition;
  const pattern = arnPattern(format);
  const naming = namingOf(ownership);
  const arnOf = (item: Item): string => definition.arnOf(item) ?? '';
  const tagsOf = async (aws: Aws, item: Item): Promise<Tags> =>
    definition.tagsOf?.(item) ?? (await tagging.read?.(aws, arnOf(item))) ?? {};

  const nameIn = (arn: string): Attributes | undefined => naming && { name: pattern.exec(arn)?.groups?.name };

  const unlessGone = <Result>(read: () => Promise<Result>): Promise<Result | undefined> =>
    read().catch(ignoring(...definition.notFound));

  async function look(
    aws: Aws,
    item: Item,
    receipt?: string,
    asked?: readonly string[],
  ): Promise<Observation<Props>> {
    const seen = await definition.read(item, aws, receipt, asked);
    if (seen.state === 'gone') return seen;
    // What is on its way out may lose its tags first, and is not gone yet.
    if (seen.state === 'pending') return { ...seen, tags: await unlessGone(() => tagsOf(aws, item)) };
    const [arn, tags] = [arnOf(item), await tagsOf(aws, item)];
    if (seen.state === 'failed') return { ...seen, tags, actual: seen.actual && { ...seen.actual, tags } };
    const name = nameIn(arn);
    return {
      ...seen,
      attributes: { arn, ...name, ...seen.attributes },
      actual: { ...name, ...seen.actual, ...(await readSettings(aws, settings, arn, asked)), tags },
    };
  }

  async function located(aws: Aws, props: Props): Promise<Item[]> {
    const found = await unlessGone(async () =>
      definition.locate
        ? definition.locate(aws, props)
        : definition.describe(aws, await arnFor(aws, format, props)),
    );
    return [found ?? []].flat() as Item[];
  }

  async function occupant(aws: Aws, props: Props): Promise<Occupant | undefined> {
    const [item] = await located(aws, props);
    const seen = item && (await unlessGone(() => look(aws, item)));
    if (!item || !seen || seen.state === 'gone') return undefined;
    if (seen.state !== 'ready') return { id: arnOf(item), matches: true, mark: markInTags(seen.tags) };
    const departures = differences(type, props as JsonObject, seen.actual as JsonObject);
    const matches = departures.every(({ field }) => type.inPlace.includes(field));
    return { id: arnOf(item), matches, mark: markInTags(seen.actual.tags) };
  }

  async function marked(aws: Aws, items: (Item | string)[]): Promise<MarkedObject[]> {
    const found = await mapConcurrently(items, TAGS_READ_AT_ONCE, (each) =>
      unlessGone(async () => {
        const item = typeof each === 'string' ? await definition.describe(aws, each) : each;
        const mark = item && markInTags(await tagsOf(aws, item));
        return item && mark && { id: arnOf(item), ...mark };
      }),
    );
    return found.flatMap((each) => each ?? []);
  }

  const list = async (aws: Aws): Promise<MarkedObject[]> => marked(aws, await definition.all(aws));

  const type: ResourceType = defineType<Props>({
    ids: { prefix: 'arn:', pattern },
    ...(naming &&
      typeof naming.scope === 'string' && {
        names: /^[\w+=,.@/#-]+$/,
        named: async (aws: Aws, name: string) => (await located(aws, { name } as never)).map(arnOf),
      }),
    ...definition,
    attributes: { ...ownAttributes(format, naming !== undefined), ...definition.attributes },
    inPlace: [...definition.inPlace, 'tags'],
    async create(aws: Aws, props: Props, mark: Mark) {
      const answer = await definition.create(aws, props, mark);
      if (answer.id === undefined || !answer.ready) return answer;
      const attributes = { arn: answer.id, ...nameIn(answer.id), ...answer.ready.attributes };
      return { ...answer, ready: { ...answer.ready, attributes } };
    },
    async observe(
      aws: Aws,
      id: string,
      receipt?: string,
      asked?: readonly string[],
    ): Promise<Observation<Props>> {
      // The APIs go by name, and would answer another account's or region's ARN with what has that name here.
      const item = await definition.describe(aws, id);
      return item && arnOf(item) === id ? look(aws, item, receipt, asked) : { state: 'gone' };
    },
    async configure(aws: Aws, change: Change<Props>): Promise<Configured> {
      if (change.fields.has('tags')) await configureTags(aws, tagging, change);
      await writeSettings(aws, settings, change);
      const fields = new Set([...change.fields].filter((field) => field !== 'tags' && !(field in settings)));
      return fields.size > 0 ? definition.configure?.(aws, { ...change, fields }) : undefined;
    },
    list,
    ...(ownership.identity !== 'assigned'
      ? { occupant }
      : {
          async find(aws: Aws, props: Props, { installation, token }: MarkedObject) {
            const all = await (definition.locate ? marked(aws, await located(aws, props)) : list(aws));
            return all
              .filter((each) => each.installation === installation && each.token === token)
              .map(({ id }) => id);
          },
        }),
  } as never);
  return type;
}
