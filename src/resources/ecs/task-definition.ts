import type { Tag, TaskDefinition } from '@aws-sdk/client-ecs';
import { z } from 'zod';
import { endOfArn } from '../../model/arn.ts';
import type { Deleted } from '../../model/cloud.ts';
import { CloudError, isCloudError } from '../../model/cloud-error.ts';
import { groupBy } from '../../model/collections.ts';
import { isDeferred, label } from '../../model/deferred.ts';
import type { JsonObject } from '../../model/json.ts';
import { type Mark, markInTags, type Tags } from '../../model/mark.ts';
import { permitted, roleToPass } from '../iam/shared.ts';
import { defineArnType } from '../kit/arn-type.ts';
import type { Aws } from '../kit/aws.ts';
import type { Objection, ResourceType } from '../kit/contract.ts';
import { made } from '../kit/ec2.ts';
import { setOf, text } from '../kit/fields.ts';
import { fitted, fromPairs } from '../kit/members.ts';
import { fromModel } from '../kit/model.ts';
import { objectIf } from '../kit/objections.ts';
import { generateName } from '../kit/ownership.ts';
import { passRole } from '../kit/permissions.ts';
import { secretList, withSecretsJoined, withSecretsSplit } from './secrets.ts';
import { tagging } from './service.ts';
import { ecsName } from './shared.ts';
import { checkFargateSize, cpuUnits, memoryMiB } from './sizes.ts';

export interface Container extends JsonObject {
  name: string;
  essential?: boolean;
  memory?: number;
  memoryReservation?: number;
  portMappings?: { containerPort?: number; hostPort?: number }[];
  secrets?: { name: string; valueFrom: string; key?: string }[];
}

export interface TaskProps extends JsonObject {
  family?: string;
  containers: Container[];
  cpu?: string;
  memory?: string;
  networkMode?: string;
  requiresCompatibilities?: string[];
  role?: string;
  executionRole?: string;
  tags: Tags;
}

type Revision = TaskDefinition & { tags: Tag[] | undefined };

/** A lost reply's revision, or a twin, is among this many of its family's newest. Each costs a call to read. */
const NEWEST = 20;

const model = fromModel<TaskProps>('AWS::ECS::TaskDefinition', {
  Family: ecsName(),
  ContainerDefinitions: { field: 'containers', required: true, description: 'What runs in each task.' },
  'ContainerDefinitions.Secrets': secretList('secrets'),
  'ContainerDefinitions.LogConfiguration.SecretOptions': secretList('secretOptions'),
  'ContainerDefinitions.RepositoryCredentials.CredentialsParameter': text({ refersTo: ['secret'] }),
  Cpu: cpuUnits(),
  Memory: memoryMiB(),
  NetworkMode: z.enum(['awsvpc', 'bridge', 'host', 'none']),
  RequiresCompatibilities: setOf(z.enum(['EC2', 'EXTERNAL', 'FARGATE', 'MANAGED_INSTANCES'])),
  TaskRoleArn: { field: 'role', schema: roleToPass(), description: 'The role that its containers act as.' },
  ExecutionRoleArn: {
    field: 'executionRole',
    schema: roleToPass(),
    description: 'The role with which ECS pulls images, reads secrets and writes logs.',
  },
  TrustedExecutionConfiguration: { inPlace: false },
  'ProxyConfiguration.ProxyConfigurationProperties': { member: 'properties' },
  'Volumes.FSxWindowsFileServerVolumeConfiguration': 'fsxWindowsFileServerVolumeConfiguration',
  'Volumes.FSxWindowsFileServerVolumeConfiguration.AuthorizationConfig.CredentialsParameter': text({
    refersTo: ['secret', 'ssm-parameter'],
  }),
});

function checkContainers({ containers, memory, networkMode, executionRole }: TaskProps): Objection[] {
  return containers.flatMap((container, index) => {
    const at = ['containers', index];
    const isRepeat = containers.findIndex(({ name }) => name === container.name) < index;
    const hasMemory = memory ?? container.memory ?? container.memoryReservation;
    const isRemapped = container.portMappings?.some(
      ({ hostPort, containerPort }) => hostPort && hostPort !== containerPort,
    );
    return [
      ...objectIf(
        isRepeat && !isDeferred(container.name),
        [...at, 'name'],
        'is the name of another container',
      ),
      ...objectIf(!hasMemory, at, 'needs memory or memoryReservation, unless the task has memory'),
      ...objectIf(container.secrets?.length && !executionRole, [...at, 'secrets'], 'needs an executionRole'),
      ...objectIf(
        networkMode === 'awsvpc' && isRemapped,
        [...at, 'portMappings'],
        'with the awsvpc network mode, a hostPort must equal its containerPort',
      ),
    ];
  });
}

function check(props: TaskProps): Objection[] {
  const onFargate = props.requiresCompatibilities?.includes('FARGATE');
  return [
    ...objectIf(
      props.containers.every(({ essential }) => essential === false),
      'containers',
      'needs a container that is essential',
    ),
    ...checkContainers(props),
    ...objectIf(onFargate && props.networkMode !== 'awsvpc', 'networkMode', 'must be awsvpc for Fargate'),
    ...(onFargate ? checkFargateSize(props) : []),
  ];
}

/** A family that is made up ends in the token, so it has no other revisions. */
function familyFor(
  { family, tags }: TaskProps,
  mark: Mark | undefined = markInTags(tags),
): string | undefined {
  return family ?? (mark && generateName({ scope: 'region', maxLength: 255 }, {}, [tags.Name ?? ''], mark));
}

function familyOf(arn: string): string {
  return arn.slice(arn.lastIndexOf('/') + 1, arn.lastIndexOf(':'));
}

/** "Not found" has the code of most other refusals, so it cannot be listed in `notFound`. */
function unlessUnknown(error: unknown): undefined {
  if (!isCloudError(error, 'not-found')) throw error;
}

async function describe(aws: Aws, taskDefinition: string): Promise<Revision | undefined> {
  const reply = await aws
    .ecs('DescribeTaskDefinition', { taskDefinition, include: ['TAGS'] })
    .catch(unlessUnknown);
  return reply?.taskDefinition && { ...reply.taskDefinition, tags: reply.tags };
}

async function newest(aws: Aws, familyPrefix?: string): Promise<string[]> {
  const { taskDefinitionArns = [] } = await aws.ecs('ListTaskDefinitions', { familyPrefix });
  return [...groupBy(taskDefinitionArns, familyOf)]
    .filter(([family]) => family === (familyPrefix ?? family))
    .flatMap(([, arns]) =>
      arns.sort((left, right) => Number(endOfArn(right)) - Number(endOfArn(left))).slice(0, NEWEST),
    );
}

async function remove(aws: Aws, arn: string): Promise<Deleted> {
  const status = (await describe(aws, arn))?.status;
  if (status === undefined) return 'absent';
  if (status === 'DELETE_IN_PROGRESS') return 'deleted';
  if (status === 'ACTIVE') await aws.ecs('DeregisterTaskDefinition', { taskDefinition: arn });
  const { failures: [failure] = [] } = await aws.ecs('DeleteTaskDefinitions', { taskDefinitions: [arn] });
  if (failure && (await describe(aws, arn)))
    throw new CloudError('transient', `DeleteTaskDefinitions: ${failure.reason}`);
  // ECS finishes by itself, once the last task of the revision has stopped.
  return 'deleted';
}

export const taskDefinition: ResourceType = defineArnType<TaskProps, Revision>({
  ...model.declare({ ref: 'arn', attributes: { TaskDefinitionArn: 'arn' } }),
  name: 'ecs-task-definition',
  summary:
    'One revision of what a task runs. A change registers a new revision, and the old one is deleted once the change has succeeded.',
  arn: 'arn:{partition}:ecs:{region}:{account}:task-definition/{family}:{serial}',
  ownership: { identity: 'assigned', proof: 'marked-at-create' },
  names: /^[\w-]+(:\d+)?$/,
  attributes: {
    family: {
      description: 'Its family, given or made up.',
      example: 'shop-main-0a1b2c3d4e5f',
      echoes: true,
      simulated: ({ id }) => familyOf(id),
    },
    revision: { description: 'Its number in the family.', example: '1', simulated: ({ id }) => endOfArn(id) },
    name: {
      description: 'The two together.',
      example: 'shop-main-0a1b2c3d4e5f:1',
      identifies: true,
      simulated: ({ id }) => `${familyOf(id)}:${endOfArn(id)}`,
    },
  },
  notFound: [],
  check,
  claims: ({ family }) =>
    family === undefined
      ? []
      : [
          {
            kind: 'task-family',
            slot: ['task-family', family],
            stackWide: true,
            label: `task family ${label(family)}`,
            field: 'family',
          },
        ],
  needs: ({ role, executionRole }) => [permitted(role), permitted(executionRole)],

  async create(aws, props, mark) {
    const request = model.request(withSecretsJoined({ ...props, family: familyFor(props, mark) }));
    return made((await aws.ecs('RegisterTaskDefinition', fitted(request))).taskDefinition?.taskDefinitionArn);
  },

  describe,
  async locate(aws, props) {
    const family = familyFor(props);
    const found = await Promise.all(
      (family ? await newest(aws, family) : []).map((arn) => describe(aws, arn)),
    );
    return found.flatMap((each) => each ?? []);
  },
  all: (aws) => newest(aws),
  named: async (aws, name) => [(await describe(aws, name))?.taskDefinitionArn ?? []].flat(),
  arnOf: ({ taskDefinitionArn }) => taskDefinitionArn,
  tagsOf: ({ tags }) => fromPairs(tags),
  read: (item) =>
    item.status === 'ACTIVE'
      ? {
          state: 'ready',
          attributes: {
            family: item.family,
            revision: String(item.revision),
            name: `${item.family}:${item.revision}`,
          },
          actual: withSecretsSplit(model.read(item)),
        }
      : { state: 'gone', goneReason: 'it has been deregistered' },
  tagging,
  delete: remove,

  permissions: {
    service: 'ecs',
    reads: ['DescribeTaskDefinition', 'ListTaskDefinitions'],
    writes: [
      'DeleteTaskDefinitions',
      'DeregisterTaskDefinition',
      'RegisterTaskDefinition',
      'TagResource',
      'UntagResource',
      passRole('ecs-tasks', '*'),
    ],
  },
});
