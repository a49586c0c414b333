// A team with something in every view, and names as long as people really make them.
import { plan, planned, task } from '../jobs/planning/planner.js';
import { gate } from '../support/gate.js';
import { writes } from '../support/world.js';

export const OWNER = 'billing-and-invoice-reconciliation-platform';
const FOLDER = 'packages/billing/src/components/invoices/archived-by-fiscal-year';
export const TASK = 'migrate-archived-invoices-to-the-partitioned-ledger-with-rounding';
const GOAL = `Move the archived invoices to the partitioned ledger, and round every total to whole cents. ${'Keep the old export working for the auditors. '.repeat(4)}`;
const usage = { inputTokens: 123_456, outputTokens: 7890, usd: 0.42 };

const AGENT = `
const usage = ${JSON.stringify(usage)};
if (pack.remarks) write('docs/ledger.md', 'export const total0 = cents(0);\\n');
if (pack.remarks) return { status: 'DONE', replies: [{ remark: 1, changed: true, text: 'It is in cents now.' }], usage };
if (task?.startsWith('asks')) return { question: 'Should invoices from before 2019 be deleted, or only hidden?', usage };
if (role === 'member') return { reply: 'Totals are kept in whole cents. ' + 'The ledger rounds half to even. '.repeat(30), usage };
if (!pack.outputs?.length) return { status: 'DONE', result: /[ab].tsx/.test(task) ? 'yes' : 'no', warnings: ['Only its first half was read.'], usage };
for (const { file } of pack.outputs) write(file, Array.from({ length: 30 }, (_, n) => 'export const total' + n + ' = round(' + 'invoice.amount + '.repeat(n % 9) + n + ');').join('\\n'));
return { status: 'DONE', summary: 'Moved.', learned: ['Totals are whole cents in ' + pack.outputs[0].file], usage };`;

export async function scene() {
  const items = ['a', 'b', 'c'].map((name) => `${FOLDER}/${name}.tsx`);
  const terms = {
    owner: OWNER,
    acceptance_criteria: ['Every total is a whole number of cents.', 'No invoice is lost.'],
  };
  const tasks = [
    task(TASK, {
      ...terms,
      description: GOAL,
      outputs: [{ file: items[0] }],
      verification: [{ test_passes: 'seq 3' }],
    }),
    task('document-it', { depends_on: [TASK], outputs: [{ file: 'docs/ledger.md' }] }),
  ];
  const intent = { kind: 'feature', scope: 'billing', risk: 'high', ambiguities: ['Archived invoices are deleted.'] };
  const proposal = plan(tasks, { intent, usage });
  const here = planned([proposal, proposal], {
    otherwise: AGENT,
    files: Object.fromEntries(items.map((file) => [file, 'export const total0 = 0;\nexport const old = 1;\n'])),
    settings: {
      verification: [{ test_passes: 'test -f README.md' }],
      members: [{ name: OWNER, domain: 'Invoices, the ledger and all that the auditors read', paths: ['packages/**'] }],
    },
  });
  const team = await here.team();
  const held = await gate();

  const accepted = await team.goal(GOAL, { yes: true });
  const comment = { id: 'one', path: 'docs/ledger.md', line: 1, text: 'Why is this not in cents?' };
  await (await team.review()).comment(accepted.run, [comment], {});
  await team.resume({ run: accepted.run });
  await team.ask(OWNER, 'How are totals rounded?');
  await team.send(OWNER, { type: 'nonsense.nobody.handles' });
  const map = await team.map('Is {} covered by a test?', items, { synthesis: 'vote', yes: true });
  const proposed = await team.goal(GOAL);
  const stuck = await team.run({
    tasks: [
      writes(TASK, `${FOLDER}/ledger.ts`, { ...terms, verification: [{ manual: 'Read it with an auditor.' }] }),
      writes('fails', 'f.txt', { retries: 0, verification: [{ test_passes: 'seq 3000; false' }] }),
      task('asks-about-the-years-before-the-ledger', { kind: 'mission' }),
    ],
  });
  const many = Array.from({ length: 1000 }, (_, n) =>
    writes(`${FOLDER}/invoice-${n}.tsx`, `out/${n}.txt`, {
      owner: n % 2 ? OWNER : `team-${n % 7}`,
      depends_on: n === 0 ? [] : [`${FOLDER}/invoice-${Math.floor((n - 1) / 10)}.tsx`],
      ...(n === 0 && { run: `seq 500; ${held.wait}` }),
    }),
  );
  const large = await team.run({ project: 'a-thousand-invoices', max_tasks: 1000, tasks: many }, { wait: false });
  await held.reached();
  return {
    team,
    runs: { accepted: accepted.run, map: map.run, proposed: proposed.run, stuck: stuck.run, large: large.run },
    working: many[0].id,
  };
}
