/** Admissions a second over HTTP, beside a gate that inserts the same rows one by one. */
import { type Figure, inTurns, type Lab, rounded } from './benchmark.ts';
import { benchProcess, type Deployment, TEAM, withDeployment } from './deployment.ts';
import { perSecond, submitExamples } from './load.ts';
import { pgbenchPerSecond } from './pgbench.ts';

const WARM_UP = 3000;
const MEASURED = 3000;

export async function admissionsPerSecond({ url, token }: Deployment): Promise<number> {
  await submitExamples(url, token, WARM_UP);
  return perSecond(MEASURED, (count) => submitExamples(url, token, count));
}

export default async function admission({ postgres, runs }: Lab): Promise<Figure[]> {
  const through = (hot: boolean, server?: string[]) => () =>
    withDeployment(postgres.url, { server }, async (deployment) => {
      if (hot) await deployment.admin.setQuota({ team: TEAM, type: 'vpc' }, { capacity: 1e6 });
      return admissionsPerSecond(deployment);
    });
  const rates = await inTurns(runs, {
    dibs: through(false),
    rowByRow: through(false, benchProcess('row-by-row')),
    pgbench: () => pgbenchPerSecond(postgres),
    hot: through(true),
    hotRowByRow: through(true, benchProcess('row-by-row')),
  });
  const figure = (name: string, dibs: number, peer: string, beside: number, atLeast: number): Figure => ({
    name,
    dibs: `${rounded(dibs)} a second`,
    beside: `${peer}: ${rounded(beside)}`,
    ratio: dibs / beside,
    target: { atLeast },
  });
  return [
    figure('Admissions', rates.dibs, 'row by row', rates.rowByRow, 2.5),
    figure('Admissions, beside bare inserts', rates.dibs, 'pgbench', rates.pgbench, 1),
    figure('Admissions, one hot quota row', rates.hot, 'row by row', rates.hotRowByRow, 2),
  ];
}
