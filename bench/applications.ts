/** Whole applications, asked for all at once and paced to AWS's buckets, beside the least time that those allow. */
import { platformNamed, previewOn } from './application.ts';
import { type Figure, type Lab, rounded } from './benchmark.ts';
import { type Burst, CREATORS, runBurst } from './on-test-cloud.ts';

const PREVIEWS = 200;
/** A load balancer takes a hundred rules. */
const PLATFORMS = ['platform-0', 'platform-1'];
/** The quickest that AWS makes a database. */
const DATABASE_SECONDS = 300;
const ROLLOUT_SECONDS = 60;
/**
 * A task definition needs its database's address. The narrowest bucket is then `RegisterTaskDefinition`, with twenty
 * at once and one a second, and the last service has yet to roll out.
 */
const LEAST_SECONDS = DATABASE_SECONDS + (PREVIEWS - 20) + ROLLOUT_SECONDS;

const BURST: Burst = {
  foundation: PLATFORMS.map(platformNamed),
  specs: Array.from({ length: PREVIEWS }, (_, index) =>
    previewOn(`platform-${index % PLATFORMS.length}`, index),
  ),
  conditions: { slow: { ms: DATABASE_SECONDS * 1000 } },
  options: { rolloutMs: ROLLOUT_SECONDS * 1000 },
  // The test cloud answers one call at a time, so with every default slot busy a call waits there past its deadline.
  settings: { DIBS_SLOTS: '32' },
};

export default async function applications({ postgres }: Lab): Promise<Figure[]> {
  // A run takes ten minutes, and most of that is fixed waiting.
  const { seconds } = await runBurst(postgres.url, BURST);
  return [
    {
      name: `${PREVIEWS} application previews with realistic delays, ${CREATORS} creators`,
      dibs: `${rounded(seconds)} s`,
      beside: `the least that AWS allows: ${rounded(LEAST_SECONDS)} s`,
      ratio: seconds / LEAST_SECONDS,
      target: { atMost: 1.1 },
    },
  ];
}
