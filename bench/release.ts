/** Version 0.1, for the benchmarks that run it beside today's code. */
import { execSync } from 'node:child_process';
import { unpackRelease } from '../test/upgrade/release.ts';

/** Returns a new folder, for the caller to remove. */
export function buildRelease(): string {
  const release = unpackRelease();
  execSync('npm run --silent build', { cwd: release });
  return release;
}
