// What a person has mended since a run stopped at its base.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { nameSome } from '../../common/caps.js';
import { argumentOf } from '../../contract/check-kinds.js';
import { ContractError } from '../../contract/diagnostic.js';
import { readContractFile } from '../../contract/read.js';
import { readSettings, SETTINGS_FILE } from '../../contract/settings.js';
import type { Plan, Project, StoredPlan } from '../../machines/plan.js';
import type { RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';

export interface Mend extends Project {
  git: StoredPlan['git'];
}

/** The checks, the workspace and the commit as they are now, of which it tells the person. Undefined if they are the plan's. */
export async function takeMend(hosting: Hosting, view: RunView): Promise<Mend | undefined> {
  const plan = await hosting.runtime.plans.get(view.plan);
  const { checks, workspace } = plan.settings;
  const mend = { ...(await projectNow(hosting, plan)), git: await gitNow(hosting, plan, view) };
  if (isSame(mend, { checks, workspace, git: plan.stored.git })) return undefined;
  const base = mend.git && mend.git.start !== view.head ? `, from your commit ${mend.git.start.slice(0, 7)}` : '';
  const kept = mend.checks.map(argumentOf);
  const gone = checks.map(argumentOf).filter((check) => !kept.includes(check));
  const dropped = gone.length > 0 ? ` No longer checked: ${nameSome(gone.map((check) => `\`${check}\``))}.` : '';
  hosting.session.notify(`The run goes on with the project's checks and workspace as they are now${base}.${dropped}`);
  return mend;
}

async function projectNow({ runtime, session }: Hosting, { settings, stored }: Plan): Promise<Project> {
  const { root } = session.home;
  // A file that has gone, as with `git stash -u`, is no choice to go without its checks.
  if (stored.found?.project?.checks.length && !existsSync(join(root, SETTINGS_FILE)))
    return { checks: settings.checks, workspace: settings.workspace };
  if (stored.source && existsSync(stored.source)) {
    const reading = await readContractFile(stored.source, { root, solo: true, roster: await runtime.roster.list() });
    if (!reading.ok) throw new ContractError(reading.errors, reading.warnings);
    const { checks, workspace } = reading.contract.settings;
    return { checks, workspace };
  }
  // A planner, or a contract that is in no file, may have set these too, so only what the person has changed is taken.
  const now = await readSettings(root);
  const then = stored.found?.project ?? now;
  const newer = <T>(read: (project: Project) => T): T => read(isSame(read(now), read(then)) ? settings : now);
  const own = settings.checks.filter((check) => ![...then.checks, ...now.checks].some((other) => isSame(other, check)));
  return {
    checks: isSame(now.checks, then.checks) ? settings.checks : [...now.checks, ...own],
    workspace: {
      copy: newer(({ workspace }) => workspace.copy),
      setup: newer(({ workspace }) => workspace.setup),
      build: newer(({ workspace }) => workspace.build),
    },
  };
}

/** A run that began on HEAD and has no work yet follows the commits that were made on it since. */
async function gitNow(
  { runtime }: Hosting,
  { stored: { git, found } }: Plan,
  view: RunView,
): Promise<StoredPlan['git']> {
  const isUntouched = view.head === git?.base && view.tasks.every(({ attempts }) => attempts === 0);
  if (!git || found?.head !== git.base || !isUntouched) return git;
  const repository = await runtime.repository();
  const head = await repository.resolve('HEAD');
  return (await repository.isAncestor(git.base, head)) ? { ...git, base: head, start: head } : git;
}

/** As they would be stored, where a key that is undefined is absent. */
function isSame(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));
}
