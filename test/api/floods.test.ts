import { expect, onTestFinished, test, vi } from 'vitest';
import { Intake } from '../../src/admission/intake.ts';
import { compileInSteps, compileSubmission, readSubmission } from '../../src/admission/submission.ts';
import { runInSlices } from '../../src/model/steps.ts';
import { TeamLimiter } from '../../src/model/team-limiter.ts';
import { Facts } from '../../src/spec/facts.ts';
import { issueTicket } from '../../src/store/order.ts';
import { times } from '../gate/fixtures.ts';
import { catalogue } from '../support/catalogue.ts';
import { describeWithPostgres } from '../support/services.ts';
import { sharedHarness } from '../support/shared-harness.ts';
import { send, specOf, VPC } from './support.ts';

test('a limiter starts what fits, gives teams turns, and refuses what would wait too long', async () => {
  const limiter = new TeamLimiter({ perTeam: 10, inAll: 20, mayWait: 100, refusal: 'too much' });
  const running = new Map<string, () => void>();
  const run = (name: string, cost: number) =>
    limiter.run(name.replace(/\d/, ''), cost, () => new Promise<void>((end) => running.set(name, end)));
  const end = (name: string) => running.get(name)?.() ?? running.delete(name);
  const expectRunning = (...names: string[]) => expect.poll(() => [...running.keys()].sort()).toEqual(names);

  for (const [name, cost] of Object.entries({ red1: 60, red2: 60, blue1: 5, blue2: 5, blue3: 5, green1: 10 }))
    void run(name, cost);
  await expect(run('red3', 60)).rejects.toThrow('too much');
  await expectRunning('blue1', 'blue2', 'red1');
  end('red1');
  await expectRunning('blue1', 'blue2', 'green1');
  end('green1');
  await expectRunning('blue1', 'blue2', 'red2');
});

describeWithPostgres("one team's flood", () => {
  const harness = sharedHarness({
    daemons: [],
    env: { DIBS_DATABASE_POOL: '10', DIBS_DATABASE_TIMEOUT: '10m', DIBS_LEASE: '10m' },
  });
  const tokenOf = async (team) => (await harness.dibs.createToken({ team })).token;
  const post = (token, body) => send(harness.url, '/v1/stacks', { method: 'POST', token, body });
  const stalled = async () =>
    (
      await harness.database.query(
        `SELECT DISTINCT pid FROM pg_locks
          WHERE relation = 'dibs.stacks'::regclass AND cardinality(pg_blocking_pids(pid)) > 0`,
      )
    ).length;

  /** Runs `work` while a transaction that has taken locks does not end. */
  const whileLocked = (statement, work) =>
    harness.database.transaction(async (sql) => {
      await sql.query(statement);
      await work();
    });

  test('of rivals for a lock leaves connections for everyone else', async () => {
    const [red, blue] = [await tokenOf('red'), await tokenOf('blue')];
    await harness.dibs.setQuota({ team: 'red', type: 'vpc' }, { capacity: 1000 });
    let rivals = [];
    await whileLocked('SELECT FROM dibs.quotas FOR UPDATE', async () => {
      rivals = times(30, (index) => post(red, specOf(`rival-${index}`, { vpc: VPC })));
      await expect.poll(stalled).toBeGreaterThanOrEqual(3);
      expect((await post(blue, specOf('bystander', { vpc: VPC }))).status).toBe(202);
      expect((await post(red, specOf('unrelated', { queue: { type: 'sqs-queue' } }))).status).toBe(202);
      expect((await send(harness.url, '/v1/stacks/bystander', { token: blue })).status).toBe(200);
      await expect.poll(stalled).toBe(3);
    });
    expect(new Set((await Promise.all(rivals)).map(({ status }) => status))).toEqual(new Set([202]));
  });

  test('of large requests waits, and is then refused, while others are answered', async () => {
    const [red, blue] = [await tokenOf('red'), await tokenOf('blue')];
    const large = (name) => `${JSON.stringify(specOf(name, { vpc: VPC }))}${' '.repeat(3_000_000)}`;
    let waiting = [];
    await whileLocked('SELECT FROM dibs.quotas FOR UPDATE', async () => {
      waiting = times(3, (index) => post(red, large(`large-${index}`)));
      const refused = await Promise.race(waiting);
      expect(refused).toMatchObject({ status: 429, headers: { 'retry-after': '1' } });
      expect((await post(blue, large('theirs'))).status).toBe(202);
      expect((await send(harness.url, '/v1/stacks/unrelated', { token: red })).status).toBe(200);
    });
    expect((await Promise.all(waiting)).map(({ status }) => status).sort()).toEqual([202, 202, 429]);
  });

  test('of large requests lets none undo a small one for the same stack that came later', async () => {
    const red = await tokenOf('red');
    await harness.dibs.setQuota({ team: 'red', type: 'vpc' }, { capacity: 1000 });
    const queue = (version) => specOf('passed', { queue: { type: 'sqs-queue', tags: { version } } });
    const large = (spec) => `${JSON.stringify(spec)}${' '.repeat(1_000_000)}`;
    const put = (body) => send(harness.url, '/v1/stacks/passed', { method: 'PUT', token: red, body });
    const lastTicket = async () => (await harness.database.query('SELECT last_value FROM dibs.tickets'))[0];
    let waiting = [];
    await whileLocked('SELECT FROM dibs.quotas FOR UPDATE', async () => {
      const ahead = post(red, large(specOf('ahead', { vpc: VPC })));
      await expect.poll(stalled).toBe(1);
      const before = await lastTicket();
      waiting = [put(large(queue('earlier'))), ahead];
      await expect.poll(lastTicket).not.toEqual(before);
      expect((await put(queue('later'))).status).toBe(202);
    });
    const [earlier] = await Promise.all(waiting);
    expect(earlier.json.code).toBe('superseded');
  });
});

const numbers = (count) => times(count, (index) => `n${index}`);
const each = (value) => Object.fromEntries(numbers(200).map((key) => [key, value]));
const QUEUE = { Type: 'AWS::SQS::Queue' };
const looping = (name, outer, inner) => ({
  name,
  spec: {
    Transform: 'AWS::LanguageExtensions',
    Resources: {
      'Fn::ForEach::A': [
        'A',
        numbers(outer),
        { 'Fn::ForEach::B': ['B', numbers(inner), { 'Q${A}${B}': QUEUE }] },
      ],
    },
  },
});

/** Each reading of the clock finds that a millisecond has passed, so a slice is a number of steps. */
function tickingClock() {
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now++);
  onTestFinished(() => clock.mockRestore());
}

test.for([
  ['spec', specOf('sliced', each(VPC)), 15],
  ['template', { name: 'sliced', spec: { Resources: each(QUEUE) } }, 45],
  ['loop', looping('sliced', 20, 10), 55],
])('a large %s is compiled in steps, between which other work runs', async ([, body, least]) => {
  const args = () => [readSubmission(JSON.stringify(body)), new Facts(), 'us-east-1', catalogue] as const;
  const whole = compileSubmission(...args());
  tickingClock();
  const pauses = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => pauses.mockRestore());
  expect((await runInSlices(compileInSteps(...args()))).nodes).toEqual(whole.nodes);
  expect(pauses.mock.calls.length).toBeGreaterThanOrEqual(least);
});

describeWithPostgres('a short text that expands to many resources', () => {
  const harness = sharedHarness({ daemons: [] });

  test("keeps its place in the order, and takes turns with its team's other large ones", async () => {
    const intake = new Intake(harness.server);
    const started = new Map();
    const take = (team, body) => {
      const caller = { team, role: 'member', name: team };
      const input = { caller, submission: readSubmission(JSON.stringify(body)), mayChange: true };
      return intake.take(
        input,
        ({ submission: { ticket } }) => new Promise((end) => started.set(body.name, { end, ticket })),
      );
    };
    const expectStarted = (...names) => expect.poll(() => [...started.keys()].sort()).toEqual(names);
    tickingClock();

    const first = take('red', looping('first', 40, 26));
    await expectStarted('first');
    const rest = [
      take('red', looping('second', 10, 10)),
      take('red', { name: 'small', spec: { Resources: { Queue: QUEUE } } }),
      take('blue', looping('theirs', 20, 10)),
    ];
    await expectStarted('first', 'small', 'theirs');
    const later = await issueTicket(harness.database, undefined);
    started.get('first').end('answer');
    expect(await first).toBe('answer');
    await expectStarted('first', 'second', 'small', 'theirs');
    expect(started.get('second').ticket).toBeLessThan(later);
    for (const { end } of started.values()) end();
    await Promise.all(rest);
  });
});
