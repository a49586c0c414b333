import { afterAll, expect, test } from 'vitest';
import { readDiff } from '../../src/team/watching/task-work.js';
import { checks } from '../scenarios/support.js';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { git } from '../support/repository.js';
import { world, writes } from '../support/world.js';
import { hosted } from '../team/runs/published.js';
import { closeBrowser, newPage, press, served } from './browser.js';

afterAll(closeBrowser);

const file = (page, name: string) => page.getByRole('region', { name, exact: true });
const linesOf = async (page, name: string) => {
  await file(page, name).getByRole('table').waitFor();
  return file(page, name).locator('tr > td:nth-child(3)').allTextContents();
};
const numbered = (count: number) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join('');

test('a reopened task shows all that it put on the branch, at work and afterwards, and nothing of others', async (context) => {
  const page = await newPage(context);
  const here = world();
  const held = await gate();
  const agent = commandAgent(
    here,
    `if (fs.existsSync('a.txt')) { write('a.txt', 'one\\ntwo\\n'); sh(${JSON.stringify(held.wait)}); }
    else { write('a.txt', 'one\\nbroken\\n'); write('b.txt', 'b\\n'); write('c.txt', 'c\\n'); }
    return { status: 'DONE', summary: 'Done.' };`,
  );
  const team = await here.team();
  const three = { id: 'three', description: 'Write three', outputs: ['a.txt', 'b.txt', 'c.txt'] };
  const first = writes('first', 'first.txt', checks('! grep -q broken a.txt'));
  const tasks = [first, { ...three, depends_on: ['first'] }, writes('last', 'last.txt', { depends_on: ['three'] })];
  const running = team.run({ ...agent.settings, tasks }, { solo: true });
  await held.reached();
  await page.goto(`${await served(team)}#/tasks?task=three&tab=diff`);
  expect(await linesOf(page, 'a.txt')).toEqual(['+one', '+two']);
  await page.getByText('3 files').waitFor();
  held.open();
  const { status, base, head } = await running;
  expect(status).toBe('accepted');
  expect((await team.diff('three')).trimEnd()).toBe(
    git(here.dir, 'diff', `${base}`, `${head}`, '--', ...three.outputs),
  );
});

test("shows odd files as git has them, whatever the user's settings", async (context) => {
  const page = await newPage(context);
  const odd = ':(glob)*é "x" <b>.txt';
  const here = world({
    '.gitattributes': '*.txt diff=mine\n',
    'ends.txt': 'one\n',
    'last.txt': 'one\n',
    'long.txt': numbered(100),
    'old name.txt': numbered(9),
    'run.sh': 'true\n',
    [odd]: '\na\n',
  });
  const settings = ['diff.external=false', 'diff.mine.textconv=rev', 'diff.noprefix=true', 'diff.context=0'];
  for (const setting of [...settings, 'diff.suppressBlankEmpty=true', 'color.ui=always', 'core.bigFileThreshold=2'])
    git(here.dir, 'config', ...setting.split('='));
  const agent = commandAgent(
    here,
    `write('cats and dogs.png', Buffer.from([0, 1, 2]));
    write('cr.txt', 'seen\\rhidden \\u202eevil\\u200b\\n');
    write('latin.txt', Buffer.from('caf\\xe9\\n', 'latin1'));
    write('ends.txt', 'one\\r\\n');
    write('last.txt', 'one');
    write('long.txt', fs.readFileSync('long.txt', 'utf8').replace('line 50', 'fifty'));
    write(${JSON.stringify(odd)}, '\\nb\\n');
    fs.symlinkSync('ends.txt', 'link');
    fs.renameSync('old name.txt', 'new name.txt');
    fs.chmodSync('run.sh', 0o755);
    return { status: 'DONE', summary: 'Done.' };`,
  );
  const team = await here.team();
  await team.run(
    { ...agent.settings, tasks: [{ id: 'odd', description: 'Odd', allowed_paths: ['**'], outputs: ['cr.txt'] }] },
    { solo: true },
  );
  await page.goto(`${await served(team)}#/review`);

  expect(await linesOf(page, 'cr.txt')).toEqual(['+seenCRhidden U+202EevilU+200B']);
  expect(await linesOf(page, 'latin.txt')).toEqual(['+caf\\xE9']);
  expect(await linesOf(page, 'ends.txt')).toEqual(['-one', '+oneCR']);
  expect(await linesOf(page, 'last.txt')).toEqual(['-one', '+oneno newline at end of file']);
  expect(await linesOf(page, odd)).toEqual([' ', '-a', '+b']);
  expect(await linesOf(page, 'link')).toEqual(['+ends.txt']);
  const tags = (name: string) => file(page, name).locator('header .tag').allTextContents();
  expect(await tags('link')).toEqual(['new', 'link']);
  expect(await tags('cats and dogs.png')).toEqual(['new', 'binary']);
  expect(await tags('run.sh')).toEqual(['plain file → executable']);
  await file(page, 'new name.txt').getByText('old name.txt → new name.txt').waitFor();
  expect(await linesOf(page, 'long.txt')).toHaveLength(8);
  await file(page, 'long.txt').getByRole('button', { name: '↑ 20 more' }).first().click();
  await page.getByRole('cell', { name: 'line 27', exact: true }).waitFor();
  await press(page, 'Show 47 unchanged lines');
  await page.getByRole('row', { name: /^100 100.*line 100/ }).waitFor();
});

test('lists every file of a huge change, and reaches any line of it', async (context) => {
  const page = await newPage(context);
  const here = world();
  const { team, hosting } = await hosted(here, false);
  const run = `seq 200000 > big.txt; head -c 3000000 /dev/zero | tr '\\0' x > line.txt; mkdir many; for n in $(seq 3000); do echo $n > many/$n; done; echo end > z.txt`;
  await team.run({ tasks: [{ id: 'huge', description: 'Huge', run, allowed_paths: ['**'] }] }, { solo: true });
  await page.goto(`${await served(team)}#/review`);
  await page.getByText('3,003 files +203,002 −0').waitFor();
  await file(page, 'big.txt').getByRole('button', { name: 'big.txt' }).click();
  await page.getByText('Rows 1–1,000 of 200,000').first().waitFor();
  await page.getByLabel('Go to line').first().fill('199999');
  await page.keyboard.press('Enter');
  await page.getByRole('cell', { name: '+199999' }).waitFor();
  const rest = await page.getByRole('link', { name: '2,998,000 more bytes' }).getAttribute('href');
  expect(await (await fetch(new URL(`${rest}`, page.url()))).text()).toHaveLength(3_000_000);
  await page.getByLabel('Find a file').fill('z.t');
  expect(await linesOf(page, 'z.txt')).toEqual(['+end']);

  expect(await team.diff()).toMatch(/\+end\n$/);
  const limit = { maxBytes: 1000 };
  const { files, filesLeftOut } = await readDiff(hosting.session, 'huge', {}, limit);
  expect([files.length, filesLeftOut]).toEqual([1000, 2003]);
  expect((await readDiff(hosting.session, 'huge', {}, { ...limit, file: 'z.txt' })).diff).toMatch(
    /^diff --git a\/z.txt.*\+end\n$/s,
  );
});
