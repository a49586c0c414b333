import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { commandAgent, shellAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { isRunning } from '../support/processes.js';
import { libraryUrl, states, type World } from '../support/world.js';
import { byId, checks, fileAt, guarded, task, traces } from './support.js';

/** A command that leaves a child which ignores signals, and a grandchild like it in a session of its own. */
function leaveFamily({ outside }: World) {
  const script = join(outside, 'family.cjs');
  writeFileSync(
    script,
    `const depth = Number(process.argv[2]);
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
    if (depth > 0) require('fs').appendFileSync(process.env.OUTSIDE + '/pids', process.pid + '\\n');
    setInterval(() => {}, 1e6);
    const ready = () => depth === 0 ? process.exit() : process.send('ready');
    if (depth === 2) ready();
    else require('child_process').fork(__filename, [depth + 1], { detached: depth === 1 }).on('message', ready);`,
  );
  return `node ${script} 0`;
}

const survivors = (here: World) => traces(here, 'pids').map(Number).filter(isRunning);

test("a worker's stubborn family ends with its task, and the same agent in another terminal is not touched", async () => {
  const here = guarded();
  const next = await gate();
  const agent = commandAgent(
    here,
    `if (!task) await new Promise(() => { setInterval(() => {}, 1e6); console.log('up'); });
    execSync(${JSON.stringify(leaveFamily(here))}, { stdio: 'ignore' });
    write(task, 'done');`,
  );
  const pack = join(here.outside, 'pack.json');
  writeFileSync(pack, '{}');
  const theirs = spawn('node', agent.entry.command.slice(1), {
    cwd: here.dir,
    env: { ...here.env, WORLD: 'another', TROUPE_PACK: pack },
    stdio: 'ignore',
  });
  onTestFinished(() => void theirs.kill('SIGKILL'));

  const team = await here.team();
  const running = team.run({
    ...agent.settings,
    tasks: [task('first', 'first'), task('next', 'next', { run: `${next.wait}; touch next`, depends_on: ['first'] })],
  });
  await next.reached();
  expect([traces(here, 'pids').length, survivors(here)]).toEqual([2, []]);
  next.open();
  expect((await running).status).toBe('accepted');
  await team.close();
  expect(isRunning(theirs.pid)).toBe(true);
});

test('Ctrl-C, SIGTERM and kill -9 leave no stubborn worker, and each time its files are there to go on from', async () => {
  const here = guarded();
  const held = await gate();
  const run = `trap '' INT TERM; echo step >> steps; [ $(wc -l < steps) = 4 ] || { ${leaveFamily(here)}; ${held.wait}; }`;
  const contract = here.contract({ ...shellAgent(run), tasks: [task('stubborn', 'steps', { retries: 0 })] });
  const stopped = async (signal: NodeJS.Signals, ...args: string[]) => {
    const arrival = held.reached(held.arrived + 1);
    const { child, ended } = here.start(...args);
    await arrival;
    child.kill(signal);
    return (await ended).code;
  };

  expect([await stopped('SIGINT', 'run', contract, '--solo'), survivors(here)]).toEqual([130, []]);
  expect([await stopped('SIGTERM', 'resume'), survivors(here)]).toEqual([143, []]);
  await stopped('SIGKILL', 'resume');
  expect(survivors(here)).toHaveLength(2);

  const cleaned = await here.troupe('clean', '--json');
  expect([survivors(here), fileAt(here, cleaned.json.saved[0], 'steps')]).toEqual([[], 'step\nstep\nstep']);
  const { json } = await here.troupe('resume', '--json');
  expect(json.tasks).toMatchObject([{ state: 'accepted', attempts: 1 }]);
  expect(traces(here, 'pids')).toHaveLength(6);
});

test("workers and checks that read standard input get its end, though Troupe's own stays open; 300 KB arrive whole", async () => {
  const here = guarded();
  const agent = commandAgent(here, `write(task, 'done');`);
  const description = Array.from(
    { length: 4500 },
    (_, n) => `é${createHash('sha256').update(`${n}`).digest('hex')}`,
  ).join(' ');
  expect(Buffer.byteLength(description)).toBeGreaterThan(300_000);
  const contract = here.contract({
    ...agent.settings,
    tasks: [
      task('reads', 'reads', { run: 'cat > reads', ...checks('! read answer') }),
      task('long', 'long', { description }),
    ],
  });
  const { code } = await here.start('run', contract).ended;
  expect(code).toBe(0);
  expect(agent.calls()[0].prompt.includes(description)).toBe(true);
});

test("a worker that prints more than the host's heap, and never ends a line, fills neither memory nor disk", async () => {
  const here = guarded();
  const agent = commandAgent(
    here,
    `execSync('head -c 400000000 /dev/zero', { stdio: 'inherit' }); write(task, 'done');`,
  );
  const contract = here.contract({ ...agent.settings, tasks: [task('loud', 'loud')] });
  const program = `const team = await (await import('${libraryUrl}')).createTeam();
    const report = await team.run('${contract}', { solo: true });
    await team.close();
    console.log(JSON.stringify({ ...report, peakMb: process.resourceUsage().maxRSS / 1024 }));`;
  const { json } = await here.startNode(['--input-type=module', '-e', program]).ended;
  expect(states(json)).toEqual({ loud: 'accepted' });
  expect(json.peakMb).toBeLessThan(380);
  const log = join(here.dir, '.git/troupe/logs', json.run, 'tasks/loud/01-work.log');
  expect(statSync(log).size).toBeLessThanOrEqual(16 * 2 ** 20);
});

test("control characters in output, an id or a file's name drive no terminal, shell or git option", async () => {
  const here = guarded();
  const id = '--output=x $(touch "$OUTSIDE/ran") \u001b[2J';
  const noise = `printf '\\033]0;title\\007\\033[2J\\r\\302\\233m'`;
  const contract = here.contract({
    tasks: [
      task('noisy', 'noisy', { run: `touch noisy "$(${noise})"; ${noise}`, retries: 0 }),
      task('fails', 'fails', { run: 'touch fails', retries: 0, ...checks(`${noise}; false`) }),
      task(id, '--force', { run: 'touch ./--force', description: `-F\u001b[2J` }),
    ],
  });
  let shown = '';
  for (const args of [['run', contract], ['logs'], ['evidence', '--markdown']]) {
    const { stdout, stderr } = await here.troupe(...args);
    shown += stdout + stderr;
  }
  const report = await (await here.team()).status();
  expect(states(report)).toEqual({ noisy: 'failed', fails: 'failed', [id]: 'accepted' });
  expect(byId(report).noisy.reason).toContain('outside its boundary');
  expect(shown).toContain('--output=x');
  expect(shown).not.toMatch(/[^\P{Cc}\n\t]/u);
  expect(traces(here, 'ran')).toEqual([]);
});
