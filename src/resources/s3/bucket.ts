import { dnsSuffixOf, endOfArn } from '../../model/arn.ts';
import type { Occupant } from '../../model/cloud.ts';
import { ignoring, isCloudError } from '../../model/cloud-error.ts';
import { mapConcurrently } from '../../model/concurrently.ts';
import { isDeferred } from '../../model/deferred.ts';
import { type Json, type JsonObject, mapValues } from '../../model/json.ts';
import type { Tags } from '../../model/mark.ts';
import { permitted } from '../iam/shared.ts';
import { arnFor, defineArnType } from '../kit/arn-type.ts';
import type { Aws } from '../kit/aws.ts';
import type { Attribute, Child, Family, Objection, ResourceType } from '../kit/contract.ts';
import { listed } from '../kit/listing.ts';
import { fitted, fromPairs } from '../kit/members.ts';
import { objectIf } from '../kit/objections.ts';
import { passRole } from '../kit/permissions.ts';
import type { Resource } from '../kit/template.ts';
import { deleteBucket } from './bucket-delete.ts';
import { model, type Props } from './bucket-model.ts';
import { isPrivate, settings } from './bucket-settings.ts';
import { addressOf, NO_BUCKET } from './shared.ts';

interface Bucket {
  arn: string;
  tags: Tags;
}

const ARN = 'arn:{partition}:s3:::{name}';
const HOUR_MS = 3_600_000;
const TAGS_READ_AT_ONCE = 4;
/** What S3 answers for a bucket that is in another region. */
const ELSEWHERE = ['PermanentRedirect', 'AuthorizationHeaderMalformed', 'IllegalLocationConstraintException'];
/** The oldest regions have a hyphen in their sites' names. */
const HYPHENATED =
  /^(us-east-1|us-west-[12]|us-gov-west-1|eu-west-1|sa-east-1|ap-southeast-[12]|ap-northeast-1)$/;

/** As IAM names the parts of a bucket's configuration, after `Get` and `Put`. */
const PARTS = [
  ...[
    'Acl',
    'CORS',
    'DefaultStorageClass',
    'Logging',
    'ObjectLockConfiguration',
    'OwnershipControls',
    'PublicAccessBlock',
    'Tagging',
    'Versioning',
    'Website',
  ].map((part) => `Bucket${part}`),
  ...[
    'Accelerate',
    'Analytics',
    'Encryption',
    'IntelligentTiering',
    'Inventory',
    'Lifecycle',
    'Metrics',
    'Replication',
  ].map((part) => `${part}Configuration`),
];

function hostsOf(name: string, region: string): Record<string, string> {
  const suffix = dnsSuffixOf(region);
  return {
    domainName: `${name}.s3.${suffix}`,
    regionalDomainName: `${name}.s3.${region}.${suffix}`,
    dualStackDomainName: `${name}.s3.dualstack.${region}.${suffix}`,
    websiteUrl: `http://${name}.s3-website${HYPHENATED.test(region) ? '-' : '.'}${region}.${suffix}`,
  };
}

const attributes = mapValues(
  {
    domainName: 'Its host name.',
    regionalDomainName: 'Its host name in its region, which works as soon as it is made.',
    dualStackDomainName: 'The same for IPv6 too.',
    websiteUrl: 'Where it is served if it has a `website`.',
  },
  (description, host): Attribute<Props> => ({
    description,
    example: hostsOf('shop-main-0a1b2c3d4e5f', 'us-east-1')[host] ?? '',
    simulated: ({ id, region }) => hostsOf(endOfArn(id), region)[host],
  }),
);

function namesHere(aws: Aws, Prefix?: string): Promise<string[]> {
  return listed<string, { ContinuationToken?: string }>({}, async (position) => {
    const page = await aws.s3('ListBuckets', {
      BucketRegion: aws.region,
      Prefix,
      MaxBuckets: 1000,
      ...position,
    });
    const { Buckets = [], ContinuationToken } = page;
    return {
      items: Buckets.flatMap(({ Name }) => Name ?? []),
      next: !!ContinuationToken && { ContinuationToken },
    };
  });
}

async function readTags(aws: Aws, arn: string): Promise<Tags> {
  const reply = await aws.s3('GetBucketTagging', await addressOf(aws, arn)).catch(ignoring('NoSuchTagSet'));
  return fromPairs(reply?.TagSet);
}

/** S3 sets all of a bucket's tags at once, so other people's are sent back with ours. */
async function changeTags(aws: Aws, arn: string, added: Tags, removed: readonly string[]): Promise<unknown> {
  const kept = Object.entries(await readTags(aws, arn)).filter(([key]) => !removed.includes(key));
  const [TagSet, address] = [{ ...Object.fromEntries(kept), ...added }, await addressOf(aws, arn)];
  return Object.keys(TagSet).length > 0
    ? aws.s3('PutBucketTagging', fitted({ ...address, Tagging: { TagSet } }))
    : aws.s3('DeleteBucketTagging', address);
}

async function describe(aws: Aws, arn: string): Promise<Bucket | undefined> {
  try {
    return { arn, tags: await readTags(aws, arn) };
  } catch (error) {
    // Another account's bucket refuses us, and so may one of ours. Only the listing tells them apart.
    const name = endOfArn(arn);
    if (isCloudError(error) && error.code === 'AccessDenied' && !(await namesHere(aws, name)).includes(name))
      return undefined;
    return ignoring(...ELSEWHERE)(error);
  }
}

/** The policy and the notifications are children, so that they and what they name can name the bucket. */
function expand(written: Props, { self: bucket }: Family): { props: Props; children: Child[] } {
  const { policy: document, notify: to = [], eventBridge = false, ...props } = written;
  const children: Child[] = [];
  if (document)
    children.push({
      suffix: 'policy',
      type: 's3-bucket-policy',
      props: { bucket, document },
      path: ['policy'],
    });
  if (to.length > 0 || eventBridge)
    children.push({
      suffix: 'notifications',
      type: 's3-bucket-notifications',
      props: { bucket, to, eventBridge },
      path: [to.length > 0 ? 'notify' : 'eventBridge'],
    });
  return { props, children };
}

const isPublic = (acl = ''): boolean => /^(Public|Authenticated)/.test(acl);

function check(props: Props): Objection[] {
  const {
    name,
    namespace,
    acl,
    ownership = 'BucketOwnerEnforced',
    encryption,
    versioning,
    objectLockEnabled,
  } = props;
  const isVersioned = versioning ?? objectLockEnabled;
  return [
    ...objectIf(
      !isDeferred(name) && (namespace === 'account-regional') !== /-\d{12}-[a-z\d-]+-an$/.test(name ?? ''),
      'name',
      'must end in "-ACCOUNT-REGION-an" if its `namespace` is account-regional, and only then',
    ),
    ...objectIf(
      isPublic(acl) && props.publicAccessBlock?.blockPublicAcls,
      'acl',
      'is public, which S3 refuses unless `publicAccessBlock` turns `blockPublicAcls` off',
    ),
    ...objectIf(
      !isPrivate(acl) && ownership === 'BucketOwnerEnforced',
      'acl',
      'needs ACLs, which are off unless `ownership` is ObjectWriter or BucketOwnerPreferred',
    ),
    ...objectIf(
      encryption?.kmsKeyId && encryption.algorithm === 'AES256',
      ['encryption', 'kmsKeyId'],
      'needs the `algorithm` aws:kms',
    ),
    ...objectIf(props.replication && !isVersioned, 'replication', 'needs `versioning`'),
    ...objectIf(props.objectLock && !isVersioned, 'objectLock', 'needs `objectLockEnabled` or `versioning`'),
    ...objectIf(
      objectLockEnabled && versioning === false,
      'versioning',
      'cannot be off with `objectLockEnabled`',
    ),
    ...objectIf(
      props.acceleration && !isDeferred(name) && name?.includes('.'),
      'acceleration',
      'cannot go with a "." in the name',
    ),
  ];
}

/** Older templates count on ACLs, which were on by default until 2023. */
function finish(bucket: Resource): undefined {
  const acl = bucket.get('acl');
  if (
    !acl ||
    bucket.get('ownership') ||
    isPrivate(String(bucket.context.peek(bucket.text('acl') ?? '', acl.at)))
  )
    return;
  bucket.context.warn(acl.at, 'needs ACLs, so OwnershipControls is taken to be ObjectWriter');
  bucket.fallBack('ownership', 'ObjectWriter');
}

const declared = model.declare(
  {
    ref: 'name',
    attributes: {
      Arn: 'arn',
      DomainName: 'domainName',
      DualStackDomainName: 'dualStackDomainName',
      RegionalDomainName: 'regionalDomainName',
      WebsiteURL: 'websiteUrl',
    },
    finish,
  },
  ['emptyOnDelete'],
);

/** S3 does not report how metadata tables are encrypted. */
const reportedOf = (metadata: Json | undefined): Json | undefined =>
  metadata &&
  mapValues(metadata as Record<string, JsonObject>, ({ encryptionConfiguration: _, ...table }) => table);

const type: ResourceType = defineArnType<Props, Bucket>({
  ...declared,
  name: 's3-bucket',
  summary: 'A bucket of objects: private and encrypted unless told otherwise.',
  arn: ARN,
  // In us-east-1 a create succeeds on a bucket that the account has already. Not every S3 keeps a create's tags.
  ownership: { identity: { scope: 'partition', maxLength: 63 }, proof: 'marked-after', takesOver: true },
  unobserved: ['emptyOnDelete'],
  satisfies: {
    ...declared.satisfies,
    acl: (wanted, actual) => isPrivate(wanted) && isPrivate(actual),
    metadata: (wanted, actual) => declared.satisfies?.metadata?.(reportedOf(wanted), actual) ?? false,
  },
  timings: { coolsMs: HOUR_MS, pendingMs: 6 * HOUR_MS },
  holdsData: 'its objects',
  names: /^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/,
  attributes,
  notFound: NO_BUCKET,
  expand,
  check,
  needs: ({ replication }) => [permitted(replication?.role)],

  async create(aws, props) {
    const { name: Bucket, namespace, objectLockEnabled, tags: Tags } = props;
    const LocationConstraint = aws.region === 'us-east-1' ? undefined : aws.region;
    const fixed = model.request({ namespace, objectLockEnabled, tags: {} });
    await aws.s3(
      'CreateBucket',
      fitted({ ...fixed, Bucket, CreateBucketConfiguration: { LocationConstraint, Tags } }),
    );
    return { id: await arnFor(aws, ARN, props) };
  },

  describe,
  async all(aws) {
    // A bucket whose policy shuts Dibs out must not hide the others.
    const found = await mapConcurrently(await namesHere(aws), TAGS_READ_AT_ONCE, async (name) =>
      describe(aws, await arnFor(aws, ARN, { name })).catch(ignoring('AccessDenied', ...NO_BUCKET)),
    );
    return found.flatMap((each) => each ?? []);
  },
  arnOf: ({ arn }) => arn,
  tagsOf: ({ tags }) => tags,
  read: ({ arn }, { region }) => ({ state: 'ready', attributes: hostsOf(endOfArn(arn), region), actual: {} }),
  settings,
  tagging: {
    add: (aws, arn, tags) => changeTags(aws, arn, tags, []),
    remove: (aws, arn, keys) => changeTags(aws, arn, {}, keys),
  },
  delete: deleteBucket,

  permissions: {
    service: 's3',
    reads: ['ListAllMyBuckets', ...PARTS.map((part) => `Get${part}`), 'GetBucketMetadataTableConfiguration'],
    writes: [
      'CreateBucket',
      'DeleteBucket',
      'DeleteBucketWebsite',
      'DeleteObject',
      'DeleteObjectVersion',
      'ListBucketVersions',
      'TagResource',
      ...PARTS.map((part) => `Put${part}`),
      ...['Create', 'Delete'].map((verb) => `${verb}BucketMetadataTableConfiguration`),
      ...['Annotation', 'Inventory', 'Journal'].map(
        (table) => `UpdateBucketMetadata${table}TableConfiguration`,
      ),
      {
        actions: [
          'CreateNamespace',
          'CreateTable',
          'CreateTableBucket',
          'GetTable',
          'PutTableBucketPolicy',
          'PutTableEncryption',
          'PutTablePolicy',
        ].map((action) => `s3tables:${action}`),
        resources: ['arn:aws:s3tables:*:*:bucket/aws-s3', 'arn:aws:s3tables:*:*:bucket/aws-s3/*'],
      },
      passRole('s3', '*'),
    ],
  },
});

/** An unmarked bucket is taken for the one that an unanswered call made only while it is empty. */
async function occupant(aws: Aws, props: JsonObject): Promise<Occupant | undefined> {
  const found = await type.occupant?.(aws, props);
  if (!found || found.mark) return found;
  const request = { ...(await addressOf(aws, found.id)), MaxKeys: 1 };
  const { Versions = [], DeleteMarkers = [] } = await aws.s3('ListObjectVersions', request, 'first page');
  const held = [...Versions, ...DeleteMarkers, ...Object.keys(await readTags(aws, found.id))];
  return { ...found, matches: held.length === 0 };
}

export const bucket: ResourceType = { ...type, occupant } as ResourceType;
