import { clip } from '../common/caps.js';
import type { Boundary, MemberSettings } from '../contract/model.js';
import { boundaryOf, isInside, matchesAny } from '../contract/paths/boundary.js';
import { holderOf } from '../contract/paths/holders.js';
import { normalisePath } from '../contract/paths/normalise.js';
import type { Plan } from './plan.js';

/** A task's boundary with the paths that its owner has gained for it since. */
export function widenedBoundary(plan: Plan, index: number, paths: readonly string[]): Boundary {
  const boundary = boundaryOf(plan.task(index));
  return { ...boundary, allowed: [...boundary.allowed, ...paths] };
}

/** `held` is set where the bar is another member, who could lend the path or give it up. With `forTask` it holds it for one task only. */
export type Claim = { path: string } | { refusal: string; held?: { path: string; by: string; forTask?: boolean } };

/** Whether a task's owner may take a path that it does not have. A lock on it is no bar: the task then waits. */
export function judgeClaim(plan: Plan, index: number, typed: string): Claim {
  const normal = normalisePath(typed);
  const refuse = (why: string): { refusal: string } => ({ refusal: `${clip(typed, 200)} ${why}` });
  if ('problem' in normal || /[*?]/.test(typed)) return refuse('is not one path in the repository');
  const { path } = normal;
  const task = plan.task(index);
  const { protectedPaths, members } = plan.settings;
  // A claimed folder covers all that is under it, so it must hold nothing of anyone else's.
  const touches = (globs: readonly string[]): boolean =>
    matchesAny(globs, path) || globs.some((glob) => glob.startsWith(`${path}/`));
  if (touches(protectedPaths)) return refuse('is protected');
  if (touches(task.forbiddenPaths)) return refuse('is forbidden to this task');
  const holdsWithin = ({ name, paths }: MemberSettings): boolean =>
    name !== task.owner && paths.some((glob) => glob.startsWith(`${path}/`) && glob !== `${path}/**`);
  const within = members.find(holdsWithin);
  if (within) return refuse(`belongs to ${within.name}, at least in part`);
  const holder = holderOf(members, path) ?? task.owner;
  if (holder !== task.owner) return { ...refuse(`belongs to ${holder}`), held: { path, by: holder } };
  const other = plan.tasks.find((each, place) => {
    // Finished work is what feedback is about, and finished feedback holds nothing.
    if ((task.feedback || each.feedback) && plan.isCarried(place)) return false;
    const boundary = boundaryOf(each);
    return each.owner !== task.owner && (isInside(boundary, path) || touches([...boundary.files, ...boundary.allowed]));
  });
  if (!other) return { path };
  return {
    ...refuse(`belongs to ${other.owner}, for the task ${other.id}`),
    held: { path, by: other.owner, forTask: true },
  };
}
