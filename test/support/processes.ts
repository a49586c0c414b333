import { livingProcesses } from '../../chaos/processes.js';

/** A zombie counts as dead. */
export function isRunning(pid: number) {
  return livingProcesses().some((each) => each.pid === Number(pid));
}

/** The living processes whose environment holds `marker`, such as a unique value that the test put there. */
export function processesMarked(marker: string) {
  return livingProcesses()
    .filter(({ text }) => text.includes(marker))
    .map(({ pid, text }) => ({ pid, program: text.split(' ')[0] }));
}
