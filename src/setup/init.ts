import { realpathSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { installedAgents } from '../agents/choose.js';
import { codeOf, TroupeError } from '../common/errors.js';
import { SETTINGS_FILE } from '../contract/settings.js';
import { whyNoSandbox } from '../sandbox/bubblewrap.js';
import type { Environment } from '../system/process.js';
import { openRepository } from '../workspace/repository.js';
import { hookChecks } from './hook-checks.js';
import { proposeMembers } from './members/propose.js';
import { projectChecks } from './project-commands.js';
import { ProjectFiles } from './project-files.js';
import { type Proposal, settingsText } from './settings-text.js';

export interface Initialised extends Proposal {
  file: string;
  /** The files that were passed over, each with the cause. */
  unreadable: [path: string, cause: string][];
}

/** Writes a `troupe.yaml` that fits the project in `dir`, and never over one that is there. */
export async function init(dir: string, env: Environment): Promise<Initialised> {
  const repository = await openRepository(resolve(dir));
  const { root } = repository;
  const [files, agents] = await Promise.all([ProjectFiles.of(repository), installedAgents(env)]);
  const { top, checks, build, doubtOf } = projectChecks(files, relative(root, realpathSync(dir)) || '.', env);
  const hooks = await hookChecks(repository, doubtOf);
  // Tests were only glanced at, and one that is too large to read is no fault.
  const unreadable = [...files.unreadable].filter(([path]) => !/\.(py|[cm]?[jt]sx?)$/.test(path));
  const sandbox = (await whyNoSandbox(env)) === undefined;
  const proposal = { checks, build, hooks, members: proposeMembers(files, top), agents, sandbox };
  const file = join(root, SETTINGS_FILE);
  await writeFile(file, settingsText(proposal), { flag: 'wx' }).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
    throw new TroupeError('settings-exist', `${file} is there already. Edit it, or move it away to start afresh.`);
  });
  return { ...proposal, file, unreadable };
}
