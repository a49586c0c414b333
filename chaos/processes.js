// Not the product's own process table, so that a fault there cannot hide a survivor.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

/** Each process that is no zombie, as `{ pid, text }`: its command, and then its environment. */
export function livingProcesses() {
  // A small Linux has no `ps`.
  return process.platform === 'linux' ? readdirSync('/proc').flatMap(fromProc) : fromPs();
}

/** A zombie counts as dead. */
export function isRunning(pid) {
  if (process.platform !== 'linux') return fromPs().some((each) => each.pid === Number(pid));
  return /\) [^ZX][^)]*$/.test(procFile(pid, 'stat'));
}

/** The command of a living process. */
export function commandOf(pid) {
  return process.platform === 'linux' ? procFile(pid, 'cmdline') : ps('-o', 'command=', '-p', String(pid));
}

function fromProc(pid) {
  if (!/^\d+$/.test(pid) || !isRunning(pid)) return [];
  return { pid: Number(pid), text: procFile(pid, 'cmdline') + procFile(pid, 'environ') };
}

/** Empty if the process has ended, or is another user's. */
function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8').replaceAll('\0', ' ');
  } catch {
    return '';
  }
}

function fromPs() {
  const lines = ps('-A', '-E', '-o', 'pid=,state=,command=').matchAll(/^ *(\d+) +[^Z\s]\S* +(.*)/gm);
  return [...lines].map(([, pid, text]) => ({ pid: Number(pid), text }));
}

function ps(...args) {
  return execFileSync('ps', ['-ww', ...args], { encoding: 'utf8', maxBuffer: Infinity });
}
