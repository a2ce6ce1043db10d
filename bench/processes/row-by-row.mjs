// The shipped HTTP front, parser and planner before a gate that writes the same rows with one prepared INSERT each.

import { randomUUID } from 'node:crypto';
import { join, loggerFor, stopSignal } from '../../dist/cli/daemons/run.js';
import { makeCandidate } from '../../dist/src/admission/candidate.js';
import { Gate } from '../../dist/src/admission/gate.js';
import { requestFor } from '../../dist/src/admission/request.js';
import { outline, resolveSubmission } from '../../dist/src/admission/resolve.js';
import { buildApi } from '../../dist/src/api/app.js';
import { readSettings } from '../../dist/src/model/settings.js';
import { runAtOnce } from '../../dist/src/model/steps.js';
import { newStackView } from '../../dist/src/views/stack.js';

async function insertRows(sql, { stack, request, terms, names, work, identities, ranges, usage }) {
  const insert = (table, row) => {
    const columns = Object.keys(row);
    const places = columns.map((_, index) => `$${index + 1}`);
    return sql.query(`INSERT INTO dibs.${table} (${columns}) VALUES (${places})`, Object.values(row));
  };
  const { id: stack_id, name, status, team, account, region, createdBy: actor } = stack;
  const log = (row) =>
    insert('execution_log', { stack_id, revision: 1, result: 'SUCCESS', actor, detail: {}, ...row });
  await insert('stacks', { stack_id, name, status, team, account, region, created_by: actor });
  for (const resource_name of names.toSorted())
    await insert('resource_ownership', { resource_name, stack_id });
  for (const { id, type, scope, blueprint } of work.added) {
    const resource_name = blueprint.name;
    await insert('objects', {
      object_id: id,
      stack_id,
      resource_name,
      type,
      account,
      region,
      scope,
      added_in: 1,
      blueprint,
    });
    await log({ resource_name, action: 'RESERVE', message: type, detail: { type }, wave: blueprint.wave });
  }
  for (const { objectId, slot, mode, kind, label } of identities)
    await insert('identity_claims', {
      object_id: objectId,
      stack_id,
      revision: 1,
      slot,
      mode: mode ?? stack_id,
      kind,
      label,
    });
  for (const { objectId, parent, range } of ranges)
    await insert('address_ranges', { object_id: objectId, stack_id, revision: 1, parent, range });
  for (const { objectId, action, waitingOn, unblocks } of work.tasks)
    await insert('tasks', {
      object_id: objectId,
      stack_id,
      account,
      region,
      team,
      type: work.added.find(({ id }) => id === objectId).type,
      action,
      waiting_on: waitingOn,
      unblocks,
      run_at: new Date(),
    });
  await insert('revisions', {
    stack_id,
    revision: 1,
    created_by: actor,
    source: request.submission.source,
    digest: request.digest,
    terms,
  });
  await log({ action: 'STATUS', message: status });
  const vpcs = usage.find(({ type }) => type === 'vpc').used;
  await sql.query("UPDATE dibs.quotas SET used = used + $1 WHERE team = $2 AND type = 'vpc'", [vpcs, team]);
}

class RowByRowGate extends Gate {
  async submit(application) {
    const { context, memo } = this;
    const request = {
      ...requestFor(application),
      outline: runAtOnce(outline(application.submission, context)),
    };
    const candidate = await makeCandidate(
      randomUUID(),
      request,
      await resolveSubmission(context, memo, request),
    );
    await context.database.transaction((sql) => insertRows(sql, candidate));
    context.database.announce();
    const stack = { ...candidate.stack, createdAt: Date.now(), now: Date.now(), expiresAt: null };
    return { repeat: false, stack: { ...newStackView(context, stack, candidate), warnings: [] } };
  }
}

const settings = readSettings(process.env);
const logger = loggerFor(settings, 'serve');
const installation = await join(settings, logger, 'serve');
const api = await buildApi(installation, logger, new RowByRowGate(installation));
logger.info({ url: await api.listen({ host: '127.0.0.1', port: 0 }) }, 'ready');
await stopSignal();
await api.close();
await installation.close();
