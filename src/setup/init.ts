import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { installedAgents } from '../agents/choose.js';
import { codeOf, TroupeError } from '../common/errors.js';
import { listed } from '../common/listed.js';
import { programNames } from '../contract/agent-kinds.js';
import type { MemberSettings } from '../contract/model.js';
import { SETTINGS_FILE } from '../contract/settings.js';
import type { Environment } from '../system/process.js';
import { openRepository } from '../workspace/repository.js';
import { type HookCheck, hookChecks } from './hook-checks.js';
import { proposeMembers } from './layout.js';
import { type ProjectCommand, projectCommands } from './project-commands.js';

export interface Initialised {
  file: string;
  commands: ProjectCommand[];
  hooks: HookCheck[];
  members: MemberSettings[];
  agents: string[];
}

/** Writes a `troupe.yaml` that fits the repository, and never over one that is there. */
export async function init(dir: string, env: Environment): Promise<Initialised> {
  const repository = await openRepository(resolve(dir));
  const { root } = repository;
  const tracked = await repository.resolve('HEAD').then(
    (head) => repository.listFiles(head),
    // There is no commit yet.
    () => repository.uncommitted(),
  );
  const [commands, hooks, agents] = await Promise.all([
    projectCommands(root),
    hookChecks(repository),
    installedAgents(env),
  ]);
  const found = { file: join(root, SETTINGS_FILE), commands, hooks, members: proposeMembers(tracked), agents };
  await writeFile(found.file, settingsText(found), { flag: 'wx' }).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
    throw new TroupeError(
      'settings-exist',
      `${found.file} is there already. Edit it, or move it away to start afresh.`,
    );
  });
  return found;
}

function settingsText({ commands, hooks, members, agents }: Initialised): string {
  const entry = (command: string): string => stringify([{ test_passes: command }], { lineWidth: 0 }).trimEnd();
  const entries = [
    ...commands.map(({ command }) => entry(command)),
    ...hooks.flatMap(({ note, command, enabled }) => [`# ${note}`, entry(command).replace(/^/gm, enabled ? '' : '# ')]),
  ];
  const hasChecks = commands.length > 0 || hooks.some(({ enabled }) => enabled);
  const heading = hasChecks ? 'verification:' : '# verification:\n#   - test_passes: make test';
  return [
    '# Every change must pass these checks before it is accepted.',
    `${[heading, ...entries.map((text) => text.replace(/^/gm, '  '))].join('\n')}\n`,
    '# Lasting owners. Each gets the work in its paths, and keeps what it learns there.',
    members.length > 0
      ? stringify({ members })
      : '# members:\n#   - { name: api, domain: the HTTP API, paths: [src/api] }\n',
    `# The default is the first of ${listed(programNames)} that is installed.`,
    `# default_agent: ${agents[0] ?? 'claude'}\n`,
    '# What one run may spend.',
    '# budget: { tokens: 2m, usd: 10 }\n',
  ].join('\n');
}
