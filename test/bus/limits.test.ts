import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'nats';
import { expect, onTestFinished, test } from 'vitest';
import { Bus } from '../../src/bus/bus.js';
import { jetStream } from '../../src/bus/jetstream.js';
import { Link } from '../../src/bus/link.js';
import { scratch } from '../support/scratch.js';
import { managerOf, sharedServer } from '../support/shared-server.js';

const quiet = { env: {}, notify: () => {} };

async function busOn(url: string, team = 'shop') {
  const bus = await Bus.open({ ...quiet, url, team });
  onTestFinished(() => bus.close());
  return bus;
}

test("a server's limits make readers wait their turn, and are named where waiting cannot help", async () => {
  const config = join(scratch(), 'nats.conf');
  const account = 'A { jetstream { max_file: 100KB, max_streams: 5 }, users: [{ user: a, password: a }] }';
  writeFileSync(config, `accounts { ${account} }\nno_auth_user: a\n`);
  const { url } = await sharedServer('-c', config);
  const bus = await busOn(url);
  await (await managerOf(url)).streams.delete('troupe_shop_journal');
  await (await managerOf(url)).streams.add({ name: 'troupe_shop_journal', subjects: ['j'], max_consumers: 1 });
  expect(await Promise.all([1, 2, 3].map(() => bus.scan('journal', {})))).toEqual([[], [], []]);

  await expect(busOn(url, 'other')).rejects.toMatchObject({
    name: 'TroupeError',
    message: expect.stringContaining('maximum number of streams'),
  });
  await expect(bus.store.put('a', { text: 'x'.repeat(200_000) })).rejects.toMatchObject({ code: 'storage' });
});

// The oldest server gives neither answer, and a current one only in a race, so they are scripted.
test.each([
  ['another write to the key is still being agreed', { code: 400, err_code: 10164 }],
  ['its queue of writes is full', { code: 429, err_code: 10167 }],
])('a write is tried again when the server says that %s', async (_, error) => {
  const { url } = await sharedServer();
  const [link, nc] = await Promise.all([Link.open({ ...quiet, url }), connect({ servers: url })]);
  onTestFinished(() => Promise.all([link.close(), nc.close()]));
  const answers = [{ error: { ...error, description: 'not now' } }, { seq: 7 }];
  nc.subscribe('$KV.bucket.key', { callback: (_, write) => write.respond(JSON.stringify(answers.shift())) });
  await nc.flush();
  expect(await jetStream(link).write('$KV.bucket.key', '{}', { expected: 0 })).toEqual({ seq: 7 });
});
