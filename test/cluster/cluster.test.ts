import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import getPort, { portNumbers } from 'get-port';
import { expect, test, vi } from 'vitest';
import { assign, createMachine } from 'xstate';
import { CURRENT_SERVER } from '../../chaos/binaries.js';
import { eventually } from '../../chaos/eventually.js';
import { needs, succeeds } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/shared-server.js';
import { world } from '../support/world.js';

const soon = (check) => vi.waitFor(check, { timeout: 100_000, interval: 200 });
const tally = createMachine({
  context: { total: 0 },
  on: { add: { actions: assign({ total: ({ context }) => context.total + 1 }) } },
});

test('the example cluster keeps three replicas behind TLS and a password', { timeout: 600_000 }, async (context) => {
  needs('a current nats-server', existsSync(CURRENT_SERVER), context);
  needs('openssl', succeeds('openssl', 'version'), context);
  const dir = join(scratch(), 'cluster');
  // Below the range from which the system hands out ports, so that no other test takes one while its server is down.
  const first = 20_000 + (process.pid % 1000) * 10;
  const port = () => getPort({ host: '127.0.0.1', port: portNumbers(first, first + 100) });
  const sites = [];
  while (sites.length < 3) sites.push(`127.0.0.1:${await port()}:${await port()}`);
  execFileSync('sh', ['examples/cluster/setup.sh', dir, ...sites], { stdio: 'pipe' });
  const exported = execFileSync('sh', ['-c', '. ./env && env'], { cwd: join(dir, 'client'), encoding: 'utf8' });
  const env = Object.fromEntries(
    [...exported.matchAll(/^(\w*NATS_(?:URL|USER|PASSWORD|CA))=(.*)$/gm)].map((m) => m.slice(1)),
  );
  const start = (number) =>
    startServer(['-c', 'nats.conf'], { binary: CURRENT_SERVER, cwd: join(dir, `server${number}`) });
  const [one, two] = await Promise.all([start(1), start(2)]);
  const here = world();
  const open = (more = {}) => here.team({ env: { ...env, ...more }, machines: { tally } });

  await expect(open({ NATS_PASSWORD: 'wrong' })).rejects.toThrow(/Give its credentials/);
  await expect(open({ NATS_CA: '' })).rejects.toThrow(/certificate.*NATS_CA/);
  await expect(open()).rejects.toThrow(/too few servers|cannot keep 3 replicas/);
  await start(3);
  const team = await eventually(open, 300_000);
  await team.spawnMember({ name: 'ledger', machine: 'tally' });
  await team.send('ledger', { type: 'add' });

  await one.kill();
  await team.send('ledger', { type: 'add' });
  await team.idle();
  await two.kill();
  here.notices.length = 0;
  const stored = vi.fn();
  const sending = team.send('ledger', { type: 'add' }).then(stored);
  await soon(() => expect(here.notices.join()).toContain('Waiting for NATS'));
  expect(stored).not.toHaveBeenCalled();

  await start(1);
  await sending;
  await team.idle();
  expect((await team.snapshot('ledger')).context).toEqual({ total: 3 });
  await team.close();
});
