import { expect, vi } from 'vitest';
import { slowTest } from '../../support/needs.js';
import { writes } from '../../support/world.js';
import { github } from '../github/server.js';
import { isPoll, sharedForge, stage } from './support.js';

const forge = sharedForge(github);

// At the default pace an hour has 120 passes. To measure at that pace, set TROUPE_TEST_POLL=30s.
const poll = process.env.TROUPE_TEST_POLL;
const PASSES = 30;
const HOURLY_LIMIT = 5000;
const PATIENCE_MS = poll ? 3_000_000 : 400_000;

slowTest(
  'twenty pull requests at rest cost no model call and under 5% of the limit, and a comment is seen at the next pass',
  async () => {
    const { proxy } = await forge();
    const place = await stage(await forge(), { forge: { label: 'troupe' } });
    const team = await place.team({ serve: true });
    for (let n = 1; n <= 20; n++) {
      const { run } = await team.run({ tasks: [writes(`t${n}`)] }, { solo: true });
      const { head } = await team.pullRequest({ run });
      await place.maintainer.status(head as string, { name: 'ci', state: 'success' });
    }
    const api = () => proxy.requests.filter(({ isGit }) => !isGit);
    const polls = () => api().filter(({ path }) => isPoll(path)).length;
    const passes = (count: number, from = polls()) => vi.waitUntil(() => polls() >= from + count, PATIENCE_MS);
    await passes(8);
    if (poll) place.configure({ poll });
    await passes(1);

    proxy.requests.length = 0;
    await passes(PASSES);
    const counted = api();
    if (poll)
      console.log({
        passes: PASSES,
        api: counted.length,
        changed: counted.filter(({ status }) => status !== 304).length,
        all: proxy.requests.length,
      });
    expect((counted.length * 120) / PASSES).toBeLessThan(0.05 * HOURLY_LIMIT);
    expect(counted.filter(({ isWrite }) => isWrite)).toEqual([]);
    expect(place.agent.calls()).toEqual([]);

    await place.maintainer.comment(7, 'Why?');
    const [commented, before] = [Date.now(), polls()];
    const looked = () =>
      api().findLastIndex(({ path, status }) => path.includes('/issues/7/comments') && status === 200);
    await vi.waitUntil(() => looked() >= counted.length, PATIENCE_MS);
    if (poll) console.log({ noticedAfterMs: Date.now() - commented });
    const pollsUntilSeen =
      api()
        .slice(0, looked())
        .filter(({ path }) => isPoll(path)).length - before;
    expect(pollsUntilSeen).toBeLessThanOrEqual(2);
    await vi.waitUntil(async () => (await place.posts(7)).length === 1, PATIENCE_MS);
  },
  PATIENCE_MS,
);
