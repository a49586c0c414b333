import { livingProcesses } from './processes.js';

/** Those of these processes that still run a command with this text in it. An id alone may have been used again. */
export function processesWith(pids, text) {
  const running = livingProcesses().filter((each) => pids.includes(String(each.pid)) && each.text.includes(text));
  return running.map(({ pid }) => {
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
