import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { headers } from 'nats';
import { expect, test } from 'vitest';
import { FORMAT } from '../../src/bus/stored.js';
import { tally } from '../fixtures/tally.js';
import { git } from '../support/repository.js';
import { scratch } from '../support/scratch.js';
import { managerOf, sharedServer } from '../support/shared-server.js';
import { states, world, worldIn } from '../support/world.js';

const FIXTURES = join(import.meta.dirname, '../fixtures');

test('each format has a stored team', () => {
  const formats = Array.from({ length: FORMAT }, (_, index) => `team-format-${index + 1}.json`);
  expect(readdirSync(FIXTURES)).toEqual(expect.arrayContaining(formats));
});

test.each(readdirSync(FIXTURES).filter((name) => name.startsWith('team-format-')))('%s goes on', async (name) => {
  const { repository, streams } = JSON.parse(readFileSync(join(FIXTURES, name), 'utf8'));
  const { url } = await sharedServer();
  await load(url, streams);
  const dir = scratch();
  git(
    dir,
    'clone',
    '--quiet',
    '--branch=main',
    join(scratch({ bundle: Buffer.from(repository, 'base64') }), 'bundle'),
    '.',
  );
  const team = await worldIn(dir).team({ name: 'stored', nats: url, machines: { tally } });

  expect((await team.members('keeper'))[0].notes).toMatchObject([{ text: 'Formats only grow.' }]);
  expect((await team.snapshot('ledger')).context).toEqual({ total: 2 });
  await team.unpause('ledger');
  await team.send('ledger', { type: 'add', amount: 2 }, { id: 'first' });
  await team.idle();
  expect((await team.snapshot('ledger')).context).toEqual({ total: 5 });

  const before = await team.status();
  expect(states(before)).toEqual({
    accepted: 'accepted',
    waiting: 'waiting',
    interrupted: 'running',
    pending: 'pending',
  });
  const { status, head } = await team.approve('waiting');
  expect(status).toBe('accepted');
  const texts = ['accepted', 'interrupted'].map((file) => git(dir, 'show', `${head}:${file}`));
  expect(texts).toEqual(['accepted', 'once\nonce']);
  expect(await team.setAside()).toEqual([]);
});

test('a record of a newer format is refused by name, and left as it is', async () => {
  const { url } = await sharedServer();
  const here = world();
  const options = { name: 'shop', nats: url, machines: { tally } };
  const team = await here.team(options);
  await team.spawnMember({ name: 'ledger', machine: 'tally' });
  await team.idle();
  await team.close();
  const records = await (await managerOf(url)).js.views.kv('troupe_shop_state', { bindOnly: true });
  const key = 'actor.member.ledger';
  const revision = await records.put(key, JSON.stringify({ ...(await records.get(key)).json(), format: FORMAT + 1 }));

  const writing = here.team(options).then(async (later) => {
    await later.send('ledger', { type: 'add', amount: 1 });
    await later.idle();
  });
  await expect(writing).rejects.toThrow(`"${key}" has format ${FORMAT + 1}`);
  expect((await records.get(key)).revision).toBe(revision);
});

/** Each message gets its old place, since records name places. One that had been replaced is stored and deleted. */
async function load(url: string, streams) {
  const manager = await managerOf(url);
  for (const { config, messages } of streams) {
    const { name, subjects, max_msgs_per_subject, allow_rollup_hdrs, discard } = config;
    await manager.streams.add({ name, subjects, max_msgs_per_subject, allow_rollup_hdrs, discard });
    for (const message of messages) {
      const { subject = subjects[0].replace(/[*>]/, 'gap'), text = '', base64 } = message ?? {};
      const given = headers();
      for (const [header, value] of Object.entries(message?.headers ?? {})) given.set(header, value);
      const { seq } = await manager.js.publish(subject, base64 ? Buffer.from(base64, 'base64') : text, {
        headers: given,
      });
      if (!message) await manager.streams.deleteMessage(name, seq, false);
    }
  }
}
