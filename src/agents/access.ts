import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import which from 'which';
import { type Access, joinAccess } from '../common/access.js';
import type { AgentSettings } from '../contract/model.js';
import { installationOf } from '../sandbox/toolchains.js';
import type { Agent, AgentCall } from './agent.js';
import { commandOf } from './programs/command-line.js';

/** What an agent needs in a sandbox: its program, the files and variables that its settings name, and what its kind adds. */
export async function accessOf(agent: Agent, settings: AgentSettings, call: AgentCall): Promise<Access> {
  const { HOME = homedir(), PATH = '' } = call.env;
  const [program = '', ...words] = [...commandOf(settings), ...settings.args];
  // A program in the worktree is a worker's to replace, with a link to any file.
  const path = PATH.split(':').filter((folder) => isAbsolute(folder) && !folder.startsWith(call.cwd));
  const found = program.includes('/') ? program : await which(program, { path: path.join(':'), nothrow: true });
  const files = [found ?? '', ...words].filter((word) => isAbsolute(word));
  const own = { read: files.flatMap((file) => installationOf(file, HOME)), env: Object.keys(settings.env) };
  return joinAccess(own, await agent.access?.(settings, call));
}
