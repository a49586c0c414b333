import { join } from 'node:path';
import type { Bus } from '../bus/bus.js';
import { messageOf } from '../common/errors.js';
import { lazily } from '../common/recent.js';
import type { Home } from '../store/home.js';
import type { RunView } from '../views/run-view.js';
import type { Worktrees } from '../workspace/lease.js';
import { openRepository } from '../workspace/repository.js';
import type { Repository } from '../workspace/workspace.js';
import { claimTeam, cloneId, requireRelated } from './clone.js';
import { Commits } from './commits.js';
import { ResultBranch } from './result-branch.js';
import { SharedLogs } from './shared-logs.js';
import { sharedRepository, sharedWorktrees } from './shared-repository.js';

/** Stands in for a shared disk, on a server that other machines may reach. Troupe's own server needs none. */
export class SharedFiles {
  readonly logs: SharedLogs;
  private showing: Promise<void> = Promise.resolve();
  private readonly latest = new Map<string, RunView>();
  private said = '';

  private constructor(
    private readonly bus: Bus,
    private readonly home: Home,
    private readonly clone: string,
    private readonly notify: (text: string) => void,
  ) {
    this.logs = new SharedLogs(bus, home, clone);
  }

  static async open(bus: Bus, home: Home, notify: (text: string) => void): Promise<SharedFiles> {
    await requireRelated(bus.store, home, bus.subjects.team);
    return new SharedFiles(bus, home, await cloneId(home), notify);
  }

  /** For a process that hosts: makes its clone known to the others, and answers them. */
  async join(): Promise<void> {
    const { bus, home } = this;
    if (!home.repository) return;
    await claimTeam(bus.store, home);
    await requireRelated(bus.store, home, bus.subjects.team);
    const { commits } = await this.openFiles();
    commits.serve();
    await commits.introduce();
  }

  async repository(): Promise<Repository> {
    return (await this.openFiles()).repository;
  }

  async share(worktrees: Worktrees): Promise<Worktrees> {
    return sharedWorktrees(worktrees, (await this.openFiles()).commits);
  }

  /** The run's branch will appear in this clone, unless the run was started in another. */
  async adopt(run: string): Promise<void> {
    await (await this.openFiles()).branch.adopt(run);
  }

  /** Resolves with the size of each bundle that it removed. */
  async removeOldBundles(before: number): Promise<number[]> {
    return this.home.repository ? (await this.openFiles()).commits.removePushed(before) : [];
  }

  /** Brings the run's branch up to this view, if this is its clone. What stands in the way is said, never thrown. */
  showBranch(view: RunView): Promise<void> {
    if (!view.branch || !this.home.repository) return Promise.resolve();
    const isWaiting = this.latest.has(view.run);
    this.latest.set(view.run, view);
    if (!isWaiting) this.showing = this.showing.then(() => this.showLatest(view));
    return this.showing;
  }

  private async showLatest(first: RunView): Promise<void> {
    const view = this.latest.get(first.run) ?? first;
    this.latest.delete(view.run);
    const trouble = await this.openFiles()
      .then(({ branch }) => branch.show(view))
      .catch(messageOf);
    if (!trouble || trouble === this.said || this.bus.signal.aborted) return;
    this.said = trouble;
    this.notify(`${trouble} \`troupe status\` tries again to move the run's branch.`);
  }

  private readonly openFiles = lazily(async () => {
    const { bus, home, clone } = this;
    const local = await openRepository(home.root);
    const commits = new Commits(bus, local, clone, join(home.stateDir, 'bundles'));
    const repository = sharedRepository(local, commits, bus.archive);
    return { commits, repository, branch: new ResultBranch(bus.archive, clone, local, repository) };
  });
}
