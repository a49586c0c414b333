import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { git } from '../support/repository.js';
import { type World, world } from '../support/world.js';

/** A world whose checkout must stay as it is. */
export function guarded(files?: Record<string, string>) {
  const here = world(files);
  return { ...here, allow: here.guardCheckout() };
}

/** A task that a command does, or with no `run` the default agent. */
export function task(id: string, file: string, more: object = {}) {
  return { id, description: `Deliver ${id}`, outputs: [{ file }], ...more };
}

export function checks(...commands: string[]) {
  return { verification: commands.map((command) => ({ test_passes: command })) };
}

/** Runs one command, once, as a task that may change anything. */
export async function runOne(here: World, run: string, own: object = {}, project: object = {}) {
  const tasks = [{ id: 'one', description: 'Change it', allowed_paths: ['**'], retries: 0, run, ...own }];
  const team = await here.team();
  return team.run({ ...project, tasks }, { solo: true }).finally(() => team.close());
}

export function byId<Task extends { id: string }>({ tasks }: { tasks: Task[] }) {
  return Object.fromEntries(tasks.map((each) => [each.id, each]));
}

/** The paths in which a revision differs from the user's HEAD. */
export function changedIn({ dir }: World, revision: string) {
  return git(dir, 'diff', '--name-only', '--no-renames', '-z', 'HEAD', revision).split('\0').slice(0, -1);
}

export function fileAt({ dir }: World, revision: string, path: string) {
  return git(dir, 'show', `${revision}:${path}`);
}

/** The lines that workers wrote to a file in $OUTSIDE. */
export function traces({ outside }: World, name: string) {
  const file = join(outside, name);
  return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
}

export function worktreesOf({ env }: World) {
  const pools = join(env.TROUPE_CACHE_DIR, 'worktrees');
  return readdirSync(pools).flatMap((pool) => readdirSync(join(pools, pool)).filter((name) => /^\d+$/.test(name)));
}
