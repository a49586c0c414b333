import { expect, test } from 'vitest';
import { JobBoard } from '../../../src/actors/jobs/job-board.js';
import { LOOKOUT_SCOPE } from '../../../src/machines/lookout/protocol.js';
import { git } from '../../support/repository.js';
import { writes } from '../../support/world.js';
import { gitea } from '../gitea/server.js';
import { eventually, sharedForge, stage } from './support.js';

const forge = sharedForge(gitea);

test("a person's own rounds and the pull request's take turns, and share threads", async () => {
  const place = await stage(await forge(), {});
  const { maintainer, repository } = place;
  const team = await place.team({ serve: true });
  const { run } = await team.run({ tasks: [writes('a'), writes('b')] });
  const { branch } = await team.pullRequest();
  const review = await team.review();
  await maintainer.review(1, { verdict: 'comment', comments: [{ path: 'a.txt', line: 1, body: 'Why this?' }] });
  await review.comment(run, [{ text: 'Add more to b.txt.', path: 'b.txt' }]);
  await review.comment(run, [{ text: 'Why b?', path: 'b.txt', line: 1 }]);

  const answered = (count: number) =>
    eventually(async () => {
      const { threads } = await review.read(run);
      return threads.flatMap(({ comments }) => comments).filter(({ reply }) => reply).length === count && threads;
    });
  const thread = (await answered(3)).find(({ comments }) => comments[0].isFromPull);
  expect(thread).toMatchObject({ now: { path: 'a.txt', line: 1 }, comments: [{ text: 'Why this?' }] });
  await eventually(async () => (await repository.lineComments(1)).length === 2);
  await review.comment(run, [{ text: 'Why, really?', thread: thread.id }]);
  expect(await answered(4)).toHaveLength(3);
  await place.passes();
  expect(place.agent.calls()).toHaveLength(4);
  expect(await place.posts(1)).toEqual([]);
  expect(git(place.clone(branch as string), 'show', 'HEAD:b.txt')).toBe('b\nmore');
});

test('a host that looks after one pull request leaves the polling to one that serves', async () => {
  const place = await stage(await forge(), { forge: { label: 'troupe' } });
  const dashboard = await place.team();
  await dashboard.run({ tasks: [writes('a'), writes('b')] });
  await dashboard.pullRequest({ lookAfter: true });
  await place.team({ serve: true });
  const pollers = [];
  const { session, host } = dashboard.hosting;
  await eventually(async () => host.peers.all.some(({ serving }) => serving));
  await place.passes();
  const watch = new JobBoard(session.bus, (_, job) => job?.scope === LOOKOUT_SCOPE && pollers.push(job.host));
  // Not the passes from before, which the log may still hold.
  await watch.follow().caughtUp;
  pollers.length = 0;
  await place.maintainer.openIssue({ title: 'Greet', body: 'Add hello to a.txt.', labels: ['troupe'] });
  await eventually(async () => (await dashboard.runs()).length === 2);
  await place.passes();
  watch.stop();
  expect(pollers).not.toContain(host.peers.self.id);
});
