// These matter on the oldest server, whose purge moves readers past what they have not read.
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { Bus } from '../../src/bus/bus.js';
import { Link } from '../../src/bus/link.js';
import { sharedServer } from '../support/shared-server.js';

const schema = z.object({ n: z.number() });

async function openBus() {
  const opening = vi.spyOn(Link, 'open');
  onTestFinished(() => opening.mockRestore());
  const bus = await Bus.open({ team: 'shop', url: (await sharedServer()).url, env: {}, notify: () => {} });
  onTestFinished(() => bus.close());
  const { consumers } = (await opening.mock.results[0].value).jsm;
  const add = consumers.add.bind(consumers);
  /** Acts once the next reader exists, and before it has read anything. */
  const beforeNextRead = (act: () => Promise<unknown>) =>
    vi.spyOn(consumers, 'add').mockImplementationOnce(async (...args) => {
      const info = await add(...args);
      await act();
      return info;
    });
  return { bus, beforeNextRead };
}

test('two sweeps of marks at once drop no record', async () => {
  const { bus, beforeNextRead } = await openBus();
  const { store } = bus;
  await store.put('job.kept', { n: 1 });
  await store.remove('job.over');
  beforeNextRead(async () => {
    await store.dropMarks('job.*');
    await store.remove('job.later');
  });
  await store.dropMarks('job.*');
  expect(await store.list('job.*', schema)).toEqual(new Map([['job.kept', { n: 1 }]]));
});

test('a watcher hears of each record, though another is dropped meanwhile', async () => {
  const { bus, beforeNextRead } = await openBus();
  const { store } = bus;
  await store.put('job.first', { n: 1 });
  const revision = await store.replace('job.over', undefined, 0);
  beforeNextRead(async () => {
    await store.drop('job.over', revision);
    await store.put('job.second', { n: 2 });
  });
  const heard = [];
  await store.watch('job.*', schema, (key) => heard.push(key)).caughtUp;
  expect(heard).toEqual(['job.first', 'job.second']);
});

test('the archive lists each record once, though one is replaced meanwhile', async () => {
  const { bus, beforeNextRead } = await openBus();
  const { archive } = bus;
  await archive.put('log.first', { n: 1 });
  await archive.put('log.second', { n: 2 });
  beforeNextRead(() => archive.put('log.second', { n: 3 }));
  expect(await archive.changes('log.*', schema, 0)).toMatchObject([
    { key: 'log.first', value: { n: 1 } },
    { key: 'log.second', value: { n: 3 } },
  ]);
});

test("no mail is passed over while one inbox's old mail is dropped", async () => {
  const { bus, beforeNextRead } = await openBus();
  const [ann, bob] = ['member.ann', 'member.bob'].map((address) => bus.subjects.inbox(address));
  await bus.append([[ann, 'old']]);
  const from = await bus.append([[bob, 'unread']]);
  beforeNextRead(async () => {
    await bus.purgeMail(from, ann);
    await bus.append([[bob, 'new']]);
  });
  const [first] = await bus.scan('mail', { from }, 1);
  expect(first.text).toBe('unread');
});
