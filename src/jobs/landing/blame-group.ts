// Which tasks of a group a failure of their joint work goes back to.
import { posix } from 'node:path';
import { PASSED } from '../../common/failing-part.js';
import type { Plan } from '../../machines/plan.js';
import type { MergeOutcome, Offer } from '../../machines/protocol.js';
import { type Failure, rewriteIn } from '../../machines/step.js';
import { withChange } from '../../workspace/stand-in.js';
import type { Repository } from '../../workspace/workspace.js';
import { changedBy } from '../shared/joint-work.js';
import { commandsOf } from '../shared/task-checks.js';

export interface Suspect {
  index: number;
  /** The files that it answers for. */
  paths: string[];
}

/** `joint` is the head with the whole group's work. `checked` is the task whose own check failed, if it was one's. */
export async function blameGroup(
  plan: Plan,
  repository: Repository,
  { head, joint, unit }: { head: string; joint: string; unit: readonly Offer[] },
  failure: Failure,
  checked?: number,
): Promise<MergeOutcome['blamed']> {
  const changed = await Promise.all(
    unit.map(async (offer) => ({ ...offer, paths: await changedBy(repository, head, offer.commit) })),
  );
  const rewrite = rewriteIn(failure.evidence);
  const rewrote = failure.evidence.flatMap((item) => (item.kind === 'command' && item.rewrote) || []);
  const blamed: NonNullable<MergeOutcome['blamed']> = [];
  for (const { index, commit, paths } of rewrite ? changed : []) {
    const own = paths.filter((path) => rewrote.includes(path));
    if (own.length === 0) continue;
    // The rewritten files hold the others' lines too, so only what the check changed is taken in.
    const before = await repository.treeOf(commit);
    const rewritten = await withChange(repository, before, joint, rewrite?.commit ?? joint);
    const tree = await repository.replacePaths(commit, rewritten, own);
    if (tree === before) continue;
    blamed.push({ index, rewritten: await repository.commit(tree, [commit], 'Take in what a check rewrote') });
  }
  if (blamed.length > 0) return blamed;
  // A caller that was forgotten is in no change, but is among its task's outputs.
  const suspects = changed.map(({ index, paths }) => ({
    index,
    paths: [...paths, ...plan.task(index).outputs.map(({ file }) => file)],
  }));
  return likeliest(plan, suspects, failure, checked).map((index) => ({ index }));
}

/** Those whose files the failure names; else those whose own check it is; else all. */
export function likeliest(plan: Plan, suspects: Suspect[], failure: Failure, checked?: number): number[] {
  const commands = failure.evidence.flatMap((item) => (item.kind === 'command' ? item : []));
  if (checked !== undefined && commands.length === 0) return [checked];
  const printed = commands.length > 0 ? commands.map(({ output }) => output).join('\n') : failure.reason;
  const text = printed
    .split('\n')
    .filter((line) => !PASSED.test(line))
    .join('\n');
  const words = new Set(text.split(/[^\p{L}\p{N}_.-]+/u));
  const tests: ((suspect: Suspect) => boolean)[] = [
    ({ paths }) => paths.some((path) => text.includes(path) && (path.includes(' ') || words.has(posix.basename(path)))),
    // Go and Java name a file without its folder.
    ({ paths }) => paths.some((path) => path.includes('.') && words.has(posix.basename(path))),
    ({ index }) => commands.some(({ command }) => commandsOf(plan.task(index).checks).includes(command)),
  ];
  const found = tests.map((test) => suspects.filter(test)).find(({ length }) => length > 0) ?? suspects;
  return found.map(({ index }) => index);
}
