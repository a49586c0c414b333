// Whose each remark on a run's work is, and the task with which that owner takes it up.
import { posix } from 'node:path';
import { nameSome } from '../../common/caps.js';
import { failingPart, PASSED } from '../../common/failing-part.js';
import { groupBy } from '../../common/group-by.js';
import { printableLine } from '../../common/printable.js';
import { agentTask, DEFAULT_TIMEOUT_MS, type MemberSettings, type Task } from '../../contract/model.js';
import { boundaryOf, isInside, matchesAny, overlaps, pathsOf } from '../../contract/paths/boundary.js';
import { holderOf } from '../../contract/paths/holders.js';
import { isTestFile } from '../../evidence/test-files.js';
import type { Plan } from '../../machines/plan.js';
import { type Remark, storeRemarks } from '../../store/remarks.js';
import { FEEDBACK_PREFIX } from '../../views/status.js';
import { everLanded } from '../shared/landings.js';
import type { Runtime } from '../shared/runtime.js';
import { commandsOf } from '../shared/task-checks.js';
import { withRoster } from './staff.js';

const SEARCHED_LENGTH = 20_000;

interface Work {
  members: MemberSettings[];
  /** The files on the head, and those that the run deleted. */
  files: Set<string>;
  /** What each landing changed, the oldest first. */
  landed: { task: Task; paths: string[] }[];
  tasks: readonly Task[];
}

/** One task for each owner. `number` is that of the plan that will hold them. */
export async function feedbackTasks(
  runtime: Runtime,
  plan: Plan,
  head: string,
  { round, number, remarks }: { round: string; number: string; remarks: readonly Remark[] },
): Promise<Task[]> {
  const work = await workOf(runtime, plan, head);
  const byOwner = [...groupBy(remarks, (remark) => ownerOf(work, remark))];
  return Promise.all(
    byOwner.map(async ([owner, own], place) => {
      const tasks = work.tasks.filter((task) => task.owner === owner);
      const named = own.flatMap(({ path }) => (path && work.files.has(path) ? path : []));
      return agentTask({
        id: `${FEEDBACK_PREFIX}${number}${byOwner.length > 1 ? `-${place + 1}` : ''}`,
        description: subjectOf(own, [...new Set(named)]),
        owner,
        agent: work.members.some(({ name, agent }) => name === owner && agent)
          ? undefined
          : tasks.findLast(({ agent }) => agent)?.agent,
        ...boundaryFor(work, owner, named),
        timeoutMs: tasks.reduce((longest, { timeoutMs }) => Math.max(longest, timeoutMs), DEFAULT_TIMEOUT_MS),
        retries: 2,
        feedback: { round, remarks: await storeRemarks(runtime.bus, plan.run, own) },
      });
    }),
  );
}

/** For any file of the run's change: who would get a remark on it, and the tasks that changed it. */
export async function authorsOf(
  runtime: Runtime,
  plan: Plan,
  head: string,
): Promise<(file: { path: string; oldPath?: string }) => { owner?: string; tasks: string[] }> {
  const work = await workOf(runtime, plan, head);
  const byPath = groupBy(
    work.landed.flatMap(({ task, paths }) => paths.map((path) => ({ task, path, paths: [path] }))),
    ({ path }) => path,
  );
  return ({ path, oldPath = path }) => {
    const landed = [oldPath, path].flatMap((name) => byPath.get(name) ?? []);
    return { owner: ownerOfFile({ ...work, landed }, path), tasks: [...new Set(landed.map(({ task }) => task.id))] };
  };
}

async function workOf(runtime: Runtime, plan: Plan, head: string): Promise<Work> {
  const repository = await runtime.repository();
  const commits = await everLanded(runtime, plan, head);
  const changed = await repository.pathsOf(commits.map(({ commit }) => commit));
  const landed = commits.flatMap(({ commit, index }) =>
    index === undefined ? [] : { task: plan.task(index), paths: changed.get(commit) ?? [] },
  );
  const files = new Set([...(await repository.listFiles(head)), ...landed.flatMap(({ paths }) => paths)]);
  return { members: withRoster(plan.settings.members, await runtime.roster.list()), files, landed, tasks: plan.tasks };
}

function ownerOf(work: Work, remark: Remark): string {
  const { landed, tasks } = work;
  const given = remark.path === undefined ? undefined : ownerOfFile(work, remark.path);
  if (given) return given;
  const said =
    remark.kind === 'ci'
      ? failingPart(remark.text, SEARCHED_LENGTH)
      : [remark.text, ...(remark.earlier ?? []).map(({ text }) => text)].join('\n');
  const text = said
    .split('\n')
    .filter((line) => !PASSED.test(line))
    .join('\n')
    .replaceAll('\\', '/');
  const words = new Set(text.split(/[^\p{L}\p{N}_.-]+/u).map((word) => word.replace(/\.+$/, '')));
  const hasName = (path: string): boolean => words.has(posix.basename(path));
  const isNamed = (path: string): boolean => text.includes(path) && (path.includes(' ') || hasName(path));
  const changed = [...new Set(landed.flatMap(({ paths }) => paths))];
  const untouched = [...work.files].filter((path) => hasName(path) && isNamed(path));
  const tested = new Set(untouched.filter(isTestFile).map(stemOf));
  const ownersOf = (paths: string[]): string[] => paths.flatMap((path) => ownerOfFile(work, path) ?? []);
  const isMeant = ({ id, checks }: Task): boolean =>
    // In a log, an id such as "test" or "build" is just a word.
    (words.has(id) && (remark.kind === 'comment' ? id.length > 2 : /[-_\d]/.test(id))) ||
    commandsOf(checks).some((command) => command.includes(' ') && text.includes(command));

  // From the surest sign down. What the run did not change is seldom the cause, however often a log names it.
  const signs: (() => string[])[] = [
    () => ownersOf(changed.filter(isNamed)),
    // Go and Java name a file without its folder.
    () => ownersOf(changed.filter((path) => path.includes('.') && hasName(path))),
    () => ownersOf(changed.filter((path) => tested.has(stemOf(path)))),
    () => tasks.filter(isMeant).map(({ owner }) => owner),
    () =>
      ownersOf(untouched).filter((owner) => remark.kind === 'comment' || tasks.some((task) => task.owner === owner)),
    () => (remark.kind === 'ci' ? landed.slice(-1).flatMap(({ task }) => (task.feedback ? task.owner : [])) : []),
    () => landed.flatMap(({ task, paths }) => paths.map(() => task.owner)),
  ];
  for (const sign of signs) {
    const [commonest] = [...groupBy(sign(), (owner) => owner)].sort(([, a], [, b]) => b.length - a.length);
    if (commonest) return commonest[0];
  }
  return tasks[0]?.owner ?? 'leader';
}

function ownerOfFile({ members, landed, tasks }: Work, path: string): string | undefined {
  const changers = landed.flatMap(({ task, paths }) => (paths.includes(path) ? task : []));
  // A file that was only borrowed for feedback is still its first author's.
  const changer = changers.findLast(({ feedback }) => !feedback) ?? changers.at(-1);
  return holderOf(members, path) ?? (changer ?? tasks.find((task) => isInside(boundaryOf(task), path)))?.owner;
}

/** `money` for money.ts, money.test.ts, test_money.py and MoneyTest.java. */
function stemOf(path: string): string {
  const [name = ''] = posix.basename(path).split('.');
  return name.replace(/^test[_-]|[_-](test|spec)$|Tests?$/, '').toLowerCase();
}

/** What the owner has or has worked in, and the files that the remarks are on. A peer's paths it has to borrow. */
function boundaryFor(
  { members, landed, tasks }: Work,
  owner: string,
  named: readonly string[],
): Pick<Task, 'allowedPaths' | 'forbiddenPaths'> {
  const own = tasks.filter((task) => task.owner === owner && !task.feedback);
  const peers = {
    files: [],
    allowed: members.flatMap(({ name, paths }) => (name === owner ? [] : paths)),
    forbidden: [],
  };
  const granted = own.flatMap(pathsOf);
  const held = (members.find(({ name }) => name === owner)?.paths ?? []).filter(
    (glob) => !overlaps({ files: [], allowed: [glob], forbidden: [] }, peers),
  );
  const globs = [...granted, ...held];
  const changed = landed.flatMap(({ task, paths }) => (task.owner === owner ? paths : []));
  const files = [...named, ...changed.filter((path) => (holderOf(members, path) ?? owner) === owner)];
  const forbidden = own.flatMap(({ forbiddenPaths }) => forbiddenPaths);
  return {
    allowedPaths: [...new Set([...globs, ...files.filter((path) => !matchesAny(globs, path))])],
    // One task's ban may be another's work.
    forbiddenPaths: [...new Set(forbidden)].filter((glob) => !changed.some((path) => matchesAny([glob], path))),
  };
}

/** It becomes the commit's subject, where a `#` or an `@` could close an issue or mention somebody. */
function subjectOf(remarks: readonly Remark[], paths: readonly string[]): string {
  const checks = [...new Set(remarks.flatMap(({ kind, from }) => (kind === 'ci' ? from : [])))];
  const isOnlyChecks = remarks.every(({ kind }) => kind === 'ci');
  const [plain, detail] = isOnlyChecks
    ? [`Fix the failing check${checks.length > 1 ? 's' : ''}`, ` ${nameSome(checks)}`]
    : checks.length > 0
      ? ['Address the review and fix the failing checks', '']
      : ['Address the review', paths.length > 0 ? ` of ${nameSome(paths)}` : ''];
  const subject = printableLine(plain + detail).trim();
  return subject.length > 72 || /[#@]|:\/\/|\[/.test(subject) ? plain : subject;
}
