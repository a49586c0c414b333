import { expect, test } from 'vitest';
import { program, start } from './program.js';

async function interrupt(setUp, signal) {
  const source = `import { writeSync } from 'node:fs';
    import { atExit } from './src/system/at-exit.ts';
    ${setUp}
    atExit(() => writeSync(1, 'duty\\n'));
    atExit(() => { throw new Error('a failing duty'); });
    atExit(() => writeSync(1, 'cancelled\\n'))();
    console.log('up');
    process.stdin.resume();`;
  const { child, line, exited } = start(program(source));
  await line();
  child.kill(signal);
  return { said: [await line(), await line()], end: (await exited) ?? child.signalCode };
}

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])('duties run on %s, which still ends the process', async (signal) => {
  expect(await interrupt('', signal)).toEqual({ said: ['duty', undefined], end: signal });
});

test('they run while execa watches for signals too', async () => {
  const setUp = `import { execa } from 'execa'; execa('cat');`;
  expect(await interrupt(setUp, 'SIGINT')).toEqual({ said: ['duty', undefined], end: 'SIGINT' });
});

test("a program's own handler decides when it ends", async () => {
  const setUp = `process.once('SIGINT', () => setImmediate(() => { console.log('own'); process.exit(130); }));`;
  expect(await interrupt(setUp, 'SIGINT')).toEqual({ said: ['own', 'duty'], end: 130 });
});
