import { expect, onTestFinished, test, vi } from 'vitest';
import { jetStream } from '../../src/bus/jetstream.js';
import { Link } from '../../src/bus/link.js';
import { scan } from '../../src/bus/streams.js';
import { sharedServer } from '../support/shared-server.js';

// A real replica lags only for a moment after its server's restart, so one server plays both parts here.
test('a scan that a lagging replica serves waits for what the leader has', async () => {
  const link = await Link.open({ url: (await sharedServer()).url, env: {}, notify: () => {} });
  onTestFinished(() => link.close());
  await link.jsm.streams.add({ name: 'log', subjects: ['log'] });
  vi.spyOn(link, 'clustered', 'get').mockReturnValue(true);
  vi.spyOn(link.requests, 'newest').mockResolvedValue({ seq: 1, text: 'late' });
  const add = link.jsm.consumers.add.bind(link.jsm.consumers);
  vi.spyOn(link.jsm.consumers, 'add').mockImplementationOnce(async (...args) => {
    const info = await add(...args);
    await link.requests.publish('log', 'late');
    return info;
  });
  expect(await scan(jetStream(link), { stream: 'log' })).toMatchObject([{ text: 'late' }]);
});

// The oldest server miscounts so when a purge comes between a reader's start and its first message.
test('a scan of a stream that is never quiet ends, though its reader is told of more than is left', async () => {
  const link = await Link.open({ url: (await sharedServer()).url, env: {}, notify: () => {} });
  onTestFinished(() => link.close());
  await link.jsm.streams.add({ name: 'log', subjects: ['log'] });
  await link.requests.publish('log', 'first');
  const get = link.js.consumers.get.bind(link.js.consumers);
  vi.spyOn(link.js.consumers, 'get').mockImplementationOnce(async (...args) => {
    const consumer = await get(...args);
    const consume = consumer.consume.bind(consumer);
    const miscounted = (take) => (message) => {
      message.info.pending++;
      link.requests.publish('log', 'more').catch(() => {});
      take(message);
    };
    return Object.assign(consumer, { consume: (given) => consume({ ...given, callback: miscounted(given.callback) }) });
  });
  expect((await scan(jetStream(link), { stream: 'log' }))[0].text).toBe('first');
});
