// Troupe, on contracts of function tasks.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { createTeam } from '../../dist/index.js';
import { CHAINS, JOIN_MS, range, repeat, timed } from '../measure.js';

export function graph(options) {
  const steps = CHAINS.flatMap((chain, c) =>
    chain.map((ms, s) => ({ id: `${c}-${s}`, after: s > 0 ? [`${c}-${s - 1}`] : [], work: () => sleep(ms) })),
  );
  const ends = CHAINS.map((chain, c) => `${c}-${chain.length - 1}`);
  return timeRuns(options, [...steps, { id: 'join', after: ends, work: () => sleep(JOIN_MS) }]);
}

export function chain(options) {
  const steps = range(options.size).map((n) => ({ id: `t${n}`, after: n > 0 ? [`t${n - 1}`] : [] }));
  return timeRuns(options, steps);
}

export function fanOut(options) {
  return timeRuns(options, fan(options.size));
}

/** One run in a new process, so that its peak memory is that run's. */
export async function manyTasks({ dir, size }) {
  const team = await createTeam({ dir });
  const ms = await timeRun(team, fan(size - 1));
  await team.close();
  return { ms, mb: process.resourceUsage().maxRSS / 1024 };
}

export async function pastRuns({ dir, size }) {
  const team = await createTeam({ dir });
  const ms = await timed(async () => {
    for (const _ of range(size)) await timeRun(team, fan(1));
  });
  assert.equal((await team.runs()).length, size);
  await team.close();
  return { ms, mb: process.resourceUsage().maxRSS / 1024 };
}

/** From opening a team that is not running to the end of a small run. */
export async function newRun({ dir }) {
  let team;
  const ms = await timed(async () => {
    team = await createTeam({ dir });
    await timeRun(team, fan(11));
  });
  await team.close();
  return ms;
}

function fan(size) {
  const steps = range(size).map((n) => ({ id: `t${n}`, after: [] }));
  return [...steps, { id: 'join', after: steps.map(({ id }) => id) }];
}

async function timeRuns({ dir, runs }, steps) {
  const team = await createTeam({ dir });
  const samples = await repeat(runs, () => timeRun(team, steps));
  await team.close();
  return samples;
}

async function timeRun(team, steps) {
  const done = new Set();
  let calls = 0;
  const tasks = steps.map(({ id, after, work }) => ({
    id,
    description: `Step ${id}`,
    depends_on: after,
    async run() {
      assert(after.every((other) => done.has(other)));
      await work?.();
      calls++;
      done.add(id);
    },
  }));
  // As many at once as there are tasks, like the peers.
  const contract = { project: 'bench', max_tasks: 10_000, concurrency: Math.min(tasks.length, 1000), tasks };
  let report;
  const ms = await timed(async () => {
    report = await team.run(contract);
  });
  assert.deepEqual([report.status, done.size, calls], ['accepted', tasks.length, tasks.length]);
  return ms;
}
