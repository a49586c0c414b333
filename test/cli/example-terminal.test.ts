import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { installNatsCli } from '../support/nats-cli.js';
import { terminal } from '../support/terminal.js';
import { world } from '../support/world.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

test('on a terminal the example goes on serving, and the commands that it prints work', async (context) => {
  const here = world();
  installNatsCli(here, context);
  const screen = terminal(here, ['npm', '--prefix', root, 'run', 'team'], { env: { TMPDIR: here.outside } });
  const text = await screen.shows(/nats pub .*"$/);
  expect(screen.raw()).toContain('░');
  expect(text).toMatch(/receipt for[\s\S]*is accepted: /);
  expect(text).not.toMatch(/░|█/);

  const printed = (part: string) => text.split('\n').find((line) => line.startsWith('  ') && line.includes(part)) ?? '';
  const shell = async (part: string) =>
    (await execa('sh', ['-c', printed(part)], { cwd: here.outside, env: here.env, extendEnv: false })).stdout;
  const subscriber = terminal(here, ['sh', '-c', printed('nats sub').replace('nats sub', 'exec nats sub')]);
  await subscriber.shows(/Subscribing/);
  await shell('nats pub');
  expect(await shell(' send money')).toMatch(/^Sent to money\.\nmoney keeps it as the note \w+\.$/);
  expect(await shell(' members money')).toContain('Refunds are negative amounts.');
  expect(await shell(' logs')).toContain('user -> money message Refunds');
  expect(await shell(' log --stat')).toContain('money');
  await subscriber.shows(/Refunds are negative/);
  subscriber.type('\x03');
  await subscriber.ended;

  screen.type('\x03');
  expect(await screen.ended).toBe(130);
});
