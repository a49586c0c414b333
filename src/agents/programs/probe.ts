import { tmpdir } from 'node:os';
import { isAbsolute } from 'node:path';
import { execa } from 'execa';
import { type ProgramName, programs } from '../../contract/agent-kinds.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import type { Readiness } from '../agent.js';
import { commandOf, installAdvice } from './command-line.js';
import { isInstalled } from './find-program.js';

const PROBE_TIMEOUT_MS = 30_000;

export interface Answer {
  exitCode?: number;
  stdout: string;
  stderr: string;
}

/** Runs the agent's program with arguments that only ask it something. */
export type Ask = (...args: string[]) => Promise<Answer>;

export async function probeCommand(settings: AgentSettings, env: Environment): Promise<Readiness> {
  const [program] = commandOf(settings);
  if (!program) return { ready: false, problem: `An agent that uses \`${settings.use}\` needs a \`command\`.` };
  if (isInWorktree(program) || (await isInstalled(program, env))) return { ready: true };
  return { ready: false, problem: `The program ${JSON.stringify(program)} was not found. ${installAdvice(settings)}` };
}

/** `isLoggedOut` says true only where it is sure, since a wrong "no" would stop work that could be done. */
export async function probeProgram(
  name: ProgramName,
  settings: AgentSettings,
  env: Environment,
  isLoggedOut?: (ask: Ask) => Promise<boolean>,
): Promise<Readiness> {
  const found = await probeCommand(settings, env);
  const [program = name, ...first] = commandOf(settings);
  if (!found.ready || isInWorktree(program)) return found;
  const options = { env, extendEnv: false, cwd: tmpdir(), stdin: 'ignore', reject: false } as const;
  const ask: Ask = (...args) =>
    execa(program, [...first, ...args], { ...options, timeout: PROBE_TIMEOUT_MS, killSignal: 'SIGKILL' });
  const [answer, loggedOut] = await Promise.all([ask('--version'), isLoggedOut?.(ask)]);
  const { tried, login } = programs[name];
  if (loggedOut) return { ready: false, problem: `${name} is not logged in. ${login}` };
  const version = /\d+\.\d+\.\d+/.exec(answer.stdout)?.[0];
  if (version === tried) return { ready: true, version };
  const which = version ? `is version ${version}` : 'did not tell its version';
  const warning = `${name} ${which}, and Troupe was tried with ${tried}. If it misbehaves, install ${programs[name].package}@${tried}.`;
  return { ready: true, version, warning };
}

/** A relative path starts in a worktree, which does not exist yet. */
function isInWorktree(program: string): boolean {
  return program.includes('/') && !isAbsolute(program);
}
