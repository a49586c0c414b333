// Judges a branch as a stranger would, by a fresh clone. It knows the draw, and nothing of Troupe or its report.
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { MARKS } from './early.js';
import { attempt, must, writeFiles } from './shell.js';
import { emptyEnvironment } from './stage.js';

/** Resolves with the faults, each with its `text`, and with the `task` where one is to blame. */
export async function judge(drawn, repository, branch, folder) {
  const env = { ...emptyEnvironment(folder), CI: 'true' };
  const clone = join(folder, 'clone');
  await must(['git', 'clone', '--quiet', '--no-local', '--branch', branch, repository, clone], folder, env);
  await must(['git', 'branch', 'main', 'origin/main'], clone, env);
  const diff = await must(['git', 'diff', '--name-only', '--no-renames', '-z', 'main', 'HEAD'], clone, env);
  const changed = diff.split('\0').filter(Boolean);

  const strays = faultsOfChange(drawn, clone, changed);
  if (strays.length > 0) return strays;

  const { copy, setup, build } = drawn.workspace;
  writeFiles(folder, drawn.beside);
  writeFiles(clone, Object.fromEntries(copy.map((path) => [path, drawn.untracked[path]])));
  for (const command of [drawn.isNpm && 'npm ci', setup, build].filter(Boolean)) {
    const { code } = await attempt(['sh', '-ec', command], clone, env);
    if (code !== 0) return [{ text: `\`${command}\` ends with ${code}` }];
  }

  // As in GitHub Actions with a job for each check: it has its own copy, and stops at the first line that fails.
  const faults = [];
  const used = join(folder, 'used');
  for (const { id, checks } of drawn.tasks) {
    for (const check of checks) {
      rmSync(used, { recursive: true, force: true });
      await must(['cp', '-a', clone, used], folder, env);
      const { code } = await attempt(['sh', '-ec', check], used, env);
      const rewritten = changed.filter((path) => stateOf(join(used, path)) !== stateOf(join(clone, path)));
      if (code !== 0) faults.push({ task: id, text: `${JSON.stringify(check)} ends with ${code}` });
      if (rewritten.length > 0) faults.push({ task: id, text: `${JSON.stringify(check)} rewrites ${rewritten}` });
    }
  }
  return faults;
}

/** The checks pass on the base too, so they cannot tell that work is missing, or that other files went. */
function faultsOfChange({ tasks }, clone, changed) {
  const faults = [];
  const isOf = ({ id }, path) => path.startsWith(`${id}/`) && path !== `${id}/notes.txt`;
  const isShared = (path) => /^package(-lock)?\.json$/.test(path) && existsSync(join(clone, path));
  const strays = changed.filter((path) => !isShared(path) && !tasks.some((task) => isOf(task, path)));
  if (strays.length > 0) return [{ text: `no task was to touch ${strays.join(', ')}` }];
  for (const path of changed.filter((path) => MARKS.includes(basename(path))))
    faults.push({ text: `${path} shows work that was rejected, or that stood on such work` });
  for (const task of tasks) {
    if (!changed.some((path) => isOf(task, path))) faults.push({ task: task.id, text: 'its work is not there' });
    for (const [path, text] of Object.entries(task.exact ?? {})) {
      if (textOf(join(clone, path)) !== text) faults.push({ task: task.id, text: `${path} is not as it was written` });
    }
  }
  return faults;
}

const textOf = (file) => (existsSync(file) ? readFileSync(file, 'latin1') : undefined);
const stateOf = (file) => `${statSync(file, { throwIfNoEntry: false })?.mode} ${textOf(file)}`;
