/** Shows a stack's work until it settles: a line for each finished step and, in a terminal, what remains by wave. */

import { isDeepStrictEqual } from 'node:util';
import { everyItem, type LogRow, type Overview, type Stack } from '../../src/client/index.ts';
import { formatDuration } from '../../src/model/duration.ts';
import { pausedPart, pausesOf } from '../../src/model/pauses.ts';
import { isBeingBuilt } from '../../src/model/statuses.ts';
import type { Cli } from '../kit/cli.ts';
import { idText, relative, taskText } from '../kit/format.ts';
import { columns, cyan, dim, green, red, render, type Text, yellow } from '../kit/text.ts';

const OVERVIEW_REFRESH_MS = 5000;
const SLOW_STEP_MS = 2000;
const FRAME_MS = 100;
const SPINNER = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];
const DONE = {
  CREATE: 'created',
  ADOPT: 'adopted',
  MOVE: 'moved',
  UPDATE: 'updated',
  DELETE: 'deleted',
  RETAIN: 'retained',
};

export interface WatchOptions {
  /** Where in the stack's log to start. Without it, no step is shown. */
  from?: { since?: string; cursor?: string };
  /** Ends the wait sooner, if it returns true. */
  until?(stack: Stack, overview: Overview): boolean;
}

export function noteSandbox(cli: Cli, cloud: Stack['cloud']): void {
  if (cloud === 'sandbox' && cli.firstTime('sandbox'))
    cli.err.line(yellow('sandbox: '), 'this cloud is simulated, and nothing reaches AWS');
}

export function lacksDaemon({ daemons }: Overview, role: 'creator' | 'cleanup'): boolean {
  return !daemons.some((daemon) => daemon.role === role);
}

/** Warns, once each, of whatever would keep a stack waiting. */
export function warnOfDelays(cli: Cli, overview: Overview, stack: Stack): void {
  const deletes = stack.resources.flatMap(({ task }) =>
    task ? [['delete', 'retain'].includes(task.action)] : [],
  );
  // With no task left, it waits for objects to be handed over.
  const takes = deletes.length === 0 && isBeingBuilt(stack.status);
  if ((takes || deletes.includes(false)) && lacksDaemon(overview, 'creator') && cli.firstTime('no creator'))
    cli.warn('no creator is running, so nothing is built until `dibs creator` starts');
  if (deletes.includes(true) && lacksDaemon(overview, 'cleanup') && cli.firstTime('no cleanup'))
    cli.warn('no cleanup daemon is running, so nothing is deleted until `dibs cleanup` starts');
  for (const pause of pausesOf(stack, overview.pauses)) {
    const part = pausedPart(pause);
    if (cli.firstTime(`pause ${part} ${pause.since}`))
      cli.warn(`${part} is paused, and is tried again ${relative(pause.nextTryAt)}: ${pause.reason}`);
  }
}

/** The lines of one stack's work, in columns that stay put as lines are added. */
class ProgressTable {
  readonly #widths: number[] = [];
  readonly #types = new Map<string, string>();

  constructor(public stack: Stack) {
    this.see(stack);
  }

  see(stack: Stack): void {
    this.stack = stack;
    for (const { name, type } of stack.resources) this.#types.set(name, type);
    this.#align(stack.resources.map(({ wave, name }) => this.#row(wave, ' ', name, '')));
  }

  steps(rows: readonly LogRow[]): Text[] {
    return rows.flatMap((row) => {
      const { resource, action, result, wave, cloudId, message, errorCode, attempt, durationMs } = row;
      const step = (mark: Text, outcome: Text): Text[] =>
        this.#align([this.#row(wave, mark, resource ?? '', outcome)]);
      if (resource === null) return [];
      if (action === 'ORPHAN') return step(red('✗'), red('orphaned'));
      if (action === 'RELEASE') return step(dim('·'), dim('released: ', message));
      if (!(action in DONE)) return [];
      const cause = [errorCode && !message?.includes(errorCode) && `${errorCode}: `, message];
      const again = attempt !== null && attempt > 1 && dim(` (attempt ${attempt})`);
      if (result !== 'SUCCESS')
        return step(red('✗'), [red(`${action.toLowerCase()} failed: `), cause, again]);
      const took = durationMs !== null && durationMs >= SLOW_STEP_MS && `  ${formatDuration(durationMs)}`;
      const id = idText(cloudId) && `  ${cloudId}`;
      return step(green('✓'), [DONE[action as keyof typeof DONE], dim(id, took)]);
    });
  }

  /** If it does not all fit in `height` lines, the later waves are left out. */
  remaining(height: number, tick: number): Text[] {
    const left = this.stack.resources.filter(({ task }) => task);
    const rows = left.slice(0, height).map((resource) => {
      const mark = resource.task?.state === 'blocked' ? dim('·') : cyan(SPINNER[tick % SPINNER.length]);
      return this.#row(resource.wave, mark, resource.name, dim(taskText(resource)));
    });
    return [
      ...this.#align(rows),
      ...(left.length > height ? [dim(`  and ${left.length - height} more`)] : []),
    ];
  }

  #row(wave: number | null, mark: Text, name: string, state: Text): Text[] {
    return [wave !== null && dim(`wave ${wave}`), [mark, ' ', name], dim(this.#types.get(name)), state];
  }

  #align(rows: Text[][]): Text[] {
    return columns(rows, '  ', this.#widths);
  }
}

interface Animation {
  /** Lifts the moving lines while `print` writes lasting ones. */
  above(print: () => void): void;
  stop(): void;
}

async function animate({ out }: Cli, progress: ProgressTable): Promise<Animation> {
  const update = (await import('log-update')).createLogUpdate(out.stream, { showCursor: true });
  let tick = 0;
  const draw = (): void => {
    const lines = progress.remaining(Math.max((out.stream.rows || 24) - 4, 1), tick);
    if (lines.length > 0) update(lines.map((line) => render(line, out.coloured)).join('\n'));
  };
  const timer = setInterval(() => {
    tick += 1;
    draw();
  }, FRAME_MS);
  return {
    above(print) {
      update.clear();
      print();
      draw();
    },
    stop() {
      clearInterval(timer);
      update.clear();
    },
  };
}

/** Returns the stack once it has settled. */
export async function watch(cli: Cli, stack: Stack, { from, until }: WatchOptions = {}): Promise<Stack> {
  const progress = new ProgressTable(stack);
  let position = from;
  let logged: Stack | undefined;
  let overview = await cli.dibs.overview();
  let lookedAt = performance.now();
  const animation = cli.out.live ? await animate(cli, progress) : undefined;
  const onProgress = async (current: Stack): Promise<void> => {
    const rows: LogRow[] = [];
    const start = position;
    // Each step that is shown changes the stack, so a long wait costs one request each time and not two.
    if (start && !isDeepStrictEqual(current, logged)) {
      logged = current;
      const read = everyItem(({ limit, cursor = start.cursor }) =>
        cli.dibs.log({ stack: stack.id, since: start.since, limit, cursor }),
      );
      for await (const row of read) rows.push(row);
      position = { ...start, cursor: rows.at(-1)?.id ?? start.cursor };
    }
    if (performance.now() - lookedAt > OVERVIEW_REFRESH_MS)
      [overview, lookedAt] = [await cli.dibs.overview(), performance.now()];
    progress.see(current);
    const print = (): void => {
      cli.out.lines(progress.steps(rows));
      warnOfDelays(cli, overview, current);
    };
    if (animation) animation.above(print);
    else print();
  };
  try {
    return await cli.dibs.wait(stack.id, {
      onProgress,
      until: (current) => until?.(current, overview) ?? false,
    });
  } finally {
    animation?.stop();
  }
}
