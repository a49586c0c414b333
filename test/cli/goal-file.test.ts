import { expect, test } from 'vitest';
import { plan, planned, task, traces } from '../jobs/planning/planner.js';
import { writeFiles } from '../support/scratch.js';
import { states } from '../support/world.js';

const LIST = '\ufeff- [ ] Add a.txt\r\n- [ ] Add b.txt\r\n';
const letters = () => [plan([task('a'), task('b')])];

test('a plain list is refused with the command that gives it to the planner, and that command runs it', async () => {
  const place = planned(letters(), { files: { 'my plan.md': LIST, 'notes.txt': 'First: a. Then: b.' } });
  for (const [file, word] of [
    ['my plan.md', "'my plan.md'"],
    ['notes.txt', 'notes.txt'],
  ]) {
    for (const words of [['run', file], [file]]) {
      const { code, stderr } = await place.troupe(...words);
      expect([code, stderr]).toEqual([2, expect.stringContaining(`\`troupe --goal-file ${word}\``)]);
    }
  }
  expect(place.prompts()).toEqual([]);
  const { json } = await place.troupe('--goal-file', 'my plan.md', '--yes', '--json');
  expect(states(json)).toEqual({ a: 'accepted', b: 'accepted' });
  expect(place.prompts()).toEqual([expect.stringContaining('- [ ] Add a.txt\n- [ ] Add b.txt')]);
});

test('`plan --goal-file` only plans, and the planner is told of a project in a subfolder', async () => {
  const place = planned(letters(), { files: { 'web/package.json': '{}', 'web/todo.md': LIST } });
  const { json } = await place.troupe('-C', 'web', 'plan', '--goal-file', 'todo.md', '--json');
  expect(states(json)).toEqual({ a: 'pending', b: 'pending' });
  expect(place.prompts()).toEqual([expect.stringContaining('the project in web/')]);
});

test('a goal file and an attached one are not among the changes that workers will not see', async () => {
  const place = planned(letters());
  writeFiles(place.dir, { 'goal.md': LIST, 'spec.md': 'In blue.', 'other.txt': '' });
  const { stderr } = await place.troupe('plan', '--goal-file', 'goal.md', '--attach', 'spec.md');
  expect(stderr).toContain('uncommitted changes (other.txt)');
});

test('`plan` takes a file of prose for a goal, and a long one reaches the planner as a file and no event', async () => {
  const place = planned(letters(), {
    files: { 'spec.md': `# Letters\n\n${'Write them well. '.repeat(20_000)}The end.` },
    before: `write(process.env.OUTSIDE + '/read', fs.readFileSync(/are in \`(.*?)\`/.exec(prompt)[1], 'utf8').slice(-9));`,
  });
  const { code, json, stdout } = await place.troupe('plan', 'spec.md', '--json');
  expect([code, states(json)]).toEqual([0, { a: 'pending', b: 'pending' }]);
  expect(traces(place, 'read')).toEqual(['The end.']);
  expect(Math.max(stdout.length, place.prompts()[0].length)).toBeLessThan(15_000);
});

test('faulty YAML and JSON are refused alike with and without it, and reach no model', async () => {
  const files = {
    'a.yaml': 'tasks:\n  - id: [a\n',
    'b.json': '{ "tasks": [',
    'c.jsonl': '{"id": "a", \n',
    contract: '{ "tasks": [{ "id": ',
  };
  const place = planned(letters(), { files });
  for (const file of Object.keys(files)) {
    const [run, goal] = await Promise.all([place.troupe('run', file), place.troupe('--goal-file', file)]);
    expect([run.code, goal.code, goal.stderr]).toEqual([2, 2, run.stderr]);
    expect(run.stderr).not.toContain('--goal-file');
  }
  expect(place.prompts()).toEqual([]);
});

test('a file that is no goal is refused with the cause', async () => {
  const files = {
    'empty.md': ' \n',
    'nul.md': 'a\0b',
    'picture.png': Buffer.from([0x89, 0x50, 0xff]),
    'long.md': 'word '.repeat(200_001),
    'huge.md': 'word '.repeat(2_000_000),
    'sound.json': JSON.stringify({ tasks: [task('a')] }),
  };
  const place = planned(letters(), { files });
  for (const [words, cause] of [
    [['absent.md'], 'absent.md does not exist'],
    [['.'], 'it is a folder'],
    [['empty.md'], 'empty.md is empty'],
    [['nul.md'], 'not UTF-8 text'],
    [['picture.png'], 'not UTF-8 text'],
    [['long.md'], /limit is 1000000.*Carry out the plan in long\.md/],
    [['huge.md'], 'too large for a goal'],
    [['sound.json'], '`troupe run sound.json`'],
    [['long.md', 'do it well'], 'Leave out either'],
    [['long.md', 'run'], 'does not go with `run`'],
  ] as const) {
    const { code, stderr } = await place.troupe('--goal-file', ...words);
    expect([code, stderr]).toEqual([2, expect.stringMatching(cause)]);
  }
  expect(place.prompts()).toEqual([]);
});
