/** Why a stack is as it is, and what to do about it. A pure function of the stack, its log and the daemons. */

import { someOf, unique } from '../../model/collections.ts';
import { formatDeadline, formatDuration } from '../../model/duration.ts';
import { isRolledBack } from '../../model/statuses.ts';
import { count } from '../../model/text.ts';
import type { LogRow, Stack } from '../../model/wire/stack.ts';
import type { Wait, Why } from '../../model/wire/why.ts';
import { type Failure, failureOf } from './failure.ts';
import { type Environment, missingDaemons, unknownTypes, waitsOf } from './waits.ts';

export { FAILURE_ACTIONS } from './failure.ts';

type Explanation = Pick<Why, 'verdict' | 'summary' | 'next'>;

/** These do not end without a person, or without the cloud's recovery. */
const OBSTACLES: Partial<Record<Wait['kind'], string>> = {
  'no-daemon': 'a missing daemon',
  paused: 'a pause',
  orphaned: 'something that cannot be deleted',
  'in-use': 'stacks that outlive it',
};

const NAMED = 8;

function timeLeft({ expiresAt }: Stack, now: number): string | undefined {
  const leftMs = expiresAt === null ? 0 : Date.parse(expiresAt) - now;
  return leftMs > 0 ? formatDuration(leftMs) : undefined;
}

function expiry({ expiresAt }: Stack, now: number): string {
  const at = expiresAt === null ? now : Date.parse(expiresAt);
  return at > now ? ` It expires ${formatDeadline(at, at - now)}.` : '';
}

function adoptionAdvice(error: Failure['error']): string[] {
  if (error?.action !== 'CREATE' || !error.detail.exists) return [];
  return [
    `If ${error.resource} exists outside Dibs and should be this stack's, take it over with \`adopt: ID\` in the spec.`,
  ];
}

function adviceOn({ kind, resource }: Wait, stack: Stack, environment: Environment): string[] {
  switch (kind) {
    case 'no-daemon':
      return [
        ...missingDaemons(stack, environment).map(
          (role) => `Start one with \`dibs ${role}\`. It carries on from here.`,
        ),
        ...(unknownTypes(stack, environment).length > 0
          ? ["Upgrade the daemons to the server's version."]
          : []),
      ];
    case 'paused':
      return [
        "Check the account's credentials and the service's health. Work resumes by itself, and the pause costs no attempts.",
      ];
    case 'orphaned':
      return [
        `Remove what is in the way of ${resource}. It keeps its claim, and GC goes on trying; see \`dibs orphans\`.`,
      ];
    case 'in-use':
      return [`Destroy the stacks that use it, or keep it with \`dibs extend ${stack.name}\`.`];
    case 'retrying':
      return [`It is tried again by itself. To see every attempt, run \`dibs logs ${stack.name}\`.`];
    case 'unready':
      return [
        `Look at the application itself. If it is not ready within the \`timeout\` of ${resource}, the build fails.`,
      ];
    case 'paced':
      return [
        "Wait: AWS has refused nothing. Dibs spaces out its calls, and shares them among the teams and stacks that wait. If the account's limits have been raised, raise `DIBS_AWS_RATE`.",
      ];
    case 'throttled':
      return [
        'Wait: throttling costs no attempts. If it is common, lower `DIBS_AWS_RATE` or ask AWS for a higher limit.',
      ];
    default:
      return [];
  }
}

function failed(stack: Stack, { error }: Failure, now: number): Explanation {
  const { name, status, lastChange, revision, cleanedUp, lost } = stack;
  const cause = error ? `${error.resource} failed to ${error.action.toLowerCase()}` : lastChange?.error;
  const again = `Fix ${error?.resource ?? 'the cause'} and apply the spec again`;
  const explanationOf = (summary: string, ...next: string[]): Explanation => ({
    verdict: 'failed',
    summary,
    next: [...next, ...adoptionAdvice(error)],
  });
  const change = `Revision ${lastChange?.revision} of ${name} failed because ${cause}`;
  if (status === 'ROLLING_BACK')
    return explanationOf(`${change}. It is being rolled back.`, `${again} once that has finished.`);
  if (status === 'COMPLETE')
    return explanationOf(
      `${change}. It was rolled back, and revision ${revision} is running.`,
      `${again}, or apply the spec that it runs to give the change up.`,
    );
  const remains = lost
    ? `has lost ${someOf(
        lost.map((each) => each.name),
        NAMED,
      )}, and keeps the rest`
    : 'keeps what it has';
  if (status === 'DEGRADED')
    return explanationOf(
      `${change}, and it could not be rolled back. The stack ${remains}.`,
      `${again}, or apply the last spec that worked.`,
      `See what became of each resource with \`dibs logs ${name}\`.`,
    );
  const build = `${name} was not built, because ${cause}.`;
  if (cleanedUp)
    return explanationOf(
      `${build} It has been cleaned up and holds nothing.`,
      `${again}. Its names are free.`,
    );
  const keptFor = timeLeft(stack, now);
  return keptFor
    ? explanationOf(
        `${build} What it made is kept for another ${keptFor}.`,
        `Look at what it made, then run \`dibs destroy ${name}\`.`,
      )
    : explanationOf(`${build} It is being cleaned up.`, `${again} once that has finished.`);
}

function atRest(stack: Stack, now: number): Explanation | undefined {
  const { name, status, resources, conflicts, reason } = stack;
  const left = timeLeft(stack, now);
  switch (status) {
    case 'INVALID':
      return {
        verdict: 'refused',
        summary: `${stack.changeTo ? 'A change to ' : ''}${name} was refused over ${count(conflicts.length, 'conflict')}. Nothing was claimed or changed.`,
        next: [`Settle ${conflicts.length === 1 ? 'the' : 'each'} conflict and apply the spec again.`],
      };
    case 'HELD':
      if (stack.revision > 1)
        return {
          verdict: 'held',
          summary: `Revision ${stack.revision} of ${name} is held${left ? ` for another ${left}` : ''}. The stack runs as it was until that is committed.`,
          next: [
            `Read it with \`dibs diff ${name}\`. Carry it out with \`dibs commit ${name} ${stack.revision}\`, or drop it with \`dibs cancel ${name}\`.`,
          ],
        };
      return {
        verdict: 'held',
        summary: `${name} holds its claims${left ? ` for another ${left}` : ''}. Nothing is built until it is committed.`,
        next: [`Build it with \`dibs commit ${name}\`, or let go with \`dibs cancel ${name}\`.`],
      };
    case 'QUEUED':
      return {
        verdict: 'queued',
        summary: `This request for ${name} is number ${stack.position} in line${left ? `, and is refused if it is still there in ${left}` : ''}.`,
        next: [
          `It is admitted by itself when its turn comes. To cancel it, run \`dibs destroy ${stack.id} --if-status QUEUED\`.`,
        ],
      };
    case 'COMPLETE':
      return {
        verdict: 'healthy',
        summary: `${name} is complete, with ${count(resources.length, 'resource')}.${expiry(stack, now)}`,
        next: stack.stale
          ? [`It is stale: ${stack.stale.join(', ')} changed after it was built. Apply it again.`]
          : [],
      };
    case 'DELETED':
      return {
        verdict: 'gone',
        summary: stack.admittedTo
          ? `This change to ${name} waited in line, and was ${reason}.`
          : `${name} is gone${reason ? `: ${reason}` : ''}. It holds nothing.`,
        next: [],
      };
    default:
      return undefined;
  }
}

function underWay({ name, status, resources }: Stack): Explanation {
  const staying = resources.filter(({ outgoing }) => !outgoing);
  const [done, total] = [staying.filter(({ task }) => !task).length, staying.length];
  const summary =
    status === 'DELETING'
      ? `${name} is being deleted, with ${count(total, 'resource')} to go.`
      : `${name} is being ${status === 'UPDATING' ? 'changed' : 'built'}: ${done} of ${count(total, 'resource')} ready.`;
  return { verdict: 'working', summary, next: [] };
}

export function explain(stack: Stack, log: readonly LogRow[], environment: Environment): Why {
  const { id, name, status, conflicts, lastChange } = stack;
  // Once a stack that worked is destroyed, its last failed change no longer matters.
  const superseded = (status === 'DELETING' || status === 'DELETED') && lastChange?.revision !== 1;
  const givenUp = status === 'COMPLETE' && !isRolledBack(stack);
  const hasFailed = !!lastChange?.error && !superseded && !givenUp;
  const failure = failureOf(hasFailed ? stack : { ...stack, lastChange: null }, log);
  const waits = waitsOf(stack, environment);
  const explanation = hasFailed
    ? failed(stack, failure, environment.now)
    : (atRest(stack, environment.now) ?? underWay(stack));
  const obstacle = waits[0] && OBSTACLES[waits[0].kind];
  const advice = waits
    .filter(({ kind }, index) => kind !== waits[index - 1]?.kind)
    .flatMap((wait) => adviceOn(wait, stack, environment));
  return {
    stack: { id, name, status },
    verdict: obstacle && !hasFailed ? 'stuck' : explanation.verdict,
    summary: obstacle ? `${explanation.summary} It is held up by ${obstacle}.` : explanation.summary,
    ...failure,
    waits,
    conflicts,
    next: unique([...advice, ...explanation.next]),
  };
}
