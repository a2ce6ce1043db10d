import type { DBSubnetGroup } from '@aws-sdk/client-rds';
import { endOfArn } from '../../model/arn.ts';
import { isDeferred } from '../../model/deferred.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Tags } from '../../model/mark.ts';
import { defineArnType } from '../kit/arn-type.ts';
import type { Objection, Peers, ResourceType } from '../kit/contract.ts';
import { made } from '../kit/ec2.ts';
import { ref, setOf, text } from '../kit/fields.ts';
import { fitted } from '../kit/members.ts';
import { fromModel } from '../kit/model.ts';
import { objectIf } from '../kit/objections.ts';
import { lowerCaseName, namedUpTo } from './database.ts';
import { TAG_READS, TAG_WRITES, tagging } from './service.ts';

interface Props extends JsonObject {
  name?: string;
  subnets: string[];
  description: string;
  tags: Tags;
}

const model = fromModel<Props>('AWS::RDS::DBSubnetGroup', {
  DBSubnetGroupName: {
    field: 'name',
    schema: lowerCaseName(
      /^(?!default$)[a-z][\w .-]{0,254}$/i,
      'a letter, then up to 254 letters, digits, spaces and "._-"',
    ),
  },
  SubnetIds: {
    field: 'subnets',
    schema: setOf(ref('subnet')),
    description: 'In one VPC, and in at least two zones.',
  },
  DBSubnetGroupDescription: {
    field: 'description',
    schema: text().default('Made by Dibs'),
    description: 'Shown in the console.',
  },
});

function check({ subnets }: Props, peers: Peers): Objection[] {
  const known = (field: string): unknown[] => subnets.map((subnet) => peers.get(subnet)?.[field]);
  const inOneZone = new Set(known('zone')).size === 1 && known('zone')[0] !== undefined;
  const tooFew = subnets.length < 2 && !subnets.some((subnet) => isDeferred(subnet) && !peers.get(subnet));
  return [
    ...objectIf(tooFew || inOneZone, 'subnets', 'RDS needs subnets in at least two zones'),
    ...objectIf(new Set(known('vpc').filter(Boolean)).size > 1, 'subnets', 'must all be in one VPC'),
  ];
}

export const subnetGroup: ResourceType = defineArnType<Props, DBSubnetGroup>({
  ...model.declare({ ref: 'name', attributes: { DBSubnetGroupArn: 'arn' } }),
  name: 'rds-subnet-group',
  summary: 'The subnets in which a database may be placed.',
  arn: 'arn:{partition}:rds:{region}:{account}:subgrp:{name}',
  ownership: namedUpTo(255),
  notFound: ['DBSubnetGroupNotFoundFault'],
  check,

  async create(aws, props) {
    const { DBSubnetGroup } = await aws.rds('CreateDBSubnetGroup', fitted(model.request(props)));
    return { ...made(DBSubnetGroup?.DBSubnetGroupArn), ready: { attributes: {} } };
  },

  describe: async (aws, arn) =>
    (await aws.rds('DescribeDBSubnetGroups', { DBSubnetGroupName: endOfArn(arn) })).DBSubnetGroups?.[0],
  all: async (aws) => (await aws.rds('DescribeDBSubnetGroups', {})).DBSubnetGroups ?? [],
  arnOf: ({ DBSubnetGroupArn }) => DBSubnetGroupArn,
  read: (item) => ({
    state: 'ready',
    attributes: {},
    actual: model.read({ ...item, SubnetIds: item.Subnets?.map(({ SubnetIdentifier }) => SubnetIdentifier) }),
  }),
  tagging,

  async configure(aws, { id, wanted }) {
    const request = { ...model.request(wanted, 'tags'), DBSubnetGroupName: endOfArn(id) };
    await aws.rds('ModifyDBSubnetGroup', fitted(request));
    return undefined;
  },

  async delete(aws, id) {
    await aws.rds('DeleteDBSubnetGroup', { DBSubnetGroupName: endOfArn(id) });
    return 'deleted';
  },

  async blockers(aws, id) {
    const { DBInstances = [] } = await aws.rds('DescribeDBInstances', {});
    const users = DBInstances.filter((each) => each.DBSubnetGroup?.DBSubnetGroupName === endOfArn(id));
    return users.map(({ DBInstanceIdentifier }) => `database ${DBInstanceIdentifier}`);
  },

  permissions: {
    service: 'rds',
    reads: ['DescribeDBInstances', 'DescribeDBSubnetGroups', ...TAG_READS],
    writes: ['CreateDBSubnetGroup', 'DeleteDBSubnetGroup', 'ModifyDBSubnetGroup', ...TAG_WRITES],
  },
});
