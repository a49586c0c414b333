import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { RUNS_JOURNAL, runJournal } from '../../src/machines/events.js';
import { openSession } from '../../src/session/session.js';
import { readJournal } from '../../src/store/journal.js';
import { readInbox } from '../../src/team/inbox/reader.js';
import { git } from '../support/repository.js';
import { world, writes } from '../support/world.js';
import { closeBrowser, newPage, press, served } from './browser.js';

afterAll(closeBrowser);

/** A team with one real run, and so many copies of its journal. */
async function withCopies(task: object, count: number) {
  const here = world();
  const team = await here.team();
  const { run, branch } = await team.run({ tasks: [task] }, { solo: true });
  const session = await openSession(here);
  onTestFinished(() => session.close());
  const text = JSON.stringify(await readJournal(session.bus, runJournal(run)));
  for (let copy = 0; copy < count; copy++) {
    const id = `${run}c${copy}`;
    const events = JSON.parse(text.replaceAll(run, id)).map((envelope) => ({
      envelope: { ...envelope, id: `${envelope.id}-${copy}` },
      journals: [runJournal(id), ...(envelope.type === 'run.started' ? [RUNS_JOURNAL] : [])],
    }));
    await session.bus.append(events.flatMap((event) => session.bus.encodeEvent(event)));
  }
  return { here, team, session, run, branch };
}

test('a run that needs nobody is read once', async () => {
  const { here, session, branch } = await withCopies(writes('a'), 3);
  expect((await readInbox(session)).items.map(({ cause }) => cause)).toEqual(Array(4).fill('review'));
  git(here.dir, 'merge', '--ff-only', branch);
  expect((await readInbox(session)).items).toEqual([]);
  const scan = vi.spyOn(session.bus, 'scan');
  await readInbox(session);
  expect(scan.mock.calls.map(([, { filter }]) => filter)).toEqual([session.bus.subjects.journal(RUNS_JOURNAL)]);
});

test('a long inbox shows its start, is searched whole, and is dismissed at once', async (context) => {
  const page = await newPage(context);
  const { team, run } = await withCopies(writes('a', 'a.txt', { run: 'false', retries: 0 }), 44);
  await page.goto(`${await served(team)}#/inbox`);
  await press(page, 'Show more (25 runs left)');
  await page.getByRole('button', { name: '5 runs left' }).waitFor();
  await page.getByLabel('Find in the inbox').fill(`${run}c0`);
  await expect.poll(() => page.getByRole('article').count()).toBe(1);
  await page.getByLabel('Find in the inbox').clear();
  await press(page, 'Dismiss all that ended');
  await page.getByText('45 runs will leave').waitFor();
  await press(page, 'Dismiss all that ended');
  await page.getByText('Nothing waits for you').waitFor();
});
