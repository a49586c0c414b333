// From a seed to a project, its git settings, its tasks and their checks. No I/O.
import { randomFrom } from '../../chaos/faults.js';
import { startsEarly, withMarks } from './early.js';
import { KINDS } from './kinds/index.js';

export function draw(seed) {
  const random = randomFrom(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const kinds = Object.keys(KINDS);
  const isEarly = startsEarly(seed);
  const ids = ['one', 'two', 'three'].slice(0, pick(isEarly ? [2, 3] : [1, 1, 2, 2, 3]));
  const [isChain, hasBadWork] = [isEarly || random() < 0.4, random() < 0.6];
  const tasks = [];
  while (tasks.length < ids.length) {
    const [id, isFirst] = [ids[tasks.length], tasks.length === 0];
    // The first task goes round the kinds and their cases, so that a few seeds in a row meet them all.
    const kind = isFirst ? kinds[seed % kinds.length] : pick(kinds);
    const names = Object.keys(KINDS[kind]);
    const name = isFirst ? names[Math.floor(seed / kinds.length) % names.length] : pick(names);
    const needs = KINDS[kind][name](id);
    if (tasks.some((other) => disagree(other.config, needs.config))) continue;
    if (needs.mishap && tasks.some((other) => other.kind === kind)) continue;
    // One refused task hides a false acceptance of another, so most draws have at most one bad one.
    const isBad = hasBadWork && (isFirst || random() < 0.15);
    tasks.push({
      ...needs,
      id,
      kind,
      name,
      isBad,
      work: pick(isBad ? needs.bad : needs.good),
      worker: needs.worker ?? (isEarly ? 'agent' : pick(['command', 'agent'])),
      checkedBy: pick(['task', 'project']),
      retries: pick([0, 0, 1]),
      after: isChain ? tasks.at(-1)?.id : undefined,
    });
  }
  if (tasks.some(({ costsAnAttempt }) => costsAnAttempt)) for (const task of tasks) task.retries = 1;
  for (const [at, task] of tasks.entries())
    if (isEarly && task.worker === 'agent') tasks[at] = withMarks(task, random() < 0.6);
  // So that the bad task is not always the one that starts.
  if (!isChain && random() < 0.5) tasks.reverse();
  const config = {
    'core.autocrlf': pick(['false', 'false', 'input']),
    'core.fileMode': pick(['true', 'true', 'false']),
  };
  return { seed, isEarly, tasks, ...projectOf(tasks, config) };
}

/** Whether the run must be accepted. */
export const isAllGood = ({ tasks }) => !tasks.some(({ isBad }) => isBad);

/** The tasks that must be accepted whatever becomes of the run: good ones that wait for no bad one. */
export function deserving({ tasks }) {
  const deserves = ({ isBad, after }) => !isBad && (!after || deserves(tasks.find(({ id }) => id === after)));
  return tasks.filter(deserves).map(({ id }) => id);
}

export function describe({ tasks, config }) {
  const each = tasks.map(
    ({ id, kind, name, isBad, worker, checkedBy, after, isRejected }) =>
      `${id}: ${isBad ? 'bad' : 'good'} ${kind}.${name} (${worker}, ${checkedBy}'s check${after ? `, after ${after}` : ''}${isRejected ? ', rejected once' : ''})`,
  );
  return [
    ...each,
    Object.entries(config)
      .map((setting) => setting.join('='))
      .join(' '),
  ].join('; ');
}

function disagree(one = {}, other = {}) {
  return Object.keys(one).some((key) => key in other && one[key] !== other[key]);
}

/** The project that has what each of the tasks needs. */
export function projectOf(tasks, config = {}) {
  const listed = (key) => tasks.flatMap((task) => task[key] ?? []);
  const merged = (key) => Object.assign({}, ...listed(key));
  const joined = (commands) => commands.join(' && ') || undefined;
  const isNpm = listed('dependencies').length > 0;
  const manifest = {
    name: 'drawn',
    version: '1.0.0',
    scripts: { postinstall: joined(listed('postinstall')) },
    dependencies: { always: 'file:vendor/always.tgz', ...merged('dependencies') },
  };
  const setup = listed('setup');
  return {
    isNpm,
    files: {
      'README.md': 'A project.\n',
      '.gitignore': 'node_modules/\n.cache/\ntarget/\n',
      ...Object.fromEntries(tasks.map(({ id }) => [`${id}/notes.txt`, 'No task touches this.\n'])),
      ...(isNpm && { 'package.json': `${JSON.stringify(manifest, null, 2)}\n` }),
      ...merged('files'),
    },
    packages: isNpm ? ['always', ...listed('packages')] : [],
    untracked: merged('untracked'),
    excluded: listed('excluded'),
    beside: merged('beside'),
    config: { ...config, ...merged('config') },
    env: merged('env'),
    before: listed('before'),
    workspace: {
      copy: listed('copy'),
      // `setup` stands in for the package manager.
      setup: joined(isNpm && setup.length > 0 ? ['npm ci', ...setup] : setup),
      build: joined(listed('build')),
    },
  };
}
