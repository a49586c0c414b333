// How bubblewrap is called, and whether it works here.
import which from 'which';
import { messageOf, TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import type { Environment } from '../system/process.js';
import { Mounts } from './mounts.js';
import { systemMounts } from './system-files.js';

const PROBE_TIMEOUT_MS = 30_000;
const INSTALL = 'Install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`.';
const PERMIT =
  "It needs user namespaces. On Ubuntu 24.04 and later, give it an AppArmor profile, as Troupe's docs/sandbox.md shows. In a container, they must be allowed when that is started.";

export function bubblewrapCommand(program: string, mounts: Mounts, cwd: string, command: readonly string[]): string[] {
  return [
    ...[program, '--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--die-with-parent'],
    ...mounts.toArguments(),
    ...['--chdir', cwd, '--', ...command],
  ];
}

/** The program's path. Throws, with what to do, unless a sandbox starts here. */
export async function workingBubblewrap(env: Environment): Promise<string> {
  if (process.platform !== 'linux') throw noSandbox('It needs Linux: run Troupe in a virtual machine or a container.');
  const program = await which('bwrap', { path: env.PATH, nothrow: true });
  if (!program) throw noSandbox(`It needs bubblewrap, and \`bwrap\` is not on the PATH. ${INSTALL}`);
  const [, ...args] = bubblewrapCommand(program, new Mounts(systemMounts()), '/', ['/bin/sh', '-c', ':']);
  const { execa } = await import('execa');
  const tried = await execa(program, args, { extendEnv: false, reject: false, timeout: PROBE_TIMEOUT_MS });
  if (tried.failed) throw noSandbox(`${tried.stderr.trim().replace(/\.?$/, '.')} ${PERMIT}`);
  return program;
}

/** Undefined where one starts. */
export function whyNoSandbox(env: Environment): Promise<string | undefined> {
  return workingBubblewrap(env).then(() => undefined, messageOf);
}

function noSandbox(why: string): TroupeError {
  return new TroupeError('no-sandbox', printable(`The sandbox cannot start. ${why}`));
}
