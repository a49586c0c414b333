import { expect, test } from 'vitest';
import { createMachine, fromPromise } from 'xstate';
import { openSession } from '../../src/session/session.js';
import { commitLines, loseJobs } from '../support/commits.js';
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

test('an older mail stream is noticed by a router that does not know when it last read', async () => {
  const { open, manager } = await sharedTeam();
  const team = await open();
  await team.spawnMember({ name: 'm', machine: 'tally' });
  for (let n = 0; n < 6; n++) await team.send('m', { type: 'add', amount: 1 });
  await team.idle();
  await team.close();
  await changeLease(manager, { readUntil: undefined });
  const { config } = await manager.streams.info('troupe_shop_mail');
  await manager.streams.delete(config.name);
  await manager.streams.add({ name: config.name, subjects: config.subjects });
  const mail = { v: 1, id: 'early', from: 'user', to: 'member.m', type: 'add', at: '', body: { amount: 10 } };
  await manager.js.publish('team.shop.member.m.inbox', JSON.stringify(mail));
  const again = await open();
  await again.idle();
  expect((await again.snapshot('m')).context).toEqual({ total: 16 });
});

test('a promise starts again once, though the mail that started it is read again', async () => {
  const { here, url, manager } = await sharedTeam();
  let starts = 0;
  const worker = createMachine({ invoke: { src: fromPromise(() => new Promise(() => starts++)) } });
  const open = () => here.team({ name: 'shop', nats: url, machines: { worker } });
  const team = await open();
  await team.spawnMember({ name: 'm', machine: 'worker' });
  await team.idle();
  await team.close();
  await changeLease(manager, { floor: 0 });
  await (await open()).idle();
  expect(starts).toBe(2);
});

async function changeLease(manager, changes) {
  const subject = '$KV.troupe_shop_state.router';
  const lease = await manager.streams.getMessage('KV_troupe_shop_state', { last_by_subj: subject });
  await manager.js.publish(subject, JSON.stringify({ ...lease.json(), ...changes }));
}

test.each(['actor.member.broken', 'router', 'host.gone'])(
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

const DAMAGE = '{"format":2,"ident';

test("a team opens though its format and its last router's presence are damaged", async () => {
  const { open, manager } = await sharedTeam();
  const team = await open();
  await team.spawnMember({ name: 'm', machine: 'tally' });
  await team.close();
  const lease = await manager.streams.getMessage('KV_troupe_shop_state', {
    last_by_subj: '$KV.troupe_shop_state.router',
  });
  for (const key of ['format', `host.${lease.json().host}`])
    await manager.js.publish(`$KV.troupe_shop_state.${key}`, DAMAGE);
  const again = await open();
  await again.send('m', { type: 'add', amount: 1 });
  await again.idle();
  expect((await again.snapshot('m')).context).toEqual({ total: 1 });
});

test('a damaged commit is named, and the team goes on', async () => {
  const { here, open, manager } = await sharedTeam();
  const team = await open();
  await team.spawnMember({ name: 'm', machine: 'tally' });
  await team.send('m', { type: 'add', amount: 1 });
  await team.close();
  await manager.js.publish('$O.troupe_shop_blobs.C.commits', DAMAGE);
  const again = await open();
  await again.send('m', { type: 'add', amount: 1 });
  await again.idle();
  expect((await again.snapshot('m')).context).toEqual({ total: 2 });
  expect(here.notices).toContainEqual(expect.stringMatching(/"commit \d+" in the stream OBJ_troupe_shop_blobs/));
});

test('a timer rings though its alarm is damaged', async () => {
  const { here, url } = await sharedTeam();
  const open = (ms, entry?) => {
    const states = { set: { after: { [ms]: 'rung' } }, rung: { entry } };
    return here.team({ name: 'shop', nats: url, machines: { bell: createMachine({ initial: 'set', states }) } });
  };
  const first = await open(3_600_000);
  await first.spawnMember({ name: 'm', machine: 'bell' });
  await first.idle();
  await first.close();
  const { bus, close } = await openSession({ ...here, name: 'shop', nats: url });
  await commitLines(bus, [`alarm member.m ${DAMAGE}`]).finally(close);
  await new Promise((resolve) => open(1, resolve));
  expect(here.notices).toContainEqual(expect.stringContaining('member.m of commit'));
});

test('a job that is damaged in mid-work stops its run and not the host, and is retried', async () => {
  const { here, url, open } = await sharedTeam();
  const first = await open();
  let begun;
  const working = new Promise((resolve) => (begun = resolve));
  const tasks = [{ id: 'a', run: () => new Promise(() => begun()) }];
  const { run } = await first.run({ tasks }, { solo: true, wait: false });
  await working;
  await first.close();
  const { bus, close } = await openSession({ ...here, name: 'shop', nats: url });
  await loseJobs(bus, run, DAMAGE).finally(close);
  const team = await open();
  const functions = { a: () => 1 };
  expect((await team.resume({ functions })).reason).toContain('stalled');
  expect((await team.retry(undefined, { functions })).status).toBe('accepted');
});

test('asking a paused member says what frees it', async () => {
  const { here, open } = await sharedTeam();
  const team = await open();
  await team.spawnMember({ name: 'm', machine: 'tally' });
  await team.pause('m');
  const asked = team.ask('m', 'Are you there?');
  await expect.poll(() => here.notices, { timeout: 20_000 }).toEqual([expect.stringContaining('team.unpause("m")')]);
  await team.unpause('m');
  await expect(asked).rejects.toMatchObject({ code: 'set-aside' });
});

test('asking a halted member gives the cause', async () => {
  const { open, manager } = await sharedTeam();
  const team = await open();
  await team.spawnMember({ name: 'm' });
  await team.close();
  await manager.js.publish('$KV.troupe_shop_state.actor.member.m', DAMAGE);
  const answer = await (await open()).ask('m', 'Are you there?');
  expect(answer).toMatchObject({ status: 'failed', text: expect.stringContaining('"actor.member.m"') });
});
