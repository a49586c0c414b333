import { posix } from 'node:path';
import { capList, nameSome } from '../common/caps.js';
import { isInside } from '../contract/paths/boundary.js';
import { isLockfile } from '../workspace/lockfiles.js';
import type { Subject } from './subject.js';
import { isTestFile } from './test-files.js';

const SNAPSHOT = /\.(snap|snapshot|ambr|golden|(approved|verified)\.\w+)$|(^|\/)(snapshots|goldens?)\//;
const MOST_NAMED = 20;

/** The tracked files before and after a command. */
interface Edit {
  before: string;
  after: string;
}

/**
 * What a command rewrote that it was to judge: a file of the change, or a test, snapshot or lockfile that it leaves
 * alone without the change. Unless a test is among them, a commit is made with the change as it was rewritten.
 */
export async function findRewrite(
  command: string,
  edit: Edit,
  { repository, commit, change }: Subject,
  runOn: (commit: string) => Promise<Edit>,
  report?: string,
): Promise<{ problem: string; rewrote: string[]; rewritten?: string } | undefined> {
  if (!change || edit.before === edit.after) return undefined;
  const pathsOf = async ({ before, after }: Edit): Promise<string[]> =>
    (await repository.changes(before, after)).map(({ path }) => path);
  const edited = (await pathsOf(edit)).filter((path) => !report || path !== posix.normalize(report));
  const changed = new Set(await pathsOf({ before: change.since, after: commit }));
  const ofChange = edited.filter((path) => changed.has(path) && (!change.within || isInside(change.within, path)));
  const others = edited.filter((path) =>
    isLockfile(path) ? !ofChange.includes(path) : !changed.has(path) && isExpectation(path),
  );
  // Some suites write to a tracked fixture whenever they run.
  const habitual = others.length === 0 || change.isOnce ? others : await pathsOf(await runOn(change.since));
  const own = [...ofChange, ...others.filter((path) => !habitual.includes(path))];
  if (own.length === 0) return undefined;

  const tests = own.filter(isExpectation);
  const rewrote = capList([...new Set([...tests, ...own])], MOST_NAMED);
  const what = tests.length > 0 ? `a test or snapshot (${nameSome(tests)})` : nameSome(own);
  const problem = `\`${command}\` rewrote ${what}, so it has not passed. It must find nothing to change.`;
  if (tests.length > 0 || change.isOnce) return { problem, rewrote };
  const tree = await repository.replacePaths(commit, edit.after, own);
  return { problem, rewrote, rewritten: await repository.commit(tree, [commit], 'Take in what a check rewrote') };
}

function isExpectation(path: string): boolean {
  return isTestFile(path) || SNAPSHOT.test(path);
}
