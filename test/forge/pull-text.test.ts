import { expect, test } from 'vitest';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { world, writes } from '../support/world.js';

test("an amended run's text has its first goal and the base's template, and its commits close nothing", async () => {
  const first = task('a', { description: 'Fixes #3 for @ann', verification: [{ test_passes: 'test -s a.txt' }] });
  const assuming = (assumed: string) => ({ intent: { kind: 'feature', risk: 'low', ambiguities: [assumed] } });
  const place = planned([plan([first], assuming('Lower case')), plan([first, task('gh-4')], assuming('In English'))], {
    files: {
      '.github/PULL_REQUEST_TEMPLATE.md': '## Summary\r\n\r\nFixes #\r\n\r\n## Checklist\r\n\r\n- [ ] Signed\r\n',
    },
    settings: { forge: { token_env: 'ROBOT' } },
  });
  place.env.ROBOT = 'made*up*token';
  const team = await place.team();
  await team.goal(`Write the letters\n\nIn ${place.dir}/a.txt, not ${place.env.ROBOT}.`, { yes: true });
  const { status, branch } = await team.amend('Add another', { yes: true });
  expect(status).toBe('accepted');
  writeFiles(place.dir, { '.github/PULL_REQUEST_TEMPLATE.md': 'Not committed' });

  const [whole, part] = await Promise.all([[], ['a']].map((id) => place.troupe('evidence', ...id, '--markdown')));

  const order = ['^## Summary', 'Write the letters', 'In a.txt, not .{0,2}hidden', 'Add another', 'Write gh-'];
  expect(whole.stdout).toMatch(
    new RegExp([...order, 'Lower case', 'In English', '- \\[ \\] Signed', '<details>'].join('[^]*')),
  );
  expect(whole.stdout).not.toContain(place.dir);
  expect(part.stdout).toMatch(/^## Evidence.*### a.*test -s a.txt/s);
  expect(part.stdout).not.toMatch(/gh-|Summary/);
  const messages = git(place.dir, 'log', '--format=%B', `main..${branch}`);
  expect(messages + whole.stdout).not.toMatch(/#3|@ann| gh-4|Fixes #$/m);
  expect(messages.replaceAll('\u200b', '')).toMatch(/Troupe-Task: gh-4.*Fixes #3 for @ann/s);
});

test('the text names the files that a task changed, not those that it might have, and cautions of CI', async () => {
  const w = world();
  const contract = w.contract({ tasks: [writes('a', 'Jenkinsfile', { allowed_paths: ['Jenkinsfile', 'spare.txt'] })] });
  await w.troupe('run', '--solo', contract);
  const { stdout } = await w.troupe('evidence', '--markdown');
  expect(stdout).toMatch(/## Cautions\n\n- .*CI.*`Jenkinsfile`/);
  expect(stdout.split('## Evidence')[0]).not.toContain('spare.txt');
});

test("a person's own contract may close an issue", async () => {
  const w = world();
  const contract = w.contract({ tasks: [writes('a', 'a.txt', { description: 'Fixes #3' })] });
  const { json } = await w.troupe('run', '--solo', '--json', contract);
  expect(git(w.dir, 'log', '-1', '--format=%s', json.branch)).toBe('Fixes #3');
});
