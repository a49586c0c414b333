import { spawnSync } from 'node:child_process';

/** Those of these processes that still run a command with this text in it. An id alone may have been used again. */
export function processesWith(pids, text) {
  const alive = pids.filter((pid) => send(Number(pid), 0));
  if (alive.length === 0) return [];
  const { stdout, error } = spawnSync('ps', ['-ww', '-o', 'pid=,args=', '-p', alive.join()], { encoding: 'utf8' });
  if (error) throw error;
  const lines = stdout.split('\n').filter((line) => line.includes(text));
  return lines.map((line) => {
    const pid = Number.parseInt(line, 10);
    const signal = (name) => send(pid, name);
    return { name: `worker ${pid}`, signal, pause: () => signal('SIGSTOP'), resume: () => signal('SIGCONT') };
  });
}

/** Returns whether the process was there. */
function send(pid, signal) {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
