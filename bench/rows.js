// The rows of the table. Each takes `run`, which runs one side in a process of its own, and yields comparisons.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { CRITICAL_PATH_MS, range, STAGE_MS } from './measure.js';
import { median } from './table.js';

const atMost = (bound) => ({ sign: '≤', bound });
const atLeast = (bound) => ({ sign: '≥', bound });
const below = (bound) => ({ sign: '<', bound });
const byMedian = (a, b) => median(a) - median(b);

export const rows = {
  *goal(tools) {
    yield { ...goalOf(tools, 1, 3), what: 'One-task goal', beside: 'plan, work, then review and suite together' };
  },

  *'goal-chain'(tools) {
    yield { ...goalOf(tools, 4, 3), what: 'Chain of four agent tasks', beside: 'plan, four tasks, the same end' };
  },

  *writes({ run, durabilities: [flush] }) {
    const { steps: troupe, writes: peer } = run('distant.chain', { flush, size: 40 });
    const what = 'Writes that wait for each other in a step';
    yield { what, flush, troupe, beside: 'one write, on the same slow link', peer, target: atMost(2) };
  },

  *graph({ run, durabilities }) {
    const what = 'Skewed graph';
    for (const flush of durabilities) {
      const troupe = run('runs.graph', { flush, runs: 3 });
      yield { what, flush, troupe, beside: 'its critical path', peer: [CRITICAL_PATH_MS], target: atMost(1.02) };
      yield { what, flush, troupe, beside: 'LangGraph', peer: langGraph(run, 'graph', { flush, runs: 2 }) };
      if (!flush) yield { what, flush, troupe, beside: '`make -j`', peer: run('plain.graph', { runs: 2 }) };
    }
  },

  *chain(tools) {
    const perStep = (samples) => samples.map((ms) => ms / 200);
    for (const { troupe, peer, ...line } of besidePeers(tools, 'chain', 200))
      yield { ...line, what: 'Chain of 200, per step', troupe: perStep(troupe), peer: perStep(peer), target: below(1) };
  },

  *'fan-out'(tools) {
    for (const line of besidePeers(tools, 'fanOut', 1000))
      yield { ...line, what: 'Fan-out of 1,000 and a join', target: atMost(0.5) };
  },

  *messages({ run, durabilities, hasRestate }) {
    for (const flush of durabilities) {
      const rate = (side, size, api) =>
        run(`${side}.messages`, { flush, runs: 3, size, api }).map((ms) => (size * 1000) / ms);
      const size = flush ? 3000 : 20_000;
      const line = { what: 'Messages to 100 members', flush, unit: '/s', troupe: rate('members', size) };
      if (hasRestate) {
        const ways = ['call', 'send'].map((api) => rate('restate', 2000, api));
        yield { ...line, beside: 'Restate', peer: ways.sort(byMedian).at(-1), target: atLeast(5) };
      }
      yield { ...line, beside: 'raw JetStream', peer: rate('jetstream', size), target: atLeast(1 / 3) };
      yield { ...line, beside: 'the same, by bare requests', peer: rate('jetstream', size, 'bare') };
    }
  },

  *waking({ run, durabilities }) {
    for (const flush of durabilities) {
      const [troupe, peer] = ['members', 'jetstream'].map((side) =>
        run(`${side}.waking`, { flush, runs: 1, size: 300 }),
      );
      yield { what: 'Waking a member', flush, troupe, beside: 'raw JetStream', peer, target: atMost(5) };
    }
  },

  *sleepers({ run, scratch, durabilities: [flush] }) {
    const teams = [100_000, 100].map((size) => ({ flush, size, dir: mkdtempSync(join(scratch, 'team-')) }));
    for (const team of teams) run('members.makeSleepers', { ...team, flush: false });
    const [large, small] = inTurn(5, teams, (team, turn) => run('members.start', { ...team, idle: turn === 0 }));
    const line = { flush, beside: '100 members' };
    yield { ...line, what: '100,000 sleepers: start', ...pick('ms', large, small), target: atMost(1.5) };
    yield { ...line, what: '100,000 sleepers: host memory', ...pick('mb', large, small), target: atMost(1.5) };
    const idle = { troupe: [large[0].idleCpu], peer: [small[0].idleCpu], unit: '%', target: { ceiling: 0.1 } };
    yield { ...line, what: '100,000 sleepers: idle CPU', ...idle };
  },

  *repository({ run, durabilities }) {
    const peer = run('plain.repository', { runs: 2, size: 5000 });
    for (const flush of durabilities) {
      const troupe = run('commands.repository', { flush, runs: 3, size: 5000 });
      yield { what: '12 tasks in 5,000 files', flush, troupe, beside: 'a git script', peer, target: atMost(1 / 3) };
    }
  },

  *'merge-queue'({ run, durabilities }) {
    const line = { what: '12 tasks in the merge queue', beside: 'a check for each', target: atMost(1 / 3) };
    const peer = run('plain.mergeQueue', { runs: 1, size: 240 });
    for (const flush of durabilities)
      yield { ...line, flush, troupe: run('commands.mergeQueue', { flush, runs: 2, size: 240 }), peer };
  },

  *start({ run, durabilities: [flush] }) {
    const { node, help, check, status, langGraph } = run('commands.start', { flush, runs: 9 });
    yield { what: '`--help`', troupe: help, beside: '`node -e 0`', peer: node, target: atMost(4) };
    yield { what: '`check`', troupe: check, beside: '`node -e 0`', peer: node, target: atMost(4) };
    yield { what: '`status`', troupe: status, beside: 'importing LangGraph', peer: langGraph, target: atMost(0.5) };
  },

  *sandbox({ run }) {
    const sample = (sandbox) => run('commands.checks', { flush: false, size: 30, sandbox });
    const [inside, peer] = inTurn(5, [true, false], sample).map((turns) => turns.flat());
    const troupe = inside.map((ms) => ms - median(peer));
    yield {
      what: 'What the sandbox adds to a check',
      troupe,
      beside: 'a check without',
      peer,
      target: { ceiling: 100 },
    };
  },

  *tasks({ run }) {
    yield* besideTenth(
      '10,000 tasks',
      ...inTurn(3, [10_000, 1000], (size) => run('runs.manyTasks', { flush: false, size })),
    );
  },

  *notes({ run }) {
    yield* besideTenth(
      '10,000 notes',
      ...inTurn(3, [10_000, 1000], (size) => run('members.notes', { flush: false, size })),
    );
  },

  *'past-runs'({ run, scratch }) {
    const teams = [1000, 100].map((size) => ({ flush: false, size, dir: mkdtempSync(join(scratch, 'team-')) }));
    yield* besideTenth('1,000 runs', ...inTurn(1, teams, (team) => run('runs.pastRuns', team)));
    const [troupe, peer] = inTurn(5, teams, (team) => run('runs.newRun', team));
    yield { what: 'A new run after 1,000', flush: false, troupe, beside: 'after 100', peer, target: atMost(1) };
  },
};

/** The least possible is one stage for the plan, one for each task, and one for the last review and suite. */
function goalOf({ run, durabilities: [flush] }, size, runs) {
  const troupe = range(runs).map(() => run('goals.chain', { flush, size }));
  return { flush, troupe, peer: [(size + 2) * STAGE_MS], target: atMost(1.2) };
}

function* besidePeers({ run, durabilities, hasRestate }, workload, size) {
  for (const flush of durabilities) {
    const options = { flush, runs: 3, size };
    const troupe = run(`runs.${workload}`, options);
    yield { flush, troupe, beside: 'LangGraph', peer: langGraph(run, workload, options) };
    if (hasRestate) yield { flush, troupe, beside: 'Restate', peer: run(`restate.${workload}`, options) };
  }
}

function langGraph(run, workload, options) {
  const ways = ['graph', 'functions'].map((api) => run(`langgraph.${workload}`, { ...options, api }));
  return ways.sort(byMedian)[0];
}

function* besideTenth(what, whole, tenth) {
  const line = { flush: false, beside: 'a tenth', target: atMost(12) };
  yield { ...line, what: `${what}: time`, ...pick('ms', whole, tenth) };
  yield { ...line, what: `${what}: memory`, ...pick('mb', whole, tenth) };
}

/** Samples each item once in every turn, and returns the samples of each. */
function inTurn(turns, items, sample) {
  const results = range(turns).map((turn) => items.map((item) => sample(item, turn)));
  return items.map((_, index) => results.map((result) => result[index]));
}

function pick(measure, ours, theirs) {
  const [troupe, peer] = [ours, theirs].map((samples) => samples.map((sample) => sample[measure]));
  return { troupe, peer, unit: measure === 'mb' ? 'MB' : 'ms' };
}
