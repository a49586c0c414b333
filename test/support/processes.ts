import { livingProcesses } from '../../chaos/processes.js';

export { isRunning } from '../../chaos/processes.js';

/** The living processes whose environment holds `marker`, such as a unique value that the test put there. */
export function processesMarked(marker: string) {
  return livingProcesses()
    .filter(({ text }) => text.includes(marker))
    .map(({ pid, text }) => ({ pid, program: text.split(' ')[0] }));
}
