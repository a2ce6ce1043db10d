/**
 * What an outcome or an error means for its task.
 *
 *   throttled, pending, lagging, blocked   wait: no attempt is spent, but each has a deadline
 *   held back by Dibs's own pacing         wait, for as long as its turn takes
 *   a read with no answer                  the same
 *   a cooling name, a role that is new     the same, for as long as the types say
 *   an application that is not ready       wait, until its type says that it has failed
 *   unavailable                            pause the service: nothing is spent and no deadline runs
 *   transient, unknown, exists             an attempt, with jittered back-off
 *   permanent, or a budget spent           a build fails; a delete is orphaned and tried for ever
 */

import { CloudError, PACED } from '../model/cloud-error.ts';
import { formatDuration, jittered } from '../model/duration.ts';
import { createCallsOf } from '../model/progress.ts';
import type { LogEntry, WaitKind } from '../model/records.ts';
import type { Verdict } from '../store/reports.ts';
import type { Outcome, TaskRun } from './task-run.ts';

const ACTIONS = { create: 'CREATE', update: 'UPDATE', delete: 'DELETE' } as const;
/** AWS advises allowing five minutes for a new id to be known everywhere. */
const SETTLES_IN_A_DEADLINE = 5;
/** What seems to exist may be something of ours that has just been deleted, but not for long. */
const ATTEMPTS_WHEN_IT_EXISTS = 3;
const LONGEST_BACK_OFF = 60;
const SHORTEST_POLL = 1 / 4;
const LONGEST_POLL = 8;
/** An object that has been pending for this many times `DIBS_RETRY_BASE` is polled once in each. */
const WAIT_AT_ONE_POLL = 10;
const LONGEST_GC_INTERVALS = 64;

type Wait = Extract<Outcome, { kind: 'wait' }>;

function deadlineMs({ settings, type }: TaskRun, why: WaitKind): number {
  if (['paused', 'paced', 'settling', 'unready'].includes(why)) return Number.POSITIVE_INFINITY;
  // An object that is busy with an earlier write throttles the next.
  if (why === 'pending' || why === 'throttled')
    return Math.max(settings.DIBS_WAIT_LIMIT, type.timings?.pendingMs ?? 0);
  const usualMs = SETTLES_IN_A_DEADLINE * Math.max(settings.DIBS_SETTLE, settings.DIBS_RETRY_BASE);
  return why === 'cooling' ? usualMs + (type.timings?.coolsMs ?? 0) : usualMs;
}

/**
 * The time between polls doubles whenever the wait has grown fourfold, which finds a ready object soonest
 * for the calls spent. All tasks poll at the same moments, so that one call can serve many.
 */
export function pollMs(waitedMs: number, now: number, baseMs: number): number {
  const doublings = Math.round(Math.log2(waitedMs / baseMs / WAIT_AT_ONE_POLL) / 2);
  const beatMs = baseMs * Math.min(Math.max(2 ** doublings, SHORTEST_POLL), LONGEST_POLL);
  return Math.ceil(beatMs - (now % beatMs));
}

function detailsOf(run: TaskRun, error?: CloudError): Partial<LogEntry> {
  const { attempts = 0, startedAt = 0 } = run.effort;
  return {
    attempt: attempts + 1,
    durationMs: Math.round(run.now() - startedAt),
    errorCode: error?.code,
    requestId: error?.requestId,
  };
}

function explain(run: TaskRun, message: string): string {
  const { blockers = [] } = run.effort;
  return run.sanitise(blockers.length > 0 ? `${message} (blocked by ${blockers.join(', ')})` : message);
}

function giveUp(run: TaskRun, reason: string): Verdict {
  const { effort, job, settings } = run;
  if (job.action !== 'delete') return { kind: 'failed', reason: `${job.object.blueprint.name}: ${reason}` };
  if (!job.orphaned)
    run.log('ORPHAN', 'FAILED', { message: `it keeps its claim, and GC will go on trying: ${reason}` });
  const intervals = Math.min(2 ** (effort.collections ?? 0), LONGEST_GC_INTERVALS);
  Object.assign(effort, { collections: (effort.collections ?? 0) + 1, waitedMs: {} });
  run.findings.status = 'ORPHANED';
  return {
    kind: 'later',
    effort,
    orphaned: job.orphaned ? undefined : true,
    delayMs: intervals * settings.DIBS_GC_INTERVAL,
  };
}

function spendAttempt(run: TaskRun, error: CloudError, allowed: number): Verdict {
  const { effort, job, settings } = run;
  const reason = explain(run, error.message);
  const detail = error.kind === 'exists' ? { exists: true } : undefined;
  run.log(ACTIONS[job.action], 'FAILED', { ...detailsOf(run, error), message: reason, detail });
  const attempts = (effort.attempts ?? 0) + 1;
  Object.assign(effort, { attempts, note: reason, wait: undefined });
  if (attempts >= allowed || job.orphaned) return giveUp(run, reason);
  return {
    kind: 'later',
    effort,
    delayMs: jittered(settings.DIBS_RETRY_BASE * Math.min(2 ** (attempts - 1), LONGEST_BACK_OFF)),
  };
}

function wait(
  run: TaskRun,
  { why, note: bare, atMostMs, atLeastMs = 0 }: Wait,
  error?: CloudError,
  limitMs = error?.waitLimitMs ?? 0,
): Verdict {
  const { effort, settings } = run;
  const note = explain(run, bare);
  const waitedMs = effort.waitedMs?.[why];
  // The longest limit so far is kept, or the wait would fail as soon as its slow blocker had gone.
  if (limitMs > (effort.allowedMs?.[why] ?? 0)) effort.allowedMs = { ...effort.allowedMs, [why]: limitMs };
  if ((waitedMs ?? 0) >= Math.max(deadlineMs(run, why), effort.allowedMs?.[why] ?? 0)) {
    const message = `gave up after ${formatDuration(waitedMs ?? 0)}: ${bare}`;
    return spendAttempt(
      run,
      new CloudError('permanent', message, { code: error?.code, requestId: error?.requestId }),
      1,
    );
  }
  if (waitedMs === undefined)
    run.log('WAIT', 'SUCCESS', {
      ...detailsOf(run, error),
      message: `${why}: ${note}`,
      detail: { wait: why },
    });
  const delayMs = Math.min(
    Math.max(error?.retryAfterMs ?? pollMs(waitedMs ?? 0, run.now(), settings.DIBS_RETRY_BASE), atLeastMs),
    atMostMs ?? Number.POSITIVE_INFINITY,
  );
  Object.assign(effort, {
    note: run.sanitise(`${why}: ${note}`),
    wait: { kind: why, reason: run.sanitise(note) },
    waitedMs: { ...effort.waitedMs, [why]: (waitedMs ?? 0) + delayMs },
  });
  return { kind: 'later', effort, delayMs };
}

/** "Not found" means "not yet" only of something that this stack has made. */
function isLag({ job, engine }: TaskRun, { code = '' }: CloudError): boolean {
  return [job.object, ...job.inputs].some(({ type }) => engine.catalogue.find(type)?.notFound.includes(code));
}

/** How long AWS may go on not knowing one of the things that it refers to; 0 if none is of that kind. */
function spreadingMs({ job, engine }: TaskRun): number {
  return Math.max(0, ...job.inputs.map(({ type }) => engine.catalogue.find(type)?.timings?.spreadsMs ?? 0));
}

export function afterOutcome(run: TaskRun, outcome: Outcome): Verdict {
  if (outcome.kind === 'wait') return wait(run, outcome);
  run.log(outcome.action, 'SUCCESS', {
    message: outcome.message,
    detail: outcome.detail,
    ...detailsOf(run),
  });
  return { kind: outcome.kind };
}

export function afterError(run: TaskRun, error: CloudError): Verdict {
  const { job, settings, findings } = run;
  const waitFor = (why: WaitKind, limitMs?: number): Verdict =>
    wait(run, { kind: 'wait', why, note: error.message }, error, limitMs);
  const attempts = settings.DIBS_MAX_ATTEMPTS;
  switch (error.kind) {
    case 'throttled':
      return waitFor(error.code === PACED ? 'paced' : 'throttled');
    case 'unavailable':
      return waitFor('paused');
    case 'transient':
      // An unanswered read is free: each daemon needs a few to recognise an outage, and they would use up the attempts.
      return error.unanswered ? waitFor('unanswered') : spendAttempt(run, error, attempts);
    case 'not-found':
      return isLag(run, error) ? waitFor('lagging') : spendAttempt(run, error, attempts);
    case 'blocked':
      return job.orphaned ? spendAttempt(run, error, attempts) : waitFor('blocked');
    case 'cooling':
      return waitFor('cooling');
    case 'spreading':
      // AWS gives the same error for a mistyped role, so it is waited out only if this stack has just made the role.
      return spreadingMs(run) > 0 ? waitFor('lagging', spreadingMs(run)) : spendAttempt(run, error, attempts);
    case 'exists':
      return spendAttempt(
        run,
        error,
        createCallsOf(run.progress).lateRequest ? attempts : Math.min(attempts, ATTEMPTS_WHEN_IT_EXISTS),
      );
    case 'unknown':
      // Even the last attempt may have worked, so one more run looks for its object. `create` refuses to send again.
      return spendAttempt(
        run,
        error,
        job.action === 'create' && findings.cloudId === null ? Number.POSITIVE_INFINITY : attempts,
      );
    case 'permanent':
      return spendAttempt(run, error, 1);
    default:
      return spendAttempt(run, error, attempts);
  }
}
