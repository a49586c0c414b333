import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { execa } from 'execa';
import { connect } from 'nats';
import { expect, onTestFinished, test } from 'vitest';
import { assign, createMachine } from 'xstate';
import { packagePath } from '../../../src/common/package-path.js';
import { tell } from '../../../src/index.js';
import { reachTeam } from '../../../src/team/wire/reach.js';
import { needs, succeeds } from '../../support/needs.js';
import { type World, world } from '../../support/world.js';

const curious = createMachine({
  context: { heard: [] },
  on: {
    wonder: { actions: tell('scribe', ({ event }) => ({ type: 'question', text: event.text })) },
    reply: { actions: assign({ heard: ({ context, event }) => [...context.heard, event.text] }) },
  },
});

async function startScribe({ dir, env, outside }: World) {
  // The world's PATH may lead to another Python than the one that has nats-py.
  const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
  const scribe = execa(python, ['-B', packagePath('examples', 'python-member', 'member.py')], {
    cwd: outside,
    env: await reachTeam({ dir, env }),
    reject: false,
  });
  const stop = () => {
    scribe.kill('SIGINT');
    return scribe;
  };
  onTestFinished(async () => void (await stop()));
  await Promise.race([once(scribe.stdout, 'data'), scribe.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
  return stop;
}

test('a Python member joins, takes the mail that came while it was away, and answers a TypeScript one', async (context) => {
  needs('Python with nats-py', succeeds('python3', '-c', 'import nats'), context);
  const here = world();
  const team = await here.team({ machines: { curious } });
  await team.spawnMember({ name: '会計.x', machine: 'curious' });
  const stop = await startScribe(here);
  expect(await team.members('scribe')).toMatchObject([{ domain: 'what it has been told', machine: 'troupe.outside' }]);

  await stop();
  for (const _ of [1, 2]) await team.send('scribe', 'Refunds are negative amounts.', { id: 'told-twice' });
  await team.send('scribe', 'Taxes are rounded up.');
  await team.send('会計.x', { type: 'wonder', text: 'How are refunds stored?' });
  await team.idle();
  await startScribe(here);

  expect(await team.ask('scribe', 'And taxes?')).toMatchObject({ from: 'scribe', text: 'Taxes are rounded up.' });
  await team.idle();
  expect((await team.snapshot('会計.x')).context.heard).toEqual(['Refunds are negative amounts.']);
  expect(await team.setAside()).toEqual([]);
});

test("joining takes nobody's name, and the router keeps none of an outside member's mail back", async () => {
  const here = world();
  const team = await here.team({ name: 'shop' });
  await team.spawnMember({ name: 'api', domain: 'the API' });
  const { host, username: token } = new URL((await reachTeam(here)).NATS_URL);
  const connection = await connect({ servers: host, token });
  onTestFinished(() => connection.close());
  const join = async (request: object) =>
    (await connection.request('troupe.shop.service.join', JSON.stringify(request), { timeout: 60_000 })).json();

  for (const name of ['api', 'leader'])
    expect(await join({ name, domain: 'mine' })).toMatchObject({ error: { code: 'name-taken' } });
  expect(await team.members()).toMatchObject([{ name: 'api', domain: 'the API' }]);
  expect(await join({ nme: 'a' })).toMatchObject({ error: { code: 'malformed' } });
  const joined = { address: 'member.a b', inbox: 'team.shop.member.a=0020b.inbox', stream: 'troupe_shop_mail' };
  expect([await join({ name: 'a b' }), await join({ name: 'a b' })]).toEqual([joined, joined]);

  await team.send('a b', 'Hello.');
  await team.idle();
  // Pausing makes the router save its progress.
  await team.pause('api');
  const state = await connection.jetstream({ timeout: 60_000 }).views.kv('troupe_shop_state', { bindOnly: true });
  expect((await state.get('router'))?.json()).toMatchObject({ floor: 1, parked: [] });
  await connection.close();
});
