/** The planner's answer for every statement of a stack's life. */
import { expect, onTestFinished, test } from 'vitest';
import { startHarness } from '../support/harness.ts';
import { describeWithPostgres, postgresUrl } from '../support/services.ts';
import { statementsOfALife } from './statements.ts';

/** The tables that grow with the number of stacks. */
const LARGE =
  /^(stacks|revisions|resource_ownership|objects|identity_claims|address_ranges|uses|tasks|execution_log|idempotency_keys|request_order|retired_tokens|stack_secrets)$/;

/** Indexes that hold only the rows that something is about to be done to. */
const PENDING_WORK = ['stacks_to_remask', 'one_taker_per_object', 'retired_requests'];

/** One has no plan, and the other reads the due tasks only while some service is paused. */
const NOT_HOT = /^(LOCK|DELETE FROM \S+pauses)/;

/** A part that runs only if a cheap check has found work for it. */
const isGuarded = (plan) => /^(\$\d+|\(InitPlan \d+\)\.col1)$/.test(plan['One-Time Filter'] ?? '');

/** `max()` and `min()`, which read one end of an index. */
const readsOneEntry = ({ 'Node Type': type, 'Plan Rows': rows, Plans: [scan] = [] }) =>
  type === 'Limit' &&
  rows === 1 &&
  scan['Node Type'] === 'Index Only Scan' &&
  !scan.Filter &&
  !scan['Index Cond'];

function nodesOf(plan) {
  return isGuarded(plan) || readsOneEntry(plan) ? [] : [plan, ...(plan.Plans ?? []).flatMap(nodesOf)];
}

/** What a plan reads from end to end: a large table, or an index of one whose first key it does not know. */
function wholeReads(plan, firstKeys: Record<string, string>): string[] {
  return nodesOf(plan).flatMap((node) => {
    if (!LARGE.test(node['Relation Name'] ?? '') || !node['Node Type'].endsWith('Scan')) return [];
    const scans =
      node['Node Type'] === 'Bitmap Heap Scan' ? nodesOf(node).filter((each) => each['Index Name']) : [node];
    const isNarrowed = (scan) => scan['Index Cond']?.includes(firstKeys[scan['Index Name']] ?? '');
    return scans.flatMap((scan) => (isNarrowed(scan) ? [] : (scan['Index Name'] ?? scan['Relation Name'])));
  });
}

describeWithPostgres('the plans of the hot queries', () => {
  test('no statement reads the whole of a table that grows with the stacks', async () => {
    const { schema, statements } = await statementsOfALife(postgresUrl());
    const found: string[][] = [];
    // A statement keeps the plan that it was first given, which in a new installation is for empty tables.
    const empty = await startHarness({ databaseUrl: postgresUrl(), daemons: [] });
    onTestFinished(empty.close);
    const [{ firstKeys }] = await empty.database.query(
      `SELECT json_object_agg(relname, attname) AS "firstKeys"
         FROM pg_index JOIN pg_class ON oid = indexrelid JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
        WHERE relnamespace = $1::regnamespace`,
      [empty.database.schema],
    );
    for (const sentText of statements.keys()) {
      if (NOT_HOT.test(sentText)) continue;
      const text = sentText.replaceAll(schema, empty.database.schema);
      const nulls = Array.from(new Set(text.match(/\$\d+/g)), () => 'NULL');
      const [explained] = await empty.database.transaction(async (sql) => {
        await sql.script(`PREPARE explained AS ${text}`);
        const rows = await sql.query(
          `EXPLAIN (FORMAT JSON) EXECUTE explained${nulls.length ? `(${nulls})` : ''}`,
        );
        await sql.script('DEALLOCATE explained');
        return rows;
      });
      for (const name of wholeReads(explained['QUERY PLAN'][0].Plan, firstKeys))
        if (!PENDING_WORK.includes(name)) found.push([name, text]);
    }
    expect(found).toEqual([]);
  });
});
