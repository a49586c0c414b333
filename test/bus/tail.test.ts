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
