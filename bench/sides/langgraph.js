// LangGraph with a SQLite checkpointer. Each workload is written with both of its APIs, and the faster one counts.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Annotation, END, entrypoint, Send, START, StateGraph, task } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { CHAINS, JOIN_MS, range, repeat, sum, timed } from '../measure.js';

const State = Annotation.Root({ done: Annotation({ reducer: (a, b) => a + b, default: () => 0 }) });
const one = () => ({ done: 1 });
const empty = task('empty', () => 1);
const wait = task('wait', (ms) => sleep(ms, 1));

export function graph(options) {
  const waitFor = (ms) => () => sleep(ms, one());
  return timeRuns(options, CHAINS.flat().length + 1, {
    // In one flat graph each step would wait for the slowest of its round.
    graph() {
      const whole = new StateGraph(State).addNode('join', waitFor(JOIN_MS));
      for (const [c, chain] of CHAINS.entries()) {
        const steps = new StateGraph(State).addSequence(chain.map((ms, s) => [`s${s}`, waitFor(ms)]));
        whole.addNode(`c${c}`, steps.addEdge(START, 's0').compile()).addEdge(START, `c${c}`);
      }
      return whole.addEdge(
        CHAINS.map((_, c) => `c${c}`),
        'join',
      );
    },
    async functions() {
      const inTurn = async (chain) => {
        let done = 0;
        for (const ms of chain) done += await wait(ms);
        return done;
      };
      return sum(await Promise.all(CHAINS.map(inTurn))) + (await wait(JOIN_MS));
    },
  });
}

export function chain(options) {
  const { size } = options;
  return timeRuns(options, size, {
    graph: () =>
      new StateGraph(State)
        .addNode('step', one)
        .addEdge(START, 'step')
        .addConditionalEdges('step', ({ done }) => (done < size ? 'step' : END)),
    async functions() {
      let done = 0;
      for (const _ of range(size)) done += await empty();
      return done;
    },
  });
}

export function fanOut(options) {
  const { size } = options;
  return timeRuns(options, size + 1, {
    graph: () =>
      new StateGraph(State)
        .addNode('item', one)
        .addNode('join', one)
        .addConditionalEdges(START, () => range(size).map(() => new Send('item', {})))
        .addEdge('item', 'join'),
    functions: async () => sum(await Promise.all(range(size).map(() => empty()))) + (await empty()),
  });
}

async function timeRuns({ dir, runs, flush, api }, steps, { graph, functions }) {
  const checkpointer = SqliteSaver.fromConnString(join(dir, 'checkpoints.db'));
  checkpointer.db.pragma('journal_mode = WAL');
  checkpointer.db.pragma(`synchronous = ${flush ? 'FULL' : 'NORMAL'}`);
  const program =
    api === 'graph'
      ? graph().compile({ checkpointer })
      : entrypoint({ name: 'bench', checkpointer }, async () => ({ done: await functions() }));
  return repeat(runs, (run) =>
    timed(async () => {
      const config = { configurable: { thread_id: `run-${run}` }, durability: 'sync', recursionLimit: steps + 10 };
      assert.equal((await program.invoke({ done: 0 }, config)).done, steps);
    }),
  );
}
