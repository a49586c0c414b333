import { expect, test } from 'vitest';
import { gate } from '../../support/gate.js';
import { terminal } from '../../support/terminal.js';
import { troupeScript, world, writes } from '../../support/world.js';

const troupe = (...args: string[]) => [process.execPath, troupeScript, ...args];
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what a terminal reads
const [COLOUR, ESCAPE] = [/\x1b\[[\d;]*m/, /\x1b/];

function plan(wait: string) {
  const firstFails = 'test "$TROUPE_ATTEMPT" != 1 && echo ok > flaky.txt';
  return {
    project: 'shop',
    tasks: [
      writes('flaky', 'flaky.txt', { owner: 'ann', run: firstFails }),
      writes('請求書', 'slow.txt', { owner: '会計', depends_on: ['flaky'], run: `${wait} && echo ok > slow.txt` }),
      writes('last', 'last.txt', { owner: 'bob', depends_on: ['請求書'] }),
    ],
  };
}

test('the board keeps failures above it, follows the window, and leaves only the report', async () => {
  const [here, held] = [world(), await gate()];
  const screen = terminal(here, troupe('run', here.contract(plan(held.wait))));
  await held.reached();
  const board = await screen.shows(
    /請求書 +会計 +running +\d+s[\s\S]*awake: 会計.*asleep: ann, bob[\s\S]*ann -> 会計 receipt flaky/,
  );
  expect(board).toMatch(/^ann: flaky was not accepted\..*\nshop {2}\d/m);
  expect(board).toMatch(/1\/3 accepted, 1 running, 1 pending/);
  expect(board).toMatch(/^flaky {3}ann {3}accepted +\d+s {2}Attempt 2\.$/m);
  expect(board).toMatch(/^last {4}bob {3}pending +It waits for 請求書\.$/m);
  expect(screen.raw()).toMatch(COLOUR);

  // Its clock stands still, so that no frame is on its way while the window changes.
  const still = `"$0" --import "data:text/javascript,Date.now = () => ${Date.now()}" "$@"`;
  const resized = terminal(here, ['sh', '-c', `echo Earlier output; exec ${still}`, ...troupe('status', '--watch')]);
  await resized.shows(/asleep: ann, bob[\s\S]*receipt flaky/);
  resized.resize(34, 30);
  const narrow = await resized.shows(/^請求書 +running[\s\S]*asleep/m);
  expect(narrow).toMatch(/^Earlier output\nshop {2}\d/);
  expect(narrow.match(/shop {2}\d/g)).toHaveLength(1);
  resized.type('\x03');
  expect(await resized.ended).toBe(130);
  expect(resized.text()).toBe('Earlier output\nInterrupted.');

  held.open();
  expect(await screen.ended).toBe(0);
  expect(screen.text()).toMatch(/^ann: flaky was not accepted\..*\n\nRun \S+ is accepted: 3 of 3/m);
  expect(screen.text()).not.toMatch(/░|█|asleep/);
  expect(screen.emulator.buffer.active.cursorX).toBe(0);
});

test('status --watch follows a run, and ends with it when Ctrl-C stops its host', async () => {
  const [here, held] = [world(), await gate()];
  const tasks = [writes('slow', 'slow.txt', { run: held.wait }), writes('last', 'last.txt', { depends_on: ['slow'] })];
  const running = terminal(here, troupe('run', here.contract({ tasks })), { env: { NO_COLOR: '1' } });
  await held.reached();
  const watching = terminal(here, troupe('status', '--watch'), { columns: 40, rows: 6 });
  const inCi = terminal(here, troupe('status', '--watch'), { env: { CI: 'true' } });
  await Promise.all([running.shows(/slow +running/), watching.shows(/slow +running/), inCi.shows(/Watching/)]);

  running.type('\x03');
  expect(await running.ended).toBe(130);
  expect(running.raw()).not.toMatch(COLOUR);
  expect(await Promise.all([watching.ended, inCi.ended])).toEqual([0, 0]);
  expect(inCi.raw()).not.toMatch(ESCAPE);
  for (const { text } of [running, watching, inCi]) {
    expect(text()).toMatch(/^Run \S+ is interrupted[\s\S]*troupe resume/m);
    expect(text()).not.toMatch(/░|\^C/);
  }
});

test('status --watch, piped, notices that the host was killed and starts no worker', async () => {
  const [here, held] = [world(), await gate()];
  const host = here.start('run', '--solo', here.contract({ tasks: [writes('slow', 'slow.txt', { run: held.wait })] }));
  await held.reached();
  const watching = here.start('status', '--watch', '--json');
  await watching.printed('Watching');
  host.child.kill('SIGKILL');
  expect((await watching.ended).json.status).toBe('interrupted');
  expect(held.arrived).toBe(1);
  // The next host ends the worker that the killed one left.
  await (await here.team()).close();
});
