import { expect, test } from 'vitest';
import { watch } from '../../cli/flows/watch.ts';
import { render } from '../../cli/kit/text.ts';

const stackWith = (status) => ({
  id: 'id',
  status: status === 'CREATED' ? 'COMPLETE' : 'IN_PROGRESS',
  resources: [{ name: 'db', type: 'rds-instance', wave: 0, status, task: null }],
});

test('a long wait reads the log only when the stack has changed, and misses no step', async () => {
  const looks = [...Array(10).fill('CREATING'), 'CREATED'].map(stackWith);
  const created = { id: '1', resource: 'db', action: 'CREATE', result: 'SUCCESS', wave: 0, cloudId: null };
  const printed: string[] = [];
  const readAt: string[] = [];
  let current = looks[0];
  const cli = {
    out: { live: false, lines: (lines) => printed.push(...lines.map((line) => render(line, false))) },
    dibs: {
      overview: async () => ({ daemons: [{ role: 'creator' }], pauses: [] }),
      async log() {
        readAt.push(current.status);
        return { items: current.status === 'COMPLETE' ? [created] : [], nextCursor: null };
      },
      async wait(_id, { onProgress }) {
        for (current of looks) await onProgress(current);
        return current;
      },
    },
  };
  await watch(cli, looks[0], { from: {} });
  expect(readAt).toEqual(['IN_PROGRESS', 'COMPLETE']);
  expect(printed).toEqual([expect.stringMatching(/db +rds-instance +created$/)]);
});
