import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { plan } from '../jobs/planning/planner.js';
import { commandAgent } from '../support/command-agent.js';
import { configure } from '../support/modes.js';
import { commitAll } from '../support/repository.js';
import type { World } from '../support/world.js';

export const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

/** Every fenced block, by a name such as `members ts 2`. The first of a page's language has no number. */
export const blocks = new Map<string, string>();
for (const page of pages) {
  const counts = {};
  for (const node of fromMarkdown(readFileSync(page)).children) {
    if (node.type !== 'code' || node.lang === 'mermaid') continue;
    counts[node.lang] = (counts[node.lang] ?? 0) + 1;
    const name = `${basename(page, '.md')} ${node.lang} ${counts[node.lang]}`.replace(/ 1$/, '');
    blocks.set(name, `${node.value}\n`);
  }
}

/** The files that the examples name. */
export const PROJECT = {
  'README.md': 'A project.\n',
  'docs/guide.md': 'A guide.\n',
  'src/total.js': 'floor\n',
  'src/db.ts': 'process.env.DATABASE_URL\n',
  'test/run.sh': '[ "$1" != total ] || grep -q round src/total.js\n',
  'package.json': '{ "scripts": { "test": "sh test/run.sh" } }\n',
};

/** Gives the project an agent that can do, in a token way, whatever the examples ask of one. */
export function staff(here: World, settings = {}) {
  const tasks = ['export', 'guide'].map((id) => ({ id, description: `Write ${id}`, outputs: [`${id}.txt`] }));
  const write = (file: string) => ({
    phase: 'write',
    dispatches: [{ name: 'edit', goal: 'It is changed.', steps: 'Change it.', files: [file] }],
  });
  const read = { phase: 'read', dispatches: [{ name: 'look', goal: 'How is it done now?' }] };
  const fix = [
    read,
    { reproduction: 'sh test/run.sh total' },
    { ...write('src/total.js'), pattern: 'floor' },
    { done: 'It rounds.' },
  ];
  const replace = [read, write('src/reports/dates.js'), { done: 'It uses date-fns.' }];
  const agent = commandAgent(
    here,
    `if (role === 'planner') {
       const reply = ${JSON.stringify(plan(tasks))};
       if (prompt.includes('semicolons')) reply.contract.tasks[0].description = 'Use semicolons';
       return reply;
     }
     if (pack.stage === 'coordinate') {
       const made = process.env.OUTSIDE + '/moves-' + process.env.TROUPE_RUN;
       fs.appendFileSync(made, 'x');
       const isFix = prompt.includes('Fix the rounding bug');
       const moves = isFix ? ${JSON.stringify(fix)} : ${JSON.stringify(replace)};
       return moves[Math.min(fs.statSync(made).size, moves.length) - 1];
     }
     if (role === 'leaf' && task.endsWith('edit')) write(prompt.includes('dates.js') ? 'src/reports/dates.js' : 'src/total.js', 'round');
     else if (role === 'leaf' && ['export', 'guide'].includes(task)) for (const { file } of pack.outputs) write(file, pack.goal);
     if (task?.endsWith('pattern')) return { status: 'DONE', summary: 'It is nowhere else.', result: [] };
     return { status: 'DONE', summary: 'Done.', reply: 'Noted.', result: ['DATABASE_URL'], confidence: 1 };`,
  );
  configure(here, { ...agent.settings, ...settings });
  commitAll(here.dir);
}
