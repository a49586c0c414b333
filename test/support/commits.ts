import { readTable } from '../../src/actors/stored/commit.js';

/** Adds a commit of these lines to a team's log, while nobody hosts it. */
export async function commitLines(bus, lines: string[]) {
  const head = { term: 'test', written: 0, published: 0, settled: true, whole: false };
  await bus.commits.append(head, lines, (await bus.commits.read()).end);
}

/** Makes a run's jobs as if the server had lost them, or damaged them into `text`. */
export async function loseJobs(bus, run: string, text = '') {
  const jobs = [...(await readTable(bus, 'job'))].filter(([, { scope }]) => scope === run);
  await commitLines(
    bus,
    jobs.map(([key]) => `job ${key} ${text}`),
  );
}
