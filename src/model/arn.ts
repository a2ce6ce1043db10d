/** ARNs, and the formats that types declare for them: `arn:{partition}:sqs:{region}:{account}:{name}`. */

/** How a region's name starts, its partition, and the domain of its endpoints. */
const PARTITIONS = [
  ['cn-', 'aws-cn', 'amazonaws.com.cn'],
  ['eu-isoe-', 'aws-iso-e', 'cloud.adc-e.uk'],
  ['eusc-', 'aws-eusc', 'amazonaws.eu'],
  ['us-gov-', 'aws-us-gov', 'amazonaws.com'],
  ['us-iso-', 'aws-iso', 'c2s.ic.gov'],
  ['us-isob-', 'aws-iso-b', 'sc2s.sgov.gov'],
  ['us-isof-', 'aws-iso-f', 'csp.hci.ic.gov'],
] as const;

export function partitionOf(region: string): string {
  return PARTITIONS.find(([start]) => region.startsWith(start))?.[1] ?? 'aws';
}

export function dnsSuffixOf(region: string): string {
  return PARTITIONS.find(([start]) => region.startsWith(start))?.[2] ?? 'amazonaws.com';
}

const PART = /\{(\w+)\}/g;

const PART_PATTERNS: Readonly<Record<string, string>> = {
  partition: 'aws[\\w-]*',
  region: '[a-z\\d-]+',
  account: '\\d{12}',
  path: '/(?:.*/)?',
  random: '[\\w-]+',
  ending: '[A-Za-z\\d]+',
};

/** A name that begins with a slash, as a parameter's may, shares it with the format. */
export function formatArn(format: string, partOf: (part: string) => string): string {
  return format.replace(PART, (_whole, part: string, at: number) =>
    format[at - 1] === '/' ? partOf(part).replace(/^\//, '') : partOf(part),
  );
}

/** Each part is a named group. */
export function arnPattern(format: string): RegExp {
  const pattern = format.replace(
    PART,
    (_whole, part: string) => `(?<${part}>${PART_PATTERNS[part] ?? '.+?'})`,
  );
  return new RegExp(`^${pattern}$`);
}

/** What follows the last `/` or `:`, which for most objects is their name. */
export function endOfArn(arn: string): string {
  return arn.slice(Math.max(arn.lastIndexOf('/'), arn.lastIndexOf(':')) + 1);
}

/** No such CloudFormation stack exists. It has the form that templates and providers take apart, and never changes. */
export function stackArn(region: string, accountId: string, name: string): string {
  return `arn:${partitionOf(region)}:cloudformation:${region}:${accountId}:stack/${name}/00000000-0000-0000-0000-000000000000`;
}
