/** A folder of templates, and which of them export what another imports. */

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileTemplate, isTemplate } from '../../src/cloudformation/index.ts';
import { isDibsError } from '../../src/model/errors.ts';
import type { JsonObject } from '../../src/model/json.ts';
import { runAtOnce } from '../../src/model/steps.ts';
import { isGeneric } from '../../src/model/type-schema.ts';
import { readDocument } from '../../src/spec/document.ts';
import { Facts } from '../../src/spec/facts.ts';
import { decodeText } from '../../src/spec/text.ts';
import { catalogue } from '../../test/support/catalogue.ts';
import { IMAGES } from '../../test/support/cloud/index.ts';
import { TEST_REGION } from '../../test/support/services/environment.ts';
import { DOMAIN, PARENT_STACK, type Surroundings, supplyParameters } from './parameters.ts';

export interface Template {
  file: string;
  text: string;
  /** Empty if the file cannot be read, which the server is left to say. */
  value: JsonObject;
  imports: string[];
  /** Under the name `PARENT_STACK`. */
  exports: string[];
  /** Some of it goes through Cloud Control. */
  hasGeneric?: boolean;
}

const given = (value: string) => async (): Promise<string> => value;

/** Enough to compile with, since names of imports and exports do not depend on what exists, and for the sandbox. */
export const IMAGINED: Surroundings = {
  accountId: '123456789012',
  region: TEST_REGION,
  image: IMAGES.usual.id,
  imageParameter: async (path) => path,
  vpc: given('vpc-0a1b2c3d4e5f60718'),
  otherVpc: given('vpc-1a1b2c3d4e5f60718'),
  subnet: given('subnet-0a1b2c3d4e5f60718'),
  address: given('10.0.0.10'),
  routeTable: given('rtb-0a1b2c3d4e5f60718'),
  networkAcl: given('acl-0a1b2c3d4e5f60718'),
  group: given('sg-0a1b2c3d4e5f60718'),
  keyPair: given(DOMAIN),
  zoneId: given('Z0123456789'),
};

async function readTemplate(folder: string, file: string): Promise<Template | undefined> {
  const bytes = readFileSync(join(folder, file));
  const template: Template = { file, text: bytes.toString(), value: {}, imports: [], exports: [] };
  try {
    template.text = decodeText(bytes);
    const document = readDocument(template.text);
    if (!isTemplate(document.value)) return undefined;
    template.value = document.value as JsonObject;
    const facts = Facts.offline();
    const params = await supplyParameters(template.value, IMAGINED);
    const inputs = { name: PARENT_STACK, params, facts, defaultRegion: TEST_REGION, ignoreCfnHelpers: true };
    const { nodes } = runAtOnce(compileTemplate(document, { ...inputs, catalogue }));
    template.imports = facts.entries().flatMap(({ lookUp }) => (lookUp.kind === 'import' ? lookUp.name : []));
    template.hasGeneric = nodes.some(({ type }) => isGeneric(type));
    template.exports = nodes.flatMap(({ type, props }) => (type === 'export' ? String(props.name) : []));
  } catch (error) {
    if (!isDibsError(error, 'invalid-spec')) throw error;
  }
  return template;
}

export async function readLibrary(folder: string): Promise<Template[]> {
  const files = readdirSync(folder).filter((file) => /\.(ya?ml|json|template)$/.test(file));
  const templates = await Promise.all(files.sort().map((file) => readTemplate(folder, file)));
  return templates.filter((template) => template !== undefined);
}

/** The templates to build before this one, in order. */
export function exportersFor(template: Template, library: readonly Template[]): Template[] {
  const order: Template[] = [];
  const seen = new Set([template]);
  const provide = ({ imports }: Template): void => {
    const share = ({ exports }: Template): number => imports.filter((name) => exports.includes(name)).length;
    for (const name of imports) {
      if (order.some(({ exports }) => exports.includes(name))) continue;
      const [best] = library
        .filter((other) => !seen.has(other) && other.exports.includes(name))
        .sort((left, right) => share(right) - share(left));
      if (!best) continue;
      seen.add(best);
      provide(best);
      order.push(best);
    }
  };
  provide(template);
  return order;
}
