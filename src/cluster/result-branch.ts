import { z } from 'zod';
import type { Store } from '../bus/store.js';
import { token } from '../bus/subjects.js';
import { shortHash } from '../common/caps.js';
import { everyTask } from '../machines/steering/standing.js';
import type { RunView } from '../views/run-view.js';
import { readRewrites } from '../workspace/rewrites.js';
import type { Repository } from '../workspace/workspace.js';

const originSchema = z.object({ clone: z.string() });

/** Shows a run's branch, and the files of attempts that did not land, in the clone where the run was started. */
export class ResultBranch {
  constructor(
    private readonly store: Store,
    private readonly clone: string,
    private readonly local: Repository,
    private readonly shared: Repository,
  ) {}

  /** Makes this the run's clone, unless it has one. */
  async adopt(run: string): Promise<void> {
    await this.store.update(keyOf(run), originSchema, (old) => (old ? undefined : { clone: this.clone }));
  }

  /** Resolves with why the branch could not follow the run, if it could not. */
  async show(view: RunView): Promise<string | undefined> {
    const { run, branch, head } = view;
    if (!branch || !head || (await this.store.get(keyOf(run), originSchema))?.value.clone !== this.clone) return;
    if (view.state !== 'running') await this.keepSaved(view);
    // With this mark, a branch that a person has deleted since is not made again.
    const mark = `refs/troupe/${run}/@shown`;
    if ((await this.local.readRef(mark)) === head) return;
    const refusal = await this.advance(view, branch, head);
    if (!refusal) await this.local.writeRef(mark, head);
    return refusal;
  }

  private async advance(view: RunView, branch: string, head: string): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    await this.shared.treeOf(head);
    const current = await this.local.readRef(ref);
    if (current && !(await this.local.isAncestor(current, head)) && !(await this.wasReplaced(view, current, head))) {
      // Another process here may have a later view.
      if (await this.local.isAncestor(head, current)) return undefined;
      return `${branch} has commits that are not the run's, so it cannot follow the run to ${shortHash(head)}.`;
    }
    const result = await this.local.moveRef(ref, current, head);
    if (result.moved) return undefined;
    return (await this.local.readRef(ref)) === current ? result.why : this.advance(view, branch, head);
  }

  /** Whether a person's force-push has led from the one to the other. */
  private async wasReplaced({ run, base }: RunView, current: string, head: string): Promise<boolean> {
    const { local } = this;
    for (const { before, commit } of base ? await readRewrites(this.shared, run, base) : []) {
      const wasRemoved = (await local.isAncestor(current, before)) && !(await local.isAncestor(current, commit));
      if (wasRemoved) return !(await local.isAncestor(head, before)) || local.isAncestor(head, commit);
    }
    return false;
  }

  private async keepSaved(view: RunView): Promise<void> {
    const named = everyTask(view).flatMap((task) => [task, ...task.failures].flatMap(({ saved }) => saved ?? []));
    for (const ref of new Set(named)) {
      const commit = ref.startsWith('refs/troupe/') && (await this.shared.readRef(ref));
      if (commit) await this.local.writeRef(ref, commit);
    }
  }
}

function keyOf(run: string): string {
  return `origin.${token(run)}`;
}
