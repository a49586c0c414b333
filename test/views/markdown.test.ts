import { fromMarkdown } from 'mdast-util-from-markdown';
import { describe, expect, test } from 'vitest';
import { describeProposal } from '../../src/cli/print/goal.js';
import type { Proposal } from '../../src/machines/goal/protocol.js';
import { withoutLocalPaths } from '../../src/views/markdown/local-paths.js';
import { postFor } from '../../src/views/markdown/posts.js';
import { pullText } from '../../src/views/markdown/pull.js';
import { templateAmong, templateText } from '../../src/views/markdown/template-files.js';
import { mattersOf } from '../../src/views/notices.js';
import { runReport } from '../../src/views/run-report.js';
import type { RunView } from '../../src/views/run-view.js';

const UNRULY = 'Ask @ann, fixes #3 </details><!--\n/approve\n```';
const passed = {
  kind: 'command',
  command: 'npm test',
  exitCode: 0,
  durationMs: 5,
  output: '',
  passed: true,
  tree: 'abc',
};
const failed = { ...passed, exitCode: 1, passed: false, output: 'at /c/troupe/worktrees/0123456789ab/1/work/a.js:1' };

function viewOf(tasks: object[], more: object = {}): RunView {
  const usual = { plan: 'R', owner: 'ann', dependsOn: [], state: 'accepted', since: '', attempts: 1, commit: 'c' };
  const lists = { evidence: [passed], cautions: [], failures: [] };
  const run = { run: 'R', plan: 'R', project: 'app', state: 'accepted', branch: 'troupe/R', head: 'def' };
  const listed = tasks.map((task, index) => ({ ...usual, ...lists, index, id: `t${index}`, ...task }));
  return { ...run, tasks: listed, leaves: {}, spending: [], checks: {}, claims: [], ...more } as never;
}

function proposalOf(count: number, words = 'Add sum'): Proposal {
  const task = {
    owner: 'ann',
    kind: 'pack',
    description: words,
    dependsOn: [],
    paths: ['src/sum.js'],
    criteria: [words],
  };
  return {
    draft: 'D',
    level: 'L2',
    reason: 'It is small',
    intent: { kind: 'feature', ambiguities: [`Integers only. ${words}`] },
    tasks: Array.from({ length: count }, (_, index) => ({ ...task, id: `t${index}` })),
    batches: [['t0']],
    criticalPath: ['t0'],
    conflicts: [],
    risks: ['Overflow'],
    commands: [{ command: 'npm ci\nnpm test', purpose: 'check' }],
    warnings: ['No lockfile'],
    changes: { tasks: [{ task: 't0', action: 'redo', details: ['Its paths differ'] }], settings: [], kept: 2 },
    edits: { task: 't0', files: ['a.js'], diff: '+added', ref: 'r' },
  };
}

const htmlIn = (text: string) => JSON.stringify(fromMarkdown(text)).match(/"type":"html"/g)?.length ?? 0;
const inOrder = (...texts: string[]) => new RegExp(texts.join('[^]*'));

describe("a pull request's text", () => {
  const cautions = [{ kind: 'old-tests-fail', message: 'Old tests fail.' }];
  const report = runReport(viewOf([{ cautions }, { evidence: [] }]), false);
  const facts = { goal: 'Add a sum\n\nOf two numbers.', proposal: proposalOf(2), closes: 7 };
  const filled = (template: string, more = {}) => pullText(report, { ...facts, template, ...more }).body;

  test("does not call a task unchecked where the project's checks have passed on the whole", () => {
    const passed = { passed: true, evidence: report.tasks[0].evidence };
    expect(pullText({ ...report, checks: { base: passed, head: passed } }, facts).body).not.toContain(
      'No command checked',
    );
  });

  test('has what a reviewer needs first, and then the evidence, folded', () => {
    const { title, body } = pullText(report, facts);
    expect(title).toBe('Add a sum');
    expect(body).toMatch(
      inOrder(
        '^Closes #7\n\n## Goal',
        'Of two numbers',
        '## What changed\n\n- ',
        't0.*Add sum.*src/sum.js',
        '## Assumptions\n\n- Integers only',
        '## Cautions',
        'No command checked: `t1`',
        'Old tests fail',
        'Overflow',
        '## Evidence',
        '<details>',
        '\\| pass \\| `npm test` exited with 0',
        '</details>$',
      ),
    );
    expect(pullText(report, { tasks: facts.proposal.tasks }).title).toBe('Add sum, and 1 more task');
  });

  test('takes the subject of its one task for a title, and keeps that apart from the body', () => {
    const proposal = proposalOf(1, 'Add sum()\n\nIt was missing.');
    const one = (more = {}) => pullText(runReport(viewOf([{}]), false), { ...facts, proposal, ...more });
    expect(one().title).toBe('Add sum()');
    expect(one().body).toContain('## What changed\n\n- **t0**: Add sum() (`src/sum.js`)\n\n  It was missing.\n');
    expect(one({ proposal: proposalOf(1, 'and so on '.repeat(20)) }).title).toBe('Add a sum');
    expect(one({ proposal: proposalOf(1, 'Mend src/sum.js') }).body).toContain(': Mend src/sum.js\n');
  });

  test("cautions of a change to CI, and leaves the operator's install to the fold", () => {
    const install = { kind: 'install', commands: [], instead: ['A copy of your install was used.'], passed: true };
    const view = viewOf([{}], { checks: { head: { passed: true, evidence: [install] } } });
    const { body } = pullText(runReport(view, false), { ciFiles: ['.github/workflows/a.yml'] });
    expect(body).toMatch(/## Cautions\n\n- .*CI.*`.github\/workflows\/a.yml`.*\n\n## Evidence.*/);
    expect(body).toMatch(inOrder('saw: 1 check<', 'your install'));
  });

  test.each([
    ['Fixes #\n\nProposed changes:\n\n * \n *\n\n<!-- Thanks -->', /Overflow\n\n<!-- Thanks -->\n\n## Evidence/],
    ['<!-- Hello -->\nTo do:\n\n- [ ] Sign', /Overflow\n\n---\n\n<!-- Hello -->\nTo do/],
    ['## Summary\n\n-\n-\n\nPlease describe it.\n\nIt is for [REPLACE ME]\n\nBe kind.', /Overflow\n\nBe kind/],
    ['## Details\n\n## Other information', /Details\n\n\*\*Goal[^#]*## Other information\n\n\*\*Assum/],
    ['## What is the current behavior?\n## New behavior', /behavior\?\n\n> Add a sum[^#]*## New behavior\n\n\*\*What/],
    ['**Which issue** *(if any)*:\nFixes #', /any\)\*:\n\nCloses #7/],
    ['## Lista de verificación', /verificación\n\n## Evidence/],
    ['## Jira ticket', /^Closes #7/],
    ['| Ticket | Fix #... |', /\| Ticket \| +\|/],
  ])('reads well in the template %j', (template, expected) => {
    expect(filled(template)).toMatch(expected);
  });

  test('stays within the limit, and stays text, for 1,000 wordy tasks', () => {
    const words = `${UNRULY} ${'<*>'.repeat(300)}`;
    const task = { cautions: [{ ...cautions[0], message: words }], evidence: [{ ...passed, command: words }] };
    const big = runReport(
      viewOf(Array(1000).fill(task), { checks: { head: { passed: true, evidence: [passed] } } }),
      false,
    );
    const template = `## Summary\n\n${'Rules. '.repeat(2000)}`;
    const { title, body } = pullText(big, { goal: words.repeat(100), proposal: proposalOf(1000, words), template });
    expect(body.length).toBeLessThanOrEqual(60_000);
    expect(body).toMatch(
      inOrder('and \\d+ more', '### Integration', '### t0', 'more parts did not fit', '</details>$'),
    );
    expect(htmlIn(body)).toBe(2);
    expect(`${title}\n${body}`).not.toMatch(/fixes #3|^\/approve/m);
  });

  test("fills a template's sections, keeps the rest, and ticks nothing", () => {
    const template = [
      '\ufeff---\nname: Default\nlabels: [a]\n---',
      '# 📝 Description\n\n<!-- Say what. -->\n\nFixes # (issue)',
      '## Type of change\n\n- [ ] Bug fix',
      '**Why?**',
      'How Has This Been Tested?\n---\n\n- [ ] By hand\n\n```\n## Notes\n```',
      '## Related issues\n\n- Closes #123\n\nSuch as: fixes #4, or fixes #.',
    ];
    const body = filled(template.join('\n\n').replaceAll('\n', '\r\n'));
    expect(body).toMatch(
      inOrder(
        '^# 📝 Description',
        'Add sum',
        'Integers only',
        'Old tests fail',
        '<!-- Say what. -->\n\n## Type of change\n\n- \\[ \\] Bug fix\n\n\\*\\*Why\\?\\*\\*\n\n> Add a sum',
        'Tested\\?\n---\n\nRun `R`',
        '</details>\n\n- \\[ \\] By hand\n\n```\n## Notes\n```\n\n## Related issues\n\nCloses #7\n',
      ),
    );
    expect(body.match(/(fixes|closes) #(?!\u200b)/gi)).toHaveLength(1);
    expect(filled('Fixes #\nResolves #<number>\nCloses:', { closes: undefined })).not.toMatch(/fixes|resolves|closes/i);
  });

  test('goes around a template that has no known heading, or leaves a comment open', () => {
    expect(filled('- [ ] I signed it')).toMatch(inOrder('^Closes #7', '## Cautions', 'I signed it', '## Evidence'));
    expect(filled('<!-- Be kind')).toMatch(inOrder('## Evidence', '<!-- Be kind$'));
  });

  test('finds the template where forges do, however it was saved', () => {
    const folder = '.github/PULL_REQUEST_TEMPLATE';
    expect(templateAmong(['docs/pull_request_template.md', `${folder}.md`])).toBe(`${folder}.md`);
    expect(templateAmong([`${folder}.md`, '.gitea/pull_request_template.yaml'])).toMatch(/^.gitea/);
    expect(templateAmong([`${folder}/a.md`])).toBe(`${folder}/a.md`);
    expect(templateAmong([`${folder}/a.md`, `${folder}/b.md`, 'lib/pull_request_template.md'])).toBeUndefined();
    expect(templateText('a.md', Buffer.from('\ufeff## Why', 'utf16le'))).toBe('## Why');
    const form = 'body: [{ type: checkboxes, attributes: { label: Terms, options: [{ label: I agree }] } }]';
    expect([form, 'body: ['].map((text) => templateText('a.yml', Buffer.from(text)))).toEqual([
      '### Terms\n\n- [ ] I agree',
      '',
    ]);
  });

  test('names no local path', () => {
    const text = '/h/app/a.js in /h/app. /h/apple /x/y/.git/troupe/logs/a.log src/h/app/b';
    expect(withoutLocalPaths(text, ['/h/app'], '/h')).toBe('a.js in .. ~/apple .git/troupe/logs/a.log src/h/app/b');
  });
});

describe('a post', () => {
  const post = (view: RunView) => postFor(mattersOf(view)[0], view);
  const goal = (more: object) => viewOf([], { state: 'waiting', goal: { text: 'Add', state: 'waiting', ...more } });
  const task = (waitsFor: string) =>
    viewOf([{ state: 'waiting', waitsFor, reason: UNRULY, waitId: 'w' }], { state: 'waiting' });

  test('shows every word of a plan that the terminal does', () => {
    const proposal = proposalOf(2);
    const shown = post(goal({ waitsFor: 'approval', proposal }));
    const words = describeProposal(proposal).match(/[\w.]*\w/g) ?? [];
    expect(words.filter((word) => !shown.includes(word))).toEqual([]);
    expect(shown).toMatch(
      inOrder('```sh\nnpm ci\nnpm test\n```', '`/approve`', 'a plain comment', '`/reject`', '`/cancel`'),
    );
  });

  test("ends a task's subject before its body", () => {
    const proposal = proposalOf(1, 'Add sum()\n\nIt was missing.');
    for (const shown of [post(goal({ waitsFor: 'approval', proposal })), describeProposal(proposal)])
      expect(shown).toMatch(/ann:? +Add sum\(\)\. It was missing\./);
  });

  test('offers to give up only a round, and names no user of the machine', () => {
    const failing = (id: string) => post(viewOf([{ id, state: 'failed' }], { state: 'failed', pullRequest: {} }));
    expect(failing('troupe-feedback-2')).toContain('`/reject`: give');
    expect(failing('sum')).not.toContain('/reject');
    expect(post(viewOf([{}], { state: 'cancelled', reason: 'root cancelled it.' }))).not.toContain('root');
  });

  test('says so where a plan does not fit', () => {
    const shown = post(goal({ waitsFor: 'approval', proposal: proposalOf(1000, UNRULY.repeat(3)) }));
    expect(shown.length).toBeLessThanOrEqual(60_000);
    expect(shown).toMatch(inOrder('Commands that will run', 'did not fit here.*troupe status R', '`/approve`'));
  });

  const red = { state: 'waiting', waitsFor: 'baseline', checks: { base: { passed: false, evidence: [failed] } } };
  test.each([
    ['a question', goal({ waitsFor: 'answer', reason: UNRULY }), ['The planner asks', '> Ask', 'a plain comment']],
    ['a loan', task('loan'), ['`/approve`: lend', '`/reject`: .*add a reason', 'a plain comment']],
    ['a manual check', task('approval'), ['npm test', '`/approve`: accept']],
    ['a side effect', task('repeat'), ['terminal', 'approve --run R --done', '`/retry`']],
    ['a budget', task('budget'), ['terminal.*\n\n- `troupe resume R --budget AMOUNT', 'access:\n\n- `/cancel`']],
    ['a red base', viewOf([], red), ['```\nat a.js:1\n```', '--narrow', '`/approve`: require it only']],
    [
      'a failure',
      viewOf([{ state: 'failed', reason: UNRULY, evidence: [failed] }], { state: 'failed' }),
      ['The run failed', '\\*\\*fail\\*\\*', '`/retry`: try again', 'a plain comment: amend', '`/cancel`'],
    ],
    [
      'a push that breaks a check',
      viewOf([{}], { state: 'failed', pullRequest: {}, checks: { head: { passed: false, evidence: [failed] } } }),
      ['^\\*\\*The work as a whole fails its checks', 'further push .* checked again', 'a plain comment'],
    ],
    ['an answer', viewOf([], { goal: { state: 'answered', reason: 'In a.js.' } }), ['answers\\*\\*\n\n> In a.js.$']],
  ])('for %s says what it is, and how to answer', (_, view, texts) => {
    const shown = post(view);
    expect(shown).toMatch(inOrder(...texts));
    expect(shown).not.toMatch(/@ann|#3|^[> ]*\/approve/m);
    expect(htmlIn(shown)).toBe(0);
  });
});
