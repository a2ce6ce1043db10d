/** Parses arriving requests. A short text can expand to thousands of resources, which only parsing it shows. */
import { runInSlices } from '../model/steps.ts';
import { TeamLimiter } from '../model/team-limiter.ts';
import { issueTicket } from '../store/order.ts';
import type { Context } from './context.ts';
import { type GateInput, type ParsedRequest, parseInSteps } from './request.ts';

/** With more resources than this, a request keeps its turn until it is answered, so that memory stays bounded. */
const LARGE = 1000;

export class Intake {
  readonly #turns = new TeamLimiter({
    perTeam: 1,
    // A turn may be spent waiting for AWS or a lock, which must not hold up another team.
    inAll: Number.POSITIVE_INFINITY,
    mayWait: 500,
    refusal: 'Your team has too many large specs waiting on this server. Try again shortly.',
  });

  constructor(private readonly context: Context) {}

  /** A request that one slice does not parse goes on in its team's turn. */
  async take<Result>(input: GateInput, work: (request: ParsedRequest) => Promise<Result>): Promise<Result> {
    let working: Promise<Result> | undefined;
    const request = await runInSlices(parseInSteps(input, this.context), async (rest) => {
      // Later requests run from here on, and must not take its place in its stack's order.
      input.submission.ticket ??= await issueTicket(this.context.database, undefined);
      return this.#turns.run(input.caller.team, 1, async () => {
        const parsed = await rest();
        if (parsed.outline.compiled.nodes.length > LARGE) working = work(parsed);
        await working;
        return parsed;
      });
    });
    return working ?? work(request);
  }
}
