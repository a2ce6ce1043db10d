import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { makeCandidate } from '../../src/admission/candidate.ts';
import { admitNewStacks } from '../../src/admission/claim.ts';
import { requestFor } from '../../src/admission/request.ts';
import { outline, resolveSubmission } from '../../src/admission/resolve.ts';
import { readSubmission } from '../../src/admission/submission.ts';
import { Memo } from '../../src/model/memo.ts';
import { runAtOnce } from '../../src/model/steps.ts';
import { deleteAccount } from '../../src/store/accounts.ts';
import type { Sql } from '../../src/store/database.ts';
import { problemOf } from '../support/harness.ts';
import { describeWithPostgres } from '../support/services.ts';
import { sharedHarness } from '../support/shared-harness.ts';
import { naming, network, tenant } from './fixtures.ts';
import { behind } from './servers.ts';

describeWithPostgres('with one racer stopped just before its commit', () => {
  const harness = sharedHarness({ daemons: ['creator'] });

  /** The gate's own transaction for a spec, to be run inside one that the test keeps open. */
  async function admissionOf(spec: object) {
    const submission = readSubmission(JSON.stringify(spec));
    const caller = { team: 'admin', role: 'admin', name: 'admin' } as const;
    const request = requestFor({ caller, submission, mayChange: false });
    const asked = { ...request, outline: runAtOnce(outline(submission, harness.server)) };
    const candidate = await makeCandidate(
      randomUUID(),
      request,
      await resolveSubmission(harness.server, new Memo(), asked),
    );
    return (sql: Sql) => admitNewStacks(sql, [candidate], 0);
  }

  test('claimants of one network take turns, even for ranges that do not overlap, and others do not wait', async () => {
    await Promise.all([harness.apply(network('near')), harness.apply(network('far'))]);
    const subnet = (owner: string, octet: number) =>
      tenant(`${owner}${octet}`, owner, {
        subnet: { type: 'subnet', vpc: 'vpc', cidr: `10.40.${octet}.0/24` },
      });
    const waits = async (first: object, second: object) => {
      const { answer, waited } = await behind(harness, await admissionOf(first), () =>
        harness.dibs.submit({ spec: second }),
      );
      expect((await answer).status).toBe('VALID');
      return waited;
    };
    expect(await waits(subnet('near', 1), subnet('near', 2))).toBe(true);
    expect(await waits(subnet('near', 3), subnet('far', 3))).toBe(false);
  });

  test('a new quota waits for an admission, and counts it', async () => {
    const { answer } = await behind(
      harness,
      await admissionOf(naming('counted', ['counted'], { region: 'eu-west-1' })),
      () => harness.dibs.setQuota({ account: 'default', region: 'eu-west-1', type: 'vpc' }, { capacity: 5 }),
    );
    expect((await answer).used).toBe(1);
  });

  test('a commit is too late if the hold lapsed while it waited, though nobody has released the hold', async () => {
    const { id } = await harness.dibs.submit({ spec: naming('tardy', ['tardy']), hold: '1h' });
    const { answer } = await behind(
      harness,
      (sql) => sql.query('UPDATE dibs.stacks SET expires_at = clock_timestamp() WHERE stack_id = $1', [id]),
      () => problemOf(harness.dibs.commit(id)),
    );
    expect(await answer).toMatchObject({ status: 410, stack: { status: 'DELETED' } });
  });

  test('an admission waits for the removal of its account, and is turned away', async () => {
    await harness.dibs.setAccount('closing', { roleArn: 'arn:aws:iam::111111111111:role/dibs' });
    const { answer } = await behind(
      harness,
      (sql) => deleteAccount(sql, 'closing'),
      () => problemOf(harness.dibs.submit({ spec: naming('late', ['late'], { account: 'closing' }) })),
    );
    expect(await answer).toMatchObject({ status: 422, errors: [{ path: 'account' }] });
  });

  test('the removal of an account waits for an admission into it, and is refused', async () => {
    await harness.dibs.setAccount('busy', { roleArn: 'arn:aws:iam::222222222222:role/dibs' });
    const { answer } = await behind(
      harness,
      await admissionOf(naming('early', ['early'], { account: 'busy' })),
      () => problemOf(harness.dibs.removeAccount('busy')),
    );
    expect((await answer).code).toBe('in-use');
  });
});
