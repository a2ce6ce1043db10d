/** During a failover, connections reach a server that has not been promoted yet. */
import { expect, onTestFinished, test } from 'vitest';
import { openPostgres } from '../../src/store/postgres.ts';
import { pruneRateBuckets, sharedBudget } from '../../src/store/rate-budget.ts';
import { startPostgres } from '../support/services/postgres.ts';
import { describeWithPostgres, postgresUrl } from '../support/services.ts';
import { statementsOfALife } from './statements.ts';

function connect(url: string, schema: string) {
  const database = openPostgres({ url, schema, poolSize: 1, timeoutMs: 30_000, idleInTransactionMs: 30_000 });
  onTestFinished(() => database.close());
  return database;
}

describeWithPostgres('a standby', () => {
  test('whatever it refuses counts as an outage of the database', async () => {
    const primary = await startPostgres();
    onTestFinished(primary.close);
    const { schema, statements } = await statementsOfALife(primary.url);
    const standby = await startPostgres({ standbyOf: primary });
    onTestFinished(standby.close);
    const database = connect(standby.url, schema);

    const refusals: string[] = [];
    for (const [text, values] of statements)
      await database
        .transaction((sql) => sql.query(text, values))
        .catch((error) =>
          refusals.push(error.code === 'database-unavailable' ? 'outage' : `${error}: ${text}`),
        );
    expect([...new Set(refusals)]).toEqual(['outage']);

    // The call budget's tables are unlogged, so a standby refuses them with another error than other writes.
    const [budget, bucket] = [sharedBudget(database), { name: 'ec2', costMs: 10, burstMs: 0 }];
    for (const use of [
      () => budget.take(bucket, 1000),
      () => budget.bookTurn(bucket, 1000),
      () => budget.empty(bucket),
      () => pruneRateBuckets(database),
    ])
      await expect(use()).rejects.toMatchObject({ code: 'database-unavailable' });
  });

  test('a statement that no server supports is not taken for an outage', async () => {
    const unsupported = connect(postgresUrl(), 'dibs').query('SELECT count(*) FROM pg_class FOR UPDATE');
    await expect(unsupported).rejects.toMatchObject({ code: '0A000' });
  });
});
