import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, type TestContext, test } from 'vitest';
import { assign, createMachine } from 'xstate';
import { installNatsCli } from '../../support/nats-cli.js';
import { terminal } from '../../support/terminal.js';
import { world } from '../../support/world.js';

const diary = createMachine({
  context: { lines: [] },
  on: { message: { actions: assign({ lines: ({ context, event }) => [...context.lines, event.text] }) } },
});
const NAMELESS_JOIN = '{"v":1,"id":"j","from":"user","to":"user","type":"member.joined","at":"","body":{}}';
const INBOX = 'team.shop.member.diary.inbox';

async function shop(context: TestContext) {
  const here = world();
  installNatsCli(here, context);
  const team = await here.team({ name: 'shop', machines: { diary } });
  await team.spawnMember({ name: 'diary', machine: 'diary' });
  const exports = (await here.troupe('env', '--team', 'shop')).stdout;
  const sh = (command: string) => ['sh', '-ec', `${exports}\n${command}`];
  const run = async (command: string) => {
    const [program, ...args] = sh(command);
    return (await execa(program, args, { cwd: here.outside, env: here.env, extendEnv: false, all: true })).all;
  };
  const lines = async () => {
    await team.idle();
    return (await team.snapshot('diary')).context.lines;
  };
  return { here, team, sh, run, lines };
}

test('with what `troupe env` prints, the NATS CLI watches, reads and writes', async (context) => {
  const { here, team, sh, run, lines } = await shop(context);
  const subscriber = terminal(here, sh(`exec nats sub 'team.>'`));
  await subscriber.shows(/Subscribing/);
  // It says so before the server knows. This returns, by way of the subscription, only after that.
  const heard = subscriber.shows(/Received on "team\.hello"/).then(() => true);
  while (!(await Promise.race([heard, run('nats pub team.hello hi').then(() => false)])));

  await team.send('diary', 'From the library.');
  await subscriber.shows(/"from":"user","to":"member\.diary","type":"message".*"text":"From the library\."/);
  await run('nats pub $TROUPE_SUBJECT.member.diary.inbox "From nats pub."');
  expect(await run(`nats request --timeout 60s ${INBOX} "From nats request."`)).toMatch(
    /"stream": ?"troupe_shop_mail"/,
  );
  expect(await lines()).toEqual(['From the library.', 'From nats pub.', 'From nats request.']);
  await subscriber.shows(/team\.shop\.event\.member\.(woke|slept)/);
  subscriber.type('\x03');

  expect(await run('nats --timeout 60s stream ls')).toMatch(/troupe_shop_mail/);
  expect(await run('nats --timeout 60s stream get troupe_shop_mail 2')).toContain('"text":"From the library."');
  const viewer = terminal(here, sh('exec nats --timeout 60s stream view troupe_shop_mail'));
  await viewer.shows(/From the library\.[\s\S]*From nats pub\./);
  viewer.type('\x03');
});

test('malformed and oversized messages on any subject are set aside and shown, and the team goes on', async (context) => {
  const { here, team, run, lines } = await shop(context);
  const tasks = ['a', 'b'].map((id) => ({ id, description: id, run: () => id }));
  const { run: id } = await team.run({ tasks });
  const envelope = (more: string) => `{"v":1,"id":"x","to":"member.diary","type":"message","at":"",${more}}`;
  const junk = [
    [INBOX, '{"type":"add","amount":2}', /not an envelope.*plain text/],
    [INBOX, '{"v":1,', /not JSON/],
    [INBOX, 'x'.repeat(300_000), /limit for a message is 256 KB/],
    [INBOX, Buffer.from([0, 255, 254]), /not UTF-8 text/],
    [INBOX, envelope('"from":"nobody","body":{}'), /`from` must be leader/],
    [INBOX, envelope(`"from":"user","body":{"text":${'['.repeat(50_000)}${']'.repeat(50_000)}}`), /nested/],
    ['team.shop.member.dairy.inbox', 'Hello.', /Did you mean "diary"/],
    ['team.shop.leader.inbox', '{"a":1}', /not an envelope/],
    ['team.shop.event.member.woke', '\x1b[2Jwoke', /plain text/],
    ['team.shop.event.mail.set-aside', 'y'.repeat(300_000), /limit for a message/],
    ['troupe.shop.journal.runs', '{"run":"none"}', /not an envelope/],
    [`troupe.shop.journal.run-${id}`, 'accepted', /plain text/],
    ['troupe.shop.service.join', 'Let me in.', /not JSON/],
  ] as const;
  const store = await team.watch();
  await run(`nats request --timeout 60s team.shop.event.member.joined '${NAMELESS_JOIN}'`);
  const commands = junk.map(([subject, data], n) => {
    writeFileSync(join(here.outside, `junk-${n}`), data);
    return `nats request --timeout 60s --no-templates --force-stdin ${subject} < junk-${n}`;
  });
  expect(await run(commands.join('\n'))).toMatch(/"code":"malformed"/);

  await team.send('diary', 'Still here.');
  expect(await lines()).toEqual(['Still here.']);
  expect(await team.status()).toMatchObject({ run: id, status: 'accepted' });
  const { runs, members } = store.getSnapshot().context;
  expect(runs.map((view) => view.run)).toEqual([id]);
  expect(members.map(({ name }) => name)).not.toContain('undefined');
  const setAside = await team.setAside();
  expect(setAside.map(({ reason }) => reason)).toEqual(
    expect.arrayContaining(junk.map(([, , reason]) => expect.stringMatching(reason))),
  );
  expect(setAside).toHaveLength(junk.length);
  expect(here.notices).toContainEqual(expect.stringMatching(/^A message for diary was set aside: /));
  const { stdout } = await here.troupe('logs', '--team', 'shop');
  expect(stdout.match(/set aside, for /g)).toHaveLength(junk.length);
  expect(stdout).not.toContain('\x1b');
});
