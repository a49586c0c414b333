// A deposed leader answers only for a moment, so here one real server is taken for a cluster, and one answer is replaced.
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { Bus } from '../../src/bus/bus.js';
import { Link } from '../../src/bus/link.js';
import { Requests } from '../../src/bus/requests.js';
import { Letters } from '../../src/store/thinking.js';
import { sharedServer } from '../support/shared-server.js';

async function busWhoseNextReadFindsNothing(fill: (bus: Bus) => Promise<unknown>) {
  const bus = await Bus.open({ url: (await sharedServer()).url, env: {}, notify: () => {}, team: 'shop' });
  await fill(bus);
  vi.spyOn(Link.prototype, 'clustered', 'get').mockReturnValue(true);
  vi.spyOn(Requests.prototype, 'newest').mockResolvedValueOnce(undefined);
  onTestFinished(() => {
    vi.restoreAllMocks();
    return bus.close();
  });
  return bus;
}

test('a letter is not lost to an outdated read', async () => {
  const letter = { type: 'message', text: 'Hello', from: 'user', thread: 't', hops: -1, answers: [] };
  const { store } = await busWhoseNextReadFindsNothing(({ store }) => new Letters(store, 'api').put(1, letter));
  expect(await new Letters(store, 'api').get(1)).toEqual(letter);
});

test('a blob is missing only if it really is, and can be stored afterwards', async () => {
  const schema = z.object({ n: z.number() });
  const { blobs } = await busWhoseNextReadFindsNothing(({ blobs }) => blobs.put('plan', { n: 1 }));
  expect(await blobs.get('plan', schema)).toEqual({ n: 1 });
  await expect(blobs.get('later', schema)).rejects.toMatchObject({ code: 'missing-record' });
  await blobs.put('later', { n: 2 });
  expect(await blobs.get('later', schema)).toEqual({ n: 2 });
});
