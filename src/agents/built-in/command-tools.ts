import { relative } from 'node:path';
import { z } from 'zod';
import { limits } from '../../common/limits.js';
import { type AgentCall, type Tool, tool } from '../agent.js';
import { RESULT_LENGTH } from './conversation.js';
import { inside } from './file-tools.js';

const QUERY_TIMEOUT_MS = 60_000;
const path = z.string().default('.').describe('A folder or a file');

export function commandTools(call: AgentCall): Tool[] {
  return [
    tool({
      name: 'list_files',
      description: 'Lists the files under a folder, less those that git ignores.',
      input: z.object({ path }),
      call: (input) => query(call, ['ls-files', '--cached', '--others', '--exclude-standard'], input.path),
    }),
    tool({
      name: 'search',
      description: 'Finds the lines that match an extended regular expression, in the files that git does not ignore.',
      input: z.object({ pattern: z.string(), path }),
      call: (input) => query(call, ['grep', '--untracked', '--no-color', '-InE', '-e', input.pattern], input.path),
    }),
    tool({
      name: 'run_command',
      description: 'Runs a shell command with no input. What it starts in the background ends when it does.',
      input: z.object({ command: z.string(), timeout_seconds: z.number().positive().max(3600).default(300) }),
      call: (input) => runCommand(call, input.command, input.timeout_seconds),
    }),
  ];
}

async function runCommand(
  { supervisor, cwd, env, signal }: AgentCall,
  command: string,
  seconds: number,
): Promise<string> {
  const { ended, exitCode, output } = await supervisor.run({ command, cwd, env, signal, timeoutMs: seconds * 1000 });
  const status = ended === 'timeout' ? `Stopped after ${seconds} seconds.` : `Exit code ${exitCode ?? 'unknown'}.`;
  // A tail that starts at a whole character may fall a few bytes short.
  const isCut = Buffer.byteLength(output) > limits.outputTailBytes - 4;
  return [status, isCut && '[Cut: this is the end of the output. For all of it, send it to a file.]', output]
    .filter(Boolean)
    .join('\n');
}

async function query(call: AgentCall, args: string[], given: string): Promise<string> {
  const pathspec = relative(await inside(call, '.'), await inside(call, given)) || '.';
  let found = '';
  let unshown = 0;
  const { exitCode, output } = await call.supervisor.run({
    command: ['git', '-c', 'core.quotePath=false', ...args, '--', pathspec],
    cwd: call.cwd,
    env: call.env,
    signal: call.signal,
    timeoutMs: QUERY_TIMEOUT_MS,
    onLine(line) {
      if (found.length > RESULT_LENGTH / 2) unshown++;
      else found += line.length > 500 ? `${line.slice(0, 500)} [cut]\n` : `${line}\n`;
    },
  });
  // git grep exits with 1 when nothing matches.
  if (exitCode !== 0 && exitCode !== 1) throw new Error(output || 'git did not finish.');
  return unshown > 0 ? `${found}[Cut: ${unshown} more lines. Ask for less.]` : found || 'Nothing found.';
}
