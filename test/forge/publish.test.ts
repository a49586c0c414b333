import { expect, test, vi } from 'vitest';
import type { Errand } from '../../src/team/forge/errand.js';
import { publish } from '../../src/team/forge/publish.js';
import { git } from '../support/repository.js';
import { world, writes } from '../support/world.js';
import { finished } from '../team/runs/published.js';

test('nothing is pushed to a branch that was wound back after it was seen', async () => {
  const here = world();
  const { hosting, run, head } = await finished(here, { tasks: [writes('a'), writes('b')] });
  const [seen, now] = git(here.dir, 'rev-parse', `${head}~1`, `${head}~2`).split('\n');
  const push = vi.fn(async () => true);
  const connection = {
    hide: (text: string) => text,
    forge: { pull: async () => ({ number: 1, url: '', state: 'open', head: now, body: '' }) },
    remote: { heads: async () => new Map([[`troupe/${run}`, now]]), push },
  };
  const errand = { hosting, connection, run, brief: {}, pull: 1, job: { remember() {} } } as unknown as Errand;
  for (const onto of [seen, head]) await publish(errand, head, onto);
  expect(push).not.toHaveBeenCalled();
  await publish(errand, head, now);
  expect(push).toHaveBeenCalledOnce();
});
