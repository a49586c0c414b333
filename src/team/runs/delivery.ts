// How far a run's result is from the person's own branch.

import { unlessKnown } from '../../common/errors.js';
import { repositoryOf } from '../../session/repository.js';
import type { Session } from '../../session/session.js';
import type { RunReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import { type OwnWork, readOwnWork } from '../../workspace/branch-line.js';
import { footingFor, missingFrom, wasSquashed } from '../../workspace/own-work.js';
import type { Repository } from '../../workspace/workspace.js';

export interface Delivery {
  /** The branch that is checked out. Null on a detached HEAD. */
  onto: string | null;
  isApplied: boolean;
  /** The run was not checked with that branch as it is now, so `apply` checks it again. */
  hasMoved: boolean;
}

/** Undefined for a run that has changed nothing, or whose commits are not in this clone. */
export async function deliveryOf(
  session: Session,
  { run, base, head }: Pick<RunView, 'run' | 'base' | 'head'>,
): Promise<Delivery | undefined> {
  if (!base || !head || head === base) return undefined;
  const repository = await repositoryOf(session);
  if (!(await repository.has(head))) return undefined;
  const [onto, commit, work] = await Promise.all([
    repository.currentBranch(),
    repository.resolve('HEAD'),
    readOwnWork(repository, run, base, head),
  ]);
  const isApplied = await hasWork(repository, work, commit);
  return { onto, isApplied, hasMoved: !isApplied && (await footingFor(repository, work, commit)) !== commit };
}

/** Marks the report of an accepted run whose result is on the branch that is checked out, as `apply` does. */
export async function withDelivery(session: Session, report: RunReport): Promise<RunReport & { applied?: true }> {
  const delivery = report.status === 'accepted' ? await deliveryOf(session, report).catch(unlessKnown) : undefined;
  return delivery?.isApplied ? { ...report, applied: true } : report;
}

export async function hasWork(repository: Repository, work: OwnWork, commit: string): Promise<boolean> {
  return (await missingFrom(repository, work, commit)).length === 0 || wasSquashed(repository, work, commit);
}
