export const SLOW_RELAY = 'relay-c';
export const RELAYS = ['relay-a', 'relay-b', SLOW_RELAY];
export const TOKENS_PER_CALL = 50_000;
/** What a run may spend until its user says more: one of its two calls of an agent. */
export const FIRST_BUDGET = TOKENS_PER_CALL;

const WHO = '$TROUPE_RUN $TROUPE_TASK $TROUPE_ATTEMPT $CLONE';
// No two executions write the same, so the branch shows which one landed.
const WRITE = `echo "${WHO} $$" > "$TROUPE_TASK.txt"`;

/** A task whose worker waits, and then writes its file. */
export function task(id, seconds, more = {}) {
  const run = `echo "started ${WHO} $$" >> "$TRACE"; sleep ${seconds} && ${WRITE} && echo "ended ${WHO} $$" >> "$TRACE"`;
  return { id, description: `Write ${id}.txt`, outputs: [{ file: `${id}.txt` }], run, retries: 5, ...more };
}

/** The project's check. It refuses the first attempt at `second`, and leaves word of each tree that it really passed. */
export const verification = [
  { test_passes: '! grep -qs " second 1 " second.txt && echo "checked $(git rev-parse HEAD^{tree})" >> "$TRACE"' },
];

/** One of each thing that the rules speak of: commands, a dependency, paid calls of an agent, and a side effect. */
export function contract() {
  const report = { status: 'DONE', summary: 'Done.', usage: { inputTokens: TOKENS_PER_CALL, outputTokens: 0 } };
  const agent = `echo "called ${WHO}" >> "$TRACE"; echo '${JSON.stringify(report)}' > "$TROUPE_REPORT"; ${WRITE}`;
  const paid = (id) => task(id, 0, { run: undefined, agent: 'paid' });
  const effect = {
    id: 'effect',
    description: '[side-effect] Do what must not be done twice',
    run: `echo "effect ${WHO}" >> "$TRACE"; sleep 0.5`,
    verification: [{ test_passes: 'true' }],
  };
  return {
    tasks: [task('first', 1), task('second', 1, { depends_on: ['first'] }), paid('left'), paid('right'), effect],
    agents: { paid: { use: 'command', command: ['sh', '-c', agent] } },
    budget: { tokens: FIRST_BUDGET },
    review: false,
    verification,
  };
}
