// The project and the person that the upgrade trial and the stored teams have in common.
import { fileURLToPath } from 'node:url';

export const AGENT = fileURLToPath(new URL('agent.js', import.meta.url));

/** A variable names the agent, so that no path gets into a stored plan. */
export const PROJECT = {
  'README.md': 'A project.\n',
  'troupe.yaml': `agents:
  scripted: { use: command, command: [sh, -c, 'exec node "$AGENT"'] }
default_agent: scripted
review: false
members:
  - { name: api, domain: the API, paths: [api] }
  - { name: db, domain: the tables, paths: [db] }
`,
};

const VERBS = {
  approval: 'approve',
  baseline: 'approve',
  repeat: 'approve',
  loan: 'approve',
  handback: 'handback',
  answer: 'answer',
  budget: 'resume',
  branch: 'resume',
};

/** What a person who wants the run accepted does about its report: `{ verb, task, waitsFor }`, or nothing at its end. */
export function nextAct(report) {
  const { status, tasks, goal } = report;
  if (goal?.state === 'waiting') return { verb: VERBS[goal.waitsFor], waitsFor: goal.waitsFor };
  if (goal?.state === 'failed') return { verb: 'retry' };
  if (status === 'accepted' || goal?.state === 'cancelled') return undefined;
  if (status === 'failed' || status === 'cancelled')
    return { verb: tasks.every(({ state }) => state === 'accepted') ? 'resume' : 'retry' };
  if (status !== 'waiting') return { verb: 'resume' };
  const waiting = tasks.flatMap((task) => [...(task.leaves ?? []), task]).find(({ state }) => state === 'waiting');
  const { waitsFor, id } = report.waitsFor ? report : waiting;
  const verb = VERBS[waitsFor] ?? 'resume';
  return { verb, waitsFor, task: verb === 'resume' ? undefined : id };
}
