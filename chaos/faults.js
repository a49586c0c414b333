import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { eventually } from './eventually.js';
import { processesWith } from './workers.js';

const MEAN_GAP_MS = 250;
// Long enough for the others to take a host for dead, so that it comes back late.
const LONG_MS = 12_000;
const MOST_AT_ONCE = 3;
const FAULTS_PER_BURST = 10;
const LONGEST_CALM_MS = 10_000;

/** The same numbers in [0, 1) for the same seed. */
export function randomFrom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
  };
}

/** Injects so many faults, which overlap, and resolves once the last is healed. Gives the count of each kind. */
export async function injectFaults(stage, seed, count, say) {
  const random = randomFrom(seed);
  const kinds = kindsOf(stage);
  const active = new Map();
  const counts = {};
  for (let done = 0; done < count; ) {
    await delay(random() * 2 * MEAN_GAP_MS);
    if (active.size >= MOST_AT_ONCE) await Promise.race(active.values());
    // A worker lives only a moment, so one that is found is often taken.
    const choice = random() < 0.3 && runningWorkers(stage).length > 0 ? kinds.slice(0, 2) : kinds;
    const [kind, targets, inject] = choice[Math.floor(random() * choice.length)];
    const free = targets().filter(({ name }) => !active.has(name));
    const target = free[Math.floor(random() * free.length)];
    const ms = Math.round(random() < 0.06 ? LONG_MS : 100 + random() * 1900);
    if (!target) continue;
    say(`${kind}: ${target.name}, for ${ms} ms`);
    const fault = inject(target, () => delay(ms)).finally(() => active.delete(target.name));
    active.set(target.name, fault);
    counts[kind] = (counts[kind] ?? 0) + 1;
    if (++done % FAULTS_PER_BURST === 0 && done < count) await untilWorkGoesOn(stage);
  }
  await Promise.all(active.values());
  return counts;
}

/** With no calm the team would only wait, and faults would never meet the later steps of a run. */
async function untilWorkGoesOn({ trace }) {
  const steps = () => readFileSync(trace, 'utf8').match(/^(started|called|effect|checked) /gm).length;
  const before = steps();
  await eventually(() => steps() > before + 1, LONGEST_CALM_MS).catch(() => {});
}

function kindsOf(stage) {
  const hosts = () => stage.hosts;
  const servers = () => stage.servers;
  const linksAt = (name) => stage.links.filter(({ ends }) => ends.includes(name)).map(({ link }) => link);
  const places = () => [...hosts(), ...servers()].map(({ name }) => ({ name: `links of ${name}`, at: linksAt(name) }));
  const links = () => stage.links.map(({ ends, link }) => ({ name: ends.join(' to '), at: [link] }));
  const workers = () => runningWorkers(stage);
  return [
    ['kill worker', workers, async (worker) => worker.signal('SIGKILL')],
    ['pause worker', workers, pausing],
    ['kill host', hosts, restarting((host) => host.start().printed(/^joined$/m))],
    ['pause host', hosts, pausing],
    ['kill server', servers, restarting((server) => server.launch())],
    ['pause server', servers, pausing],
    ['cut links', places, impairing((link) => link.cut())],
    ['silence links', places, impairing((link) => link.silence())],
    ['delay links', places, impairing((link) => link.delay(150))],
    ['cut one link', links, impairing((link) => link.cut())],
  ];
}

function restarting(start) {
  return async (program, wait) => {
    await program.kill();
    await wait();
    // A host that finds too few servers at its start says so and ends, and whoever started it tries again.
    for (;;) {
      try {
        return await start(program);
      } catch (error) {
        if (!/Cannot connect to NATS|too few servers/.test(error.message)) throw error;
        program.crashes.pop();
        await delay(1000);
      }
    }
  };
}

async function pausing(target, wait) {
  target.pause();
  await wait();
  target.resume();
}

function impairing(impair) {
  return async ({ at }, wait) => {
    for (const link of at) impair(link);
    await wait();
    for (const link of at) link.heal();
  };
}

/** Those that are in their first three attempts, so that no task runs out of them. */
function runningWorkers({ trace }) {
  const started = [...readFileSync(trace, 'utf8').matchAll(/^started \S+ \S+ [1-3] \S+ (\d+)$/gm)].slice(-8);
  return processesWith(
    started.map(([, pid]) => pid),
    'echo "started $TROUPE_RUN',
  );
}
