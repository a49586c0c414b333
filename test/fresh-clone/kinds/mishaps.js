// What befalls a run while a worker works.
import { askFor } from '../interrupt.js';

const mark = (dir) => `"\${STAGE:?}/befell-${dir}"`;

/** Only the first attempt meets the mishap, so that the next is left in peace. */
const firstTime = (dir, command) => `if mkdir ${mark(dir)} 2> /dev/null; then ${command}; fi`;

/** `after` is what the worker goes on to do once its folder is gone. */
function deletion(dir, after) {
  const work = (text) => {
    const write = `echo ${text} > ${dir}/code.txt`;
    return `here=$PWD; ${write}; ${firstTime(dir, `rm -rf "$STAGE/cache"; ${after(write)}`)}`;
  };
  return {
    mishap: true,
    costsAnAttempt: true,
    outputs: [],
    allowed: ['**'],
    checks: [`! grep -rs BUG ${dir}`],
    good: [work('new')],
    bad: [work('BUG')],
  };
}

export const deletedCache = {
  gone: (dir) => deletion(dir, () => 'true'),
  // An agent's tool for writing files makes the folders that are missing.
  madeAgain: (dir) => deletion(dir, (write) => `mkdir -p "$here/${dir}"; cd "$here"; ${write}`),
};

/** The worker takes a step, is cut off by the signal, and would have written code.txt next. */
function cutOff(dir, signal, step, more) {
  const work = (text) => `${step}\n${firstTime(dir, askFor(signal))}\necho ${text} > ${dir}/code.txt`;
  return {
    mishap: true,
    outputs: [`${dir}/code.txt`],
    allowed: [dir],
    checks: [`! grep -rs BUG ${dir}`],
    good: [work('new')],
    bad: [work('BUG')],
    ...more,
  };
}

// A command starts again from the files that it began with.
const counting = (signal) => (dir) =>
  cutOff(dir, signal, `echo $(($(cat ${dir}/VERSION) + 1)) > ${dir}/VERSION`, {
    worker: 'command',
    files: { [`${dir}/VERSION`]: '1\n' },
    exact: { [`${dir}/VERSION`]: '2\n' },
  });

const moving = (signal) => (dir) =>
  cutOff(dir, signal, `mv ${dir}/old.txt ${dir}/new.txt || exit 1`, {
    worker: 'command',
    files: { [`${dir}/old.txt`]: 'moved\n' },
    exact: { [`${dir}/new.txt`]: 'moved\n' },
  });

// An agent goes on from its own files: this one does not write again what it wrote before the signal.
const goingOn = (signal) => (dir) =>
  cutOff(dir, signal, `test -e ${mark(dir)} || echo hours > ${dir}/early.txt`, {
    worker: 'agent',
    exact: { [`${dir}/early.txt`]: 'hours\n' },
  });

export const interrupted = {
  killedCounting: counting('SIGKILL'),
  stoppedMoving: moving('SIGINT'),
  killedAgent: goingOn('SIGKILL'),
  stoppedCounting: counting('SIGINT'),
  killedMoving: moving('SIGKILL'),
  stoppedAgent: goingOn('SIGINT'),
};
