import { afterAll, expect, test } from 'vitest';
import { describeMap } from '../../src/cli/print/map.js';
import { commandAgent } from '../support/command-agent.js';
import { configure } from '../support/modes.js';
import { world } from '../support/world.js';
import { closeBrowser, follow, newPage, served } from './browser.js';

afterAll(closeBrowser);

test("shows a map's title, votes, warnings and items, as the terminal does", async (context) => {
  const page = await newPage(context);
  const folder = 'src/components/invoices/archived/by-the-year-in-which-they-were-paid';
  const files = ['a', 'b', 'c', 'd', 'e'].map((name) => `${folder}/${name}.tsx`);
  const here = world(Object.fromEntries(files.map((file) => [file, file])));
  const agent = commandAgent(
    here,
    `const isLast = task.endsWith('e.tsx');
    if (task.endsWith('d.tsx')) return { status: 'PARTIAL', result: 'no', remaining: ['its hooks'] };
    return { status: 'DONE', result: /[abc].tsx/.test(task) ? 'yes' : 'no', warnings: isLast ? ['<b>Half</b> read'] : [] };`,
  );
  configure(here, agent.settings);
  const team = await here.team();
  const report = await team.map('Is {} tested?', files, { synthesis: 'vote', yes: true });
  await page.goto(String(await served(team)));
  await page.getByRole('heading', { name: 'Is {} tested?' }).waitFor();
  const answer = page.getByRole('region', { name: 'The answer' });
  for (const line of ['3 for yes', '2 for no', `${files[4]}: <b>Half</b> read`, 'Not covered: its hooks']) {
    await answer.getByText(line).waitFor();
    expect(describeMap(report).join('\n')).toContain(line);
  }

  await follow(page, 'Graph');
  const name = page.getByRole('link', { name: `${files[0]}, accepted` }).locator('bdi');
  const overflow = await name.evaluate((text) => {
    const [inner, outer] = [text, text.parentElement].map((each) => each.getBoundingClientRect());
    return { start: inner.left < outer.left, end: inner.right > outer.right + 1 };
  });
  expect(overflow).toEqual({ start: true, end: false });
});
