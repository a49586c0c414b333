import { expect, test } from 'vitest';
import { sharedTeam } from '../support/shared-server.js';

test.each([
  ['through Troupe', 0],
  ['by others before a host starts', 7],
])('with a mail stream that is older than the state, mail sent %s is taken', async (_, early) => {
  const { here, open, manager } = await sharedTeam();
  const team = await open();
  await team.spawnMember({ name: 'm', machine: 'tally' });
  for (let n = 0; n < 6; n++) await team.send('m', { type: 'add', amount: 1 });
  await team.idle();
  await team.close();
  const { config } = await manager.streams.info('troupe_shop_mail');
  await manager.streams.delete(config.name);
  await manager.streams.add({ name: config.name, subjects: config.subjects });
  for (let n = 0; n < early; n++) {
    const mail = { v: 1, id: `${n}`, from: 'user', to: 'member.m', type: 'add', at: '', body: { amount: 1 } };
    await manager.js.publish('team.shop.member.m.inbox', JSON.stringify(mail));
  }

  const again = await open();
  for (let n = 0; n < 3; n++) await again.send('m', { type: 'add', amount: 10 });
  await again.idle();
  expect((await again.snapshot('m')).context).toEqual({ total: 36 + early });
  expect(here.notices).toEqual([expect.stringContaining('troupe_shop_mail ends 7 messages before')]);
});

test.each(['actor.member.broken', 'router', 'job.members.x', 'alarm.1.member.broken'])(
  'a damaged %s is named, and the other members go on',
  async (key) => {
    const { here, open, manager } = await sharedTeam();
    const team = await open();
    for (const name of ['broken', 'sound']) await team.spawnMember({ name, machine: 'tally' });
    await team.send('sound', { type: 'add', amount: 1 });
    await team.idle();
    await team.close();
    await manager.js.publish(`$KV.troupe_shop_state.${key}`, '{"format":2,"ident');

    const again = await open();
    for (const name of ['broken', 'sound']) await again.send(name, { type: 'add', amount: 1 });
    await again.idle();
    expect((await again.snapshot('sound')).context).toEqual({ total: 2 });
    expect(here.notices).toContainEqual(expect.stringContaining(`"${key}" in the stream KV_troupe_shop_state`));
  },
);
