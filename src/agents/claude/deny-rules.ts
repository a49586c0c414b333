// A rule's path names a file either in the worktree or in the user's checkout, and the agent can reach both.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import { homeOf } from '../../system/folders.js';
import type { AgentCall } from '../agent.js';
import { claudeFolder } from './needs.js';

const settingsSchema = z.object({ permissions: z.object({ deny: z.array(z.string().catch('')) }) });
const PATH_RULE = /^(Read|Edit|Write)\(([^!].*)\)$/;

/** The user's deny rules for the project, and each that names one of its files again for every copy of that file. */
export async function denyRules({ cwd, checkouts, env }: AgentCall): Promise<string[]> {
  const home = homeOf(env);
  const files = checkouts.flatMap((dir) =>
    ['settings.json', 'settings.local.json'].map((name) => join(dir, '.claude', name)),
  );
  const ofProject = (await Promise.all(files.map(rulesIn))).flat();
  // There a single slash stands for the settings' own folder.
  const ofUser = (await rulesIn(join(claudeFolder(env), 'settings.json'))).filter((rule) => !/^\w+\(\/[^/]/.test(rule));
  const copies = [...ofProject, ...ofUser].flatMap((rule) => {
    const [, tool, path] = PATH_RULE.exec(rule) ?? [];
    const inside =
      path &&
      insideProject(
        path.replace(/^~(?=\/)/, () => `/${home}`),
        checkouts,
      );
    // The worktree has a relative rule as it is, with any exceptions that follow it.
    const dirs = path && /^[~/]\//.test(path) ? [cwd, ...checkouts] : checkouts;
    return inside ? dirs.map((dir) => `${tool}(/${escaped(dir)}/${inside})`) : [];
  });
  return [...new Set([...ofProject, ...copies])];
}

/** Claude Code too passes over a file that it cannot read. */
async function rulesIn(file: string): Promise<string[]> {
  const text = await readFile(file).then(
    (bytes) => new TextDecoder().decode(bytes),
    () => '',
  );
  return settingsSchema.safeParse(jsonOf(text)).data?.permissions.deny.filter((rule) => /^\w/.test(rule)) ?? [];
}

/** The pattern from the top of the project. As in git, a bare name stands for that name in any folder. */
function insideProject(path: string, checkouts: readonly string[]): string | undefined {
  if (!path.startsWith('//')) return /\/./.test(path) ? path.replace(/^\.?\//, '') : `**/${path}`;
  const top = checkouts.flatMap((dir) => [`/${dir}/`, `/${escaped(dir)}/`]).find((each) => `${path}/`.startsWith(each));
  return top && (path.slice(top.length) || '**');
}

function escaped(dir: string): string {
  return dir.replace(/[[\]*]/g, '\\$&');
}
