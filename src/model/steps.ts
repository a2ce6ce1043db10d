/** A long computation that can be run at once, or in slices between which a server answers other requests. */

/** It yields wherever it may be interrupted. */
export type Steps<Result> = Generator<void, Result, void>;

const SLICE_MS = 20;
/** Long enough for another request's round trips to the database. */
const PAUSE_MS = 4;

export function* mapInSteps<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Result,
): Steps<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    results.push(work(item));
    yield;
  }
  return results;
}

export function runAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

function runSlice<Result>(steps: Steps<Result>): IteratorResult<void, Result> {
  for (const end = performance.now() + SLICE_MS; ; ) {
    const step = steps.next();
    if (step.done || performance.now() >= end) return step;
  }
}

/** If one slice is not enough, `whenLong` decides when the rest runs. */
export async function runInSlices<Result>(
  steps: Steps<Result>,
  whenLong: (rest: () => Promise<Result>) => Promise<Result> = (rest) => rest(),
): Promise<Result> {
  let step = runSlice(steps);
  if (step.done) return step.value;
  return whenLong(async () => {
    while (!step.done) {
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
      step = runSlice(steps);
    }
    return step.value;
  });
}
