// `node agent.js TASKS MS`: a `command` agent that takes MS for each call, its own start included.
// It plans a chain of TASKS tasks, each of which copies the file of the one before and adds a line.
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

const [tasks, ms] = process.argv.slice(2).map(Number);
const { TROUPE_ROLE: role, TROUPE_TASK: task, TROUPE_REPORT: report } = process.env;

const roles = {
  planner: () => ({
    level: tasks === 1 ? 'L1' : 'L2',
    reason: 'Each step needs the one before.',
    intent: { kind: 'feature', scope: 'The steps', risk: 'low', ambiguities: [] },
    contract: { tasks: Array.from({ length: tasks }, (_, index) => step(index + 1)) },
  }),
  leaf() {
    const n = Number(task.replace('step-', ''));
    writeFileSync(`${task}.txt`, `${n > 1 ? readFileSync(`step-${n - 1}.txt`, 'utf8') : ''}${task}\n`);
    return { status: 'DONE', summary: `Wrote ${task}.txt.` };
  },
  reviewer: () => ({ verdict: 'pass', findings: [] }),
};

function step(n) {
  return {
    id: `step-${n}`,
    description: `Write step-${n}.txt.`,
    depends_on: n > 1 ? [`step-${n - 1}`] : [],
    outputs: [{ file: `step-${n}.txt` }],
    acceptance_criteria: ['It has a line for each step so far.'],
    verification: [{ test_passes: `grep -qx step-${n} step-${n}.txt` }],
  };
}

readFileSync(0);
await setTimeout(ms - performance.now());
writeFileSync(report, JSON.stringify(roles[role]()));
