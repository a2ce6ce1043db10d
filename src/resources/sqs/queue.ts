import { z } from 'zod';
import { endOfArn } from '../../model/arn.ts';
import { isDeferred } from '../../model/deferred.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Tags } from '../../model/mark.ts';
import { arnFor, defineArnType } from '../kit/arn-type.ts';
import type { Aws } from '../kit/aws.ts';
import type { ResourceType } from '../kit/contract.ts';
import { givenName, ref } from '../kit/fields.ts';
import { fitted } from '../kit/members.ts';
import { fromModel } from '../kit/model.ts';

interface Props extends JsonObject {
  name?: string;
  fifo?: boolean;
  deadLetter?: { queue: string; maxReceives: number };
  tags: Tags;
}

interface Queue {
  url: string;
  attributes: Record<string, string | undefined>;
  tags: Tags;
}

const ARN = 'arn:{partition}:sqs:{region}:{account}:{name}';
const FIFO_ONLY = ['contentBasedDeduplication', 'deduplicationScope', 'fifoThroughputLimit'];

const within = (least: number, most: number): z.ZodType => z.int().min(least).max(most);

const model = fromModel<Props>('AWS::SQS::Queue', {
  QueueName: {
    field: 'name',
    schema: givenName(
      /^(?=.{1,80}$)[\w-]+(\.fifo)?$/,
      'up to 80 letters, digits, "_" and "-", and ".fifo" last',
    ),
  },
  FifoQueue: { field: 'fifo', description: 'Delivers messages in order, and once each.', unset: false },
  RedrivePolicy: {
    field: 'deadLetter',
    schema: z.strictObject({
      queue: ref('sqs-queue').describe('Where they go.').meta({ member: 'deadLetterTargetArn' }),
      maxReceives: z
        .int()
        .min(1)
        .max(1000)
        .default(10)
        .describe('How often a message is tried first.')
        .meta({ member: 'maxReceiveCount' }),
    }),
    description: 'Moves messages that keep failing to another queue.',
    unset: '',
    template: { deadLetterTargetArn: 'deadLetter.queue', maxReceiveCount: 'deadLetter.maxReceives' },
  },
  VisibilityTimeout: { schema: within(0, 43_200), unset: 30 },
  MessageRetentionPeriod: { schema: within(60, 1_209_600), unset: 345_600 },
  DelaySeconds: { schema: within(0, 900), unset: 0 },
  ReceiveMessageWaitTimeSeconds: { schema: within(0, 20), unset: 0 },
  MaximumMessageSize: { schema: within(1024, 1_048_576) },
  ContentBasedDeduplication: { unset: false },
  KmsMasterKeyId: { unset: '' },
  RedriveAllowPolicy: { unset: '' },
});

const schema = model.schema.superRefine((props, context) => {
  const complain = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  if (
    props.name !== undefined &&
    !isDeferred(props.name) &&
    props.name.endsWith('.fifo') !== (props.fifo ?? false)
  )
    complain('name', 'must end in ".fifo" if the queue is `fifo`, and only then');
  for (const field of FIFO_ONLY)
    if (props[field] && !props.fifo) complain(field, 'is only for a `fifo` queue');
  if (props.kmsMasterKeyId && props.sqsManagedSseEnabled)
    complain('sqsManagedSseEnabled', 'cannot go with kmsMasterKeyId');
});

/** SQS goes by URL, whose host only it knows. */
export async function queueUrl(aws: Aws, arn: string): Promise<string> {
  return (await aws.sqs('GetQueueUrl', { QueueName: endOfArn(arn) })).QueueUrl ?? '';
}

/** A standard queue does not know the FIFO attributes, even as false. */
function settable(props: Props, attributes: JsonObject): JsonObject {
  return props.fifo
    ? attributes
    : { ...attributes, FifoQueue: undefined, ContentBasedDeduplication: undefined };
}

export const queue: ResourceType = defineArnType<Props, Queue>({
  ...model.declare({ ref: 'url', attributes: { Arn: 'arn', QueueName: 'name', QueueUrl: 'url' } }),
  name: 'sqs-queue',
  summary: 'A message queue. AWS encrypts it unless told otherwise.',
  schema,
  arn: ARN,
  // A repeated create answers with the queue of that name, whoever made it.
  ownership: {
    identity: { scope: 'region', maxLength: 80, suffix: ({ fifo }) => (fifo ? '.fifo' : '') },
    proof: 'marked-at-create',
    takesOver: true,
  },
  timings: { coolsMs: 60_000 },
  holdsData: 'its messages',
  names: /^(https?:\/\/\S+|[\w-]+(\.fifo)?)$/,
  attributes: {
    url: {
      description: 'Where to send messages.',
      example: 'https://sqs.us-east-1.amazonaws.com/111122223333/shop-main-0a1b2c3d4e5f',
      identifies: true,
      simulated: ({ region, accountId, props }) =>
        `https://sqs.${region}.amazonaws.com/${accountId}/${props.name}`,
    },
  },
  notFound: ['QueueDoesNotExist'],
  check: ({ fifo = false, deadLetter }, peers) => {
    const target = peers.get(deadLetter?.queue);
    const message = 'must be `fifo` if this queue is, and only then';
    return target && (target.fifo ?? false) !== fifo ? [{ path: ['deadLetter', 'queue'], message }] : [];
  },

  async create(aws, props) {
    const Attributes = settable(props, model.request(props, 'name', 'tags'));
    await aws.sqs('CreateQueue', fitted({ QueueName: props.name, Attributes, tags: props.tags }));
    return { id: await arnFor(aws, ARN, props) };
  },

  async describe(aws, arn) {
    const url = await queueUrl(aws, arn);
    const [{ Attributes = {} }, { Tags = {} }] = await Promise.all([
      aws.sqs('GetQueueAttributes', { QueueUrl: url, AttributeNames: ['All'] }),
      aws.sqs('ListQueueTags', { QueueUrl: url }),
    ]);
    return { url, attributes: Attributes, tags: Tags };
  },
  async all(aws) {
    const { QueueUrls = [] } = await aws.sqs('ListQueues', { MaxResults: 1000 });
    return Promise.all(QueueUrls.map((url) => arnFor(aws, ARN, { name: endOfArn(url) })));
  },
  arnOf: ({ attributes }) => attributes.QueueArn,
  tagsOf: ({ tags }) => tags,
  read({ url, attributes }) {
    const RedrivePolicy = attributes.RedrivePolicy ? JSON.parse(attributes.RedrivePolicy) : undefined;
    return {
      state: 'ready',
      attributes: { url },
      actual: model.read({ ...attributes, RedrivePolicy }, 'name'),
    };
  },

  tagging: {
    add: async (aws, arn, Tags) => aws.sqs('TagQueue', { QueueUrl: await queueUrl(aws, arn), Tags }),
    remove: async (aws, arn, TagKeys) =>
      aws.sqs('UntagQueue', { QueueUrl: await queueUrl(aws, arn), TagKeys }),
  },

  async configure(aws, { id, wanted, fields }) {
    const Attributes = settable(wanted, model.changes(wanted, fields));
    if (Object.values(Attributes).some((value) => value !== undefined))
      await aws.sqs('SetQueueAttributes', fitted({ QueueUrl: await queueUrl(aws, id), Attributes }));
    return undefined;
  },

  async delete(aws, id) {
    await aws.sqs('DeleteQueue', { QueueUrl: await queueUrl(aws, id) });
    return 'deleted';
  },

  /** By its name or its URL. A URL's account must be ours, or a queue of that name here would pass for it. */
  async named(aws, written) {
    const arn = await arnFor(aws, ARN, { name: endOfArn(written) });
    const url = await queueUrl(aws, arn);
    return !written.includes('/') || written === url ? [arn] : [];
  },

  permissions: {
    service: 'sqs',
    reads: ['GetQueueAttributes', 'GetQueueUrl', 'ListQueues', 'ListQueueTags'],
    writes: ['CreateQueue', 'DeleteQueue', 'SetQueueAttributes', 'TagQueue', 'UntagQueue'],
  },
});
