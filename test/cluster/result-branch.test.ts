import { expect, test } from 'vitest';
import { ResultBranch } from '../../src/cluster/result-branch.js';
import { noteRewrite } from '../../src/workspace/rewrites.js';
import { git } from '../support/repository.js';
import { world, writes } from '../support/world.js';
import { finished } from '../team/runs/published.js';

test("a run's branch follows a force-push, and no other jump", async () => {
  const here = world();
  const { hosting, run, head, view } = await finished(here, { tasks: [writes('a')] });
  const repository = await hosting.runtime.repository();
  const result = new ResultBranch(hosting.session.bus.store, 'here', repository, repository);
  await result.adopt(run);
  const base = git(here.dir, 'rev-parse', 'HEAD');
  const commit = git(here.dir, 'commit-tree', '-p', base, '-m', 'Squashed', `${head}^{tree}`);
  const moved = { ...(await view()), head: commit };
  expect(await result.show(moved)).toContain("not the run's");
  await noteRewrite(repository, run, { commit, footing: base, replaced: head, oldFooting: base, before: head });
  expect(await result.show(moved)).toBeUndefined();
  expect(git(here.dir, 'rev-parse', `troupe/${run}`)).toBe(commit);
});
