import { existsSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CURRENT_SERVER } from '../../chaos/binaries.js';
import { Stage } from '../../chaos/stage.js';
import { Link } from '../../src/bus/link.js';
import { isAtLeast, OLDEST_IN_CLUSTER, versionOf } from '../../src/bus/server/version.js';
import { traces } from '../scenarios/support.js';
import { needs, slowTest } from '../support/needs.js';
import { writeFiles } from '../support/scratch.js';
import { sharedServer, startServer } from '../support/shared-server.js';
import { world, writes } from '../support/world.js';

const server = process.env.TROUPE_TEST_SERVER;
const version = await versionOf(server);
const isNew = isAtLeast(version, OLDEST_IN_CLUSTER);

slowTest(
  'an old cluster gets a warning at each start, and no side effect unasked',
  { timeout: 300_000 },
  async (context) => {
    if (isNew) context.skip('needs an old nats-server');
    const stage = new Stage({ server });
    onTestFinished(() => stage.close({ keep: false }));
    await stage.startServers(3);
    const here = world();
    const nats = stage.servers.map(({ port }) => `127.0.0.1:${port}`).join();
    const troupe = (...args: string[]) => here.troupe(...args, '--nats', nats, '--json');
    const run = 'echo sent >> "$OUTSIDE/effects"; test -e "$OUTSIDE/works" && touch mail';
    const mail = writes('mail', 'mail', { description: '[side-effect] Send the mail', run, retries: 1 });
    const waits = { state: 'waiting', waitsFor: 'repeat', reason: expect.stringContaining(version) };

    const first = await troupe('run', here.contract({ tasks: [writes('plain'), mail] }), '--solo');
    expect([first.code, traces(here, 'effects')]).toEqual([3, []]);
    expect(first.json.tasks).toMatchObject([{ state: 'accepted' }, waits]);
    for (const { stderr } of [first, await troupe('status')]) expect(stderr).toContain(`nats-server ${version}`);

    // One approval is good for one start, so the retry of a failed one waits again.
    expect((await troupe('approve', 'mail')).json.tasks[1]).toMatchObject(waits);
    expect(traces(here, 'effects')).toEqual(['sent']);
    writeFiles(here.outside, { works: '' });
    expect((await troupe('approve', 'mail')).json.tasks[1]).toMatchObject({ state: 'accepted', attempts: 2 });
    expect(traces(here, 'effects')).toEqual(['sent', 'sent']);
  },
);

test('an old server counts only in a cluster, and there whichever server is spoken to', async (context) => {
  if (isNew) context.skip('needs an old nats-server');
  needs('a current nats-server', existsSync(CURRENT_SERVER), context);
  const old = await sharedServer();
  const current = await startServer(['--addr=127.0.0.1', '--port=-1', '-js', '-sd=.'], { binary: CURRENT_SERVER });
  const open = async (url: string, clustered: boolean) => {
    const link = await Link.open({ url, env: {}, notify: () => {} });
    onTestFinished(() => link.close());
    vi.spyOn(link, 'clustered', 'get').mockReturnValue(clustered);
    return link;
  };
  expect(await (await open(old.url, false)).clusterFlaw()).toBeUndefined();
  expect(await (await open(current.url, true)).clusterFlaw()).toBeUndefined();
  let link: Link;
  do link = await open(`${current.url},${old.url}`, true);
  while (link.nc.info.version === version);
  expect(await link.clusterFlaw()).toContain(`nats-server ${version}`);
});
