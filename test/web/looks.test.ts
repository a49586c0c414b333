// With TROUPE_TEST_PICTURES set to a folder, this also saves a picture of every view there, in both themes.
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { slowTest } from '../support/needs.js';
import { closeBrowser, newPage, served } from './browser.js';
import { OWNER, scene, TASK } from './scene.js';

afterAll(closeBrowser);

const pictures = process.env.TROUPE_TEST_PICTURES;
const SIZES = [
  { width: 390, height: 720 },
  { width: 1024, height: 768 },
  { width: 1700, height: 1000 },
];

/** Runs in the page. */
function unreadable() {
  const faults: string[] = [];
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push(`the page is ${scrollWidth} px wide`);
  for (const element of document.querySelectorAll<HTMLElement>('body :not(.unseen, option)')) {
    const text = [...element.childNodes]
      .flatMap((node) => (node instanceof Text ? node.data : []))
      .join('')
      .trim();
    if (text.length < 8 || !element.checkVisibility({ contentVisibilityAuto: true })) continue;
    const { width } = element.getBoundingClientRect();
    if (width < 30 && !element.closest('.lane, .unseen'))
      faults.push(`"${text.slice(0, 30)}" has ${Math.round(width)} px`);
  }
  for (const part of document.querySelectorAll<HTMLElement>('.panel, .work, .sheet')) {
    const { className, offsetHeight, scrollHeight, scrollWidth, clientWidth } = part;
    if (offsetHeight < 200) faults.push(`${className} is ${offsetHeight} px high`);
    if (className === 'panel' && scrollHeight > 4000) faults.push(`the panel holds ${scrollHeight} px`);
    if (scrollWidth > clientWidth + 1) faults.push(`${className} scrolls sideways`);
  }
  return [...new Set(faults)].slice(0, 5);
}

slowTest(
  'every view can be read at every width, with long names and with 1,000 tasks',
  { timeout: 900_000 },
  async (context) => {
    const page = await newPage(context);
    const { team, runs, working } = await scene();
    const ofRun = (name: keyof typeof runs, views: string[]) =>
      views.map((view) => [`${name}-${view}`, `${view}?run=${runs[name]}`]);
    const ofTask = (name: keyof typeof runs, task: string, tabs: string[]) =>
      tabs.map((tab) => [
        `${name}-task-${tab}`,
        `tasks?${new URLSearchParams({ run: runs[name], task: task.replaceAll('/', '%2F'), tab })}`,
      ]);
    const views = [
      ...['inbox', 'runs', 'set-aside', 'new'].map((view) => [view, view]),
      ...['issue', 'contract'].map((tab) => [`new-${tab}`, `new?tab=${tab}`]),
      ...['mail', 'notes'].map((tab) => [`members-${tab}`, `members?member=${OWNER}&tab=${tab}`]),
      ['members', `members?member=${OWNER}`],
      ...ofRun('accepted', ['graph', 'tasks', 'review', 'deliver', 'timeline', 'checks', 'cost']),
      ...ofTask('accepted', TASK, ['diff', 'attempts']),
      ...ofRun('map', ['answer', 'graph']),
      ...ofRun('proposed', ['plan']),
      ...ofRun('stuck', ['graph']),
      ...ofTask('stuck', 'fails', ['evidence']),
      ...ofRun('large', ['graph', 'tasks', 'timeline']),
      ...ofTask('large', working, ['activity', 'output']),
    ];
    const address = await served(team);
    const faults: string[] = [];
    for (const [name, view] of views) {
      for (const size of SIZES) {
        await page.goto('about:blank');
        await page.setViewportSize(size);
        await page.goto(`${address}#/${view}`);
        await page.getByRole('main').waitFor();
        await page.waitForFunction(() => !document.body.textContent.includes('Loading…'));
        if (pictures) await page.waitForFunction(() => !document.querySelector('button[aria-disabled]'));
        faults.push(...(await page.evaluate(unreadable)).map((fault) => `${name} at ${size.width}: ${fault}`));
        for (const theme of pictures ? ['light', 'dark'] : []) {
          await page.evaluate((theme) => document.documentElement.style.setProperty('color-scheme', theme), theme);
          const path = join(pictures, `${name}.${size.width}.${theme}.png`);
          await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: size.width, height: 1600 } });
        }
      }
    }
    expect(faults).toEqual([]);
  },
);
