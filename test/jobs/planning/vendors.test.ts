import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { needsAgent, scriptedAgent } from '../../support/agents.js';
import { callTool, inOrder, report, run, scriptedModel, write } from '../../support/model.js';
import { slowTest } from '../../support/needs.js';
import { git } from '../../support/repository.js';
import { world } from '../../support/world.js';
import { plan, task } from './planner.js';

/** With each program's own tool, which is where its permissions apply. */
const READS = {
  claude: (file_path: string) => callTool('Read', { file_path }),
  codex: (file: string) => run(`cat ${file}`),
  gemini: (file_path: string) => callTool('read_file', { file_path }),
  opencode: (filePath: string) => callTool('read', { filePath }),
  // Over ACP, Gemini CLI takes no second folder for its file tools.
  acp: (file: string) => run(`cat ${file}`),
  'openai-compatible': (file_path: string) => callTool('read_file', { file_path }),
};

slowTest.for(Object.keys(READS) as (keyof typeof READS)[])(
  'as the planner, %s reads an attached file, makes the change and runs a test, and nobody is asked',
  async (kind, context) => {
    needsAgent(kind, context);
    const model = await scriptedModel(
      inOrder(
        ({ prompt }) => READS[kind](/`(\S*attached\/wish\.txt)`/.exec(prompt)?.[1] ?? ''),
        write('a.txt', 'a\n'),
        run('test -s a.txt && echo it-passes'),
        report(plan([task('a')], { done: true })),
      ),
    );
    const settings = { agents: { coder: scriptedAgent(kind, model) }, default_agent: 'coder', review: false };
    const place = world({ 'troupe.yaml': stringify(settings) });
    const wish = join(place.outside, 'wish.txt');
    writeFileSync(wish, 'the-first-letter');
    const ended = await (await place.team()).goal('write the letter', { attach: [wish], yes: true });
    expect(ended).toMatchObject({ status: 'accepted', goal: { proposal: { edits: { files: ['a.txt'] } } } });
    expect(git(place.dir, 'diff', '--name-only', 'main', `${ended.branch}`)).toBe('a.txt');
    expect(model.turns.at(-1)?.results.join()).toMatch(/the-first-letter.*it-passes/s);
  },
);
