import { isAbsolute } from 'node:path';
import which from 'which';
import type { Access } from '../../common/access.js';
import { isProgramName, type ProgramName } from '../../contract/agent-kinds.js';
import type { AgentSettings } from '../../contract/model.js';
import { installationOf } from '../../sandbox/toolchains.js';
import { homeOf } from '../../system/folders.js';
import type { Needs, NeedsOf, Place } from '../agent.js';
import { commandOf } from '../programs/command-line.js';

/** A program, its package, or the adapter that makes it speak ACP. */
const KNOWN = /(?:^|\/)(claude|codex|gemini|opencode)(?:-code|-cli|-ai|-agent)?(?:-acp)?(?:\.exe|\.js|@[\w.^~-]+)?$/;
const LAUNCHER = /(^|\/)(npx|bunx|pnpm|dlx|node|bun)$|^-/;

const NEEDS: Record<ProgramName, () => Promise<{ needs: NeedsOf }>> = {
  claude: () => import('../claude/needs.js'),
  codex: () => import('../codex/needs.js'),
  gemini: () => import('../gemini/needs.js'),
  opencode: () => import('../opencode/needs.js'),
};

/** What every agent has in a sandbox: its program, and the files and variables that its settings name. */
export async function programAccess(settings: AgentSettings, { cwd, env }: Place): Promise<Access> {
  const [program = '', ...words] = [...commandOf(settings), ...settings.args];
  // A program in the worktree is a worker's to replace, with a link to any file.
  const path = (env.PATH ?? '').split(':').filter((folder) => isAbsolute(folder) && !folder.startsWith(cwd));
  const found = program.includes('/') ? program : await which(program, { path: path.join(':'), nothrow: true });
  const files = [found ?? '', ...words].filter((word) => isAbsolute(word));
  return { read: files.flatMap((file) => installationOf(file, homeOf(env))), env: Object.keys(settings.env) };
}

/** A `command` that starts one of the named programs has that one's needs. */
export const needsOfCommand: NeedsOf = async (settings, call): Promise<Needs> => {
  const name = KNOWN.exec(commandOf(settings).find((word) => !LAUNCHER.test(word)) ?? '')?.[1] ?? '';
  return isProgramName(name) ? (await NEEDS[name]()).needs(settings, call) : {};
};
