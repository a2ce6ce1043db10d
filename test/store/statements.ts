import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { expect, onTestFinished, vi } from 'vitest';
import { sweep } from '../../src/engine/sweep.ts';
import { readMembers } from '../../src/store/fleets.ts';
import { readLine } from '../../src/store/line.ts';
import { readGenerations } from '../../src/store/provider-requests.ts';
import { EXAMPLE_X, EXAMPLE_Y, EXAMPLE_Z, startHarness } from '../support/harness.ts';

/** Every statement of a stack's life, as the daemons and the server really send it, with values that it was once given. */
export async function statementsOfALife(databaseUrl: string) {
  const sent = vi.spyOn(pg.Client.prototype, 'query');
  onTestFinished(() => sent.mockRestore());
  const harness = await startHarness({ databaseUrl });
  onTestFinished(harness.close);
  const { dibs, database } = harness;

  await dibs.setQuota({ team: 'admin', type: 'vpc' }, { capacity: 10 });
  await dibs.wait((await dibs.submit({ spec: EXAMPLE_X }, { idempotencyKey: 'once' })).id);
  await expect(dibs.submit({ spec: EXAMPLE_Y })).rejects.toThrow();
  await harness.apply(EXAMPLE_Z);
  await harness.apply(EXAMPLE_Z.replace('t3.micro', 't3.small'));
  await Promise.all([dibs.why('Z'), dibs.log({ stack: 'Z' }), dibs.claims({ q: '10.0.1.7' })]);
  await sweep(harness.server, { account: 'default', region: 'us-east-1', type: 'vpc' });
  await harness.destroy('Z');
  await harness.apply(EXAMPLE_Z.replace('t3.micro', 't3.micro\n    tags: {sandbox: fail-create}'));
  await harness.stopDaemons();
  // What a custom resource, a fleet and the line would read besides.
  await Promise.all([
    readGenerations(database, randomUUID()),
    readMembers(database, 'lab'),
    readLine(database),
  ]);

  const statements = new Map<string, unknown[]>(
    sent.mock.calls.flatMap(([{ name, text, values }]) => (name ? [[text, values]] : [])),
  );
  expect(statements.size).toBeGreaterThan(60);
  return { schema: database.schema, statements };
}
