// These ask `ps`, not the product's own process table, so that a fault there cannot hide a survivor.
import { spawnSync } from 'node:child_process';

/** A zombie counts as dead. */
export function isRunning(pid: number) {
  return /^\s*[^Z\s]/.test(ps('-o', 'state=', '-p', String(pid)));
}

/** The living processes whose environment holds `marker`, such as a unique value that the test put there. */
export function processesMarked(marker: string) {
  return ps('-A', '-ww', process.platform === 'linux' ? 'e' : '-E', '-o', 'pid=,state=,command=')
    .split('\n')
    .filter((line) => line.includes(marker))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, state]) => !state.startsWith('Z'))
    .map(([pid, , program]) => ({ pid: Number(pid), program }));
}

function ps(...args: string[]) {
  const { stdout, error } = spawnSync('ps', args, { encoding: 'utf8', maxBuffer: Infinity });
  if (error) throw error;
  return stdout;
}
