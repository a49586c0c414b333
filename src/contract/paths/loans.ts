// Which of its peers' paths a task changes. They are lent for that task, and stay their owners'.

import { groupBy } from '../../common/group-by.js';
import type { MemberSettings, Task } from '../model.js';
import { matchesAny, pathsOf } from './boundary.js';
import { holderOf } from './holders.js';

export interface Loan {
  from: string;
  paths: string[];
}

/** Those of `paths` that are not `owner`'s but another member's, by lender. */
export function loansAmong(paths: readonly string[], owner: string, members: readonly MemberSettings[]): Loan[] {
  return [...groupBy([...new Set(paths)], (path) => holderOf(members, path) ?? owner)].flatMap(([from, held]) =>
    from === owner ? [] : { from, paths: held },
  );
}

/** What a task's own boundary takes in of its peers' paths. To approve its plan is to lend them. */
export function loansOf(task: Task, members: readonly MemberSettings[]): Loan[] {
  const covered = members.flatMap(({ paths }) => paths.filter((glob) => matchesAny(task.allowedPaths, glob)));
  const paths = [...pathsOf(task), ...covered].filter((path) => !matchesAny(task.forbiddenPaths, path));
  return loansAmong(paths, task.owner, members);
}

/** Such as `src/a.ts, src/b.ts from cli; docs/x.md from docs`. */
export function describeLoans(loans: readonly Loan[]): string {
  return loans.map(({ from, paths }) => `${paths.join(', ')} from ${from}`).join('; ');
}
