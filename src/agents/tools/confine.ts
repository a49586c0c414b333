import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { codeOf } from '../../common/errors.js';
import type { AgentCall } from '../agent.js';

/** Where a path really leads, if that is in the call's worktree or its scratch folder. It need not exist yet. */
export async function confined(call: Pick<AgentCall, 'cwd' | 'scratch'>, path: string): Promise<string | undefined> {
  const target = await destination(resolve(call.cwd, path));
  const roots = await Promise.all([realpath(call.cwd), realpath(call.scratch)]);
  return roots.some((root) => target === root || target.startsWith(root + sep)) ? target : undefined;
}

async function destination(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    const parent = await destination(dirname(path));
    // Writing to a link whose target is missing creates that target.
    const link = await readlink(path).catch(() => undefined);
    return link === undefined ? join(parent, basename(path)) : destination(resolve(parent, link));
  }
}
