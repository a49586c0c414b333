import { clip, LONGEST } from '../../common/caps.js';
import { codeOf } from '../../common/errors.js';
import type { Boundary } from '../../contract/model.js';
import { isInside } from '../../contract/paths/boundary.js';
import { judgeChange } from '../../evidence/change.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Stop } from '../../machines/leaf.js';
import { needsWorktree } from '../../machines/staffing.js';
import type { Work } from '../../machines/step.js';
import { queueState } from '../../store/machine-state.js';
import type { Worktree } from '../../workspace/lease.js';
import { sentences } from '../shared/agent-call.js';
import { aheadOfAgent } from '../shared/next-worktrees.js';
import { brief } from '../shared/task-checks.js';
import { wholeRun } from '../shared/whole-run.js';
import { checkDelegated } from './delegate/check.js';
import { learnedBesideRules } from './feedback.js';
import { runFunction } from './function-worker.js';
import { conversationOf } from './go-on.js';
import { readPapers } from './leaf-papers.js';
import { MOST_NEEDS, type Negotiated, negotiateAll } from './negotiate.js';
import { runAgent, runCommand, type Worked } from './process-workers.js';
import { runResultLeaf } from './result-leaf/run.js';
import { conflictedAt, restarts, type Start, startingFiles } from './starting-files.js';
import { saveFiles } from './task-files.js';
import type { TaskStep } from './task-step.js';

/** The four things that a leaf's machine has done for it. */
export class LeafWork {
  papers = new Map<string, string>();
  /** Stands for the files that are still in the worktree, because they could not be saved. */
  unsaved: Work | undefined;
  private place: { start: Start; worktree: Worktree } | undefined;
  private said: Worked['report'];

  constructor(private readonly step: TaskStep) {}

  async prepare(): Promise<void> {
    const { step } = this;
    if (!needsWorktree(step.task)) return;
    const start = await startingFiles(step);
    const forAgent = Boolean(step.order.agent);
    const worktree = await step.workspace.open({
      base: start.base,
      files: start.files,
      saveAs: step.savedRef,
      forAgent,
    });
    this.place = { start, worktree };
  }

  async work(): Promise<Stop> {
    const { step, place } = this;
    const { task, order, progress } = step;
    // Stored first: it is what stops a side effect from being repeated, by this host or another.
    if (place || task.sideEffect)
      await progress.save({ starts: progress.value.starts + 1, conflicted: place && conflictedAt(step, place.start) });
    if (!order.agent) place?.worktree.downloadAhead();
    const { report, ...stop } = await (place
      ? step.workspace.turns.asWorker(() => this.runWorker())
      : this.runWorker());
    this.said = report;
    if (place) this.papers = await readPapers(step, place.worktree.dir);
    const said = report?.summary || stop.summary;
    const summary = said && clip(said, LONGEST.sentence);
    const needs = order.mayClaim && report ? report.needs.slice(0, MOST_NEEDS) : [];
    const { boundary } = step;
    const { question: dispute, ...judged } = await negotiateAll(step, needs, summary);
    const claims = needs.length > 0 ? await this.claimsOf(judged, stop, boundary) : undefined;
    const verdict: Stop['verdict'] = // A worker that gave up for want of these paths has not failed yet.
      dispute && (!stop.verdict || stop.verdict.outcome === 'failed')
        ? { outcome: 'asks', reason: dispute }
        : stop.verdict;
    const { sandbox } = step;
    const seen = [...stop.evidence];
    if (sandbox && !seen.some(({ kind }) => kind === 'command'))
      seen.push({ kind: 'worker', sandbox, tree: null, passed: true });
    const tree = place && seen.length > 0 ? await place.worktree.record() : null;
    const evidence = seen.map((item) => ({ ...item, tree }));
    const isTorn = (report?.torn === true && step.steers.length > 0) || undefined;
    return {
      ...stop,
      verdict,
      evidence,
      summary,
      claims,
      isTorn,
      remaining: report && sentences(report.remaining),
    };
  }

  async record(stop: Stop): Promise<Work | undefined> {
    const { step, place } = this;
    const work = place && (await this.save(place.start, place.worktree, stop));
    if (stop.verdict?.outcome !== 'stopped' && (work || step.task.sideEffect)) {
      await step.learn(learnedBesideRules(this.said), work);
      await step.progress.save({ stop, work, usage: step.meter.total });
      if (work) await step.job.tell({ type: 'leaf.produced', work });
    }
    return work;
  }

  async check(work: Work | undefined): Promise<Evidence[]> {
    if (!work) return [];
    const { runtime, plan, task, workspace, boundary } = this.step;
    const { base, commit, conflicts: conflicted, rewrittenBy } = work;
    const { protectedPaths, sharedPaths } = plan.settings;
    const repository = await runtime.repository();
    const change = { repository, base, commit, conflicted };
    const judged = await judgeChange({ ...change, boundary, protectedPaths, sharedPaths });
    const evidence = judged.evidence.map((item) =>
      item.kind === 'boundary' && rewrittenBy ? { ...item, rewrittenBy } : item,
    );
    // A refused change is not run: it may have rewritten what judges it, or print the secret that it holds.
    if (evidence.some(({ passed }) => !passed)) return evidence;
    if (this.step.order.partners) return evidence;
    if (task.sideEffect) await this.step.progress.save({ checking: true });
    const { checks, outputs, timeoutMs, sideEffect: isOnce } = task;
    evidence.push(
      ...(await workspace.check(commit, checks, { outputs, timeoutMs, base, change: { since: base, isOnce } })),
    );
    if (evidence.every(({ passed }) => passed)) evidence.push(...(await this.checkMended(work)));
    const { course: delegated } = this.step.order;
    if (delegated && evidence.every(({ passed }) => passed))
      evidence.push(...(await checkDelegated(this.step, delegated, work)));
    return brief(evidence);
  }

  private runWorker(): Promise<Worked> {
    const { step, place } = this;
    const { worker, errand } = step.task;
    if (errand) return runResultLeaf(step, errand, place?.worktree.dir);
    if (place && step.order.agent) {
      const endWait = aheadOfAgent(step.runtime, step.plan, step.order.index, place.worktree);
      return runAgent(step, place.worktree.dir, place.start).finally(endWait);
    }
    return place && worker.type === 'command'
      ? runCommand(step, place.worktree.dir, worker.command)
      : runFunction(step, place?.worktree.dir);
  }

  private async save(start: Start, worktree: Worktree, { verdict }: Stop): Promise<Work> {
    const { base, commit: began = base } = start;
    const { order, savedRef: ref } = this.step;
    // A command that was stopped, or whose result nobody saw, has to start over.
    const unfinished = restarts(this.step) ? { began } : {};
    const conversation = conversationOf(this.step);
    try {
      const work = await worktree.save((tree) => this.commit(start, tree));
      const rewrittenBy = order.skipWork ? order.from?.rewrittenBy : undefined;
      return { ...work, rewrittenBy, conversation, ...(verdict?.outcome === 'stopped' && unfinished) };
    } catch (error) {
      if (codeOf(error) === 'salvage-failed')
        this.unsaved = { base, commit: began, ref, changed: false, unsaved: true, conversation, ...unfinished };
      throw error;
    }
  }

  private async commit({ base, conflicts }: Start, tree: string): Promise<Work> {
    const { runtime, savedRef, task, order } = this.step;
    const message = `Attempt ${order.attempt} at ${JSON.stringify(task.id)}`;
    const repository = await runtime.repository();
    const work = await saveFiles(repository, { base, tree, conflicts }, savedRef, message);
    // With no change the view itself stands for the work, and git must not prune it.
    if (!work.changed && (order.footing || order.partners)) await repository.writeRef(`${savedRef}-view`, base);
    return work;
  }

  private async claimsOf(
    { paths: gained, refusals, disputed }: Negotiated,
    { verdict }: Stop,
    boundary: Boundary,
  ): Promise<Stop['claims']> {
    const { runtime } = this.step;
    const paths = gained.filter((path) => !isInside(boundary, path));
    if (!this.place || verdict || this.said?.status !== 'DONE') return { paths, refusals, finished: false };
    const changes = await (await runtime.repository()).changes(
      this.place.start.base,
      await this.place.worktree.record(),
    );
    const finished = [...paths, ...disputed].every((path) =>
      changes.some((change) => change.path === path || change.path.startsWith(`${path}/`)),
    );
    return { paths, refusals, finished };
  }

  /** A repair must pass the check that it was sent to mend. If it changes nothing, no merge would run that check. */
  private async checkMended({ commit }: Work): Promise<Evidence[]> {
    const { runtime, plan, order, workspace } = this.step;
    if (order.mends === undefined) return [];
    const { install, tasks, project } = await wholeRun(
      workspace,
      plan,
      await queueState(runtime, plan),
      this.step.boundary,
    );
    const installed = await install.check(commit);
    if (installed.some(({ passed }) => !passed)) return installed;
    return [...installed, ...((await (order.mends === null ? project : tasks[order.mends])?.check(commit)) ?? [])];
  }
}
