import { expect, test } from 'vitest';
import { Link } from '../../chaos/link.js';
import { sharedServer, startServer } from '../support/shared-server.js';
import { world } from '../support/world.js';

test('a host that cannot serve says why in one line, and exits with 2', async ({ onTestFinished }) => {
  const [guarded, plain, deaf] = await Promise.all([
    sharedServer('--user=ada', '--pass=secret'),
    startServer(['--addr=127.0.0.1', '--port=-1']),
    Link.open(() => undefined),
  ]);
  onTestFinished(() => deaf.close());
  const url = guarded.url.replace('//', '//ada:secret@');
  await world().team({ nats: url, name: 'shop' });
  const other = world({ 'other.txt': 'Another project.\n' });

  const { code, stderr } = await other.troupe('host', '--nats', url, '--team', 'shop');
  expect(stderr).toMatch(/^error: The team shop works on a repository that shares no history with .*--team NAME\.\n$/);
  expect(code).toBe(2);

  const refusals = [
    [{ nats: 'nats://127.0.0.1:port' }, /^Cannot connect to NATS at .*Check the URL/],
    [{ nats: guarded.url.replace('//', '//ada:se/cret@') }, /^Cannot connect to NATS at nats:..127.*percent/],
    [{ nats: `127.0.0.1:${deaf.port}` }, /^Cannot connect to NATS at .*Check the URL/],
    [{ nats: guarded.url.replace('//', '//ada:wrong@') }, /^Cannot connect to NATS at nats:..127.*its credentials/],
    [{ nats: guarded.url }, /Give its credentials/],
    [{ nats: guarded.url, env: { NATS_CREDS: `${other.outside}/absent.creds` } }, /absent\.creds.*Check the files/],
    [{ nats: plain.url }, /offers no JetStream/],
    [{ nats: url, name: 'new', env: { TROUPE_REPLICAS: '3' } }, /cannot keep 3 replicas/],
  ];
  for (const [options, message] of refusals) {
    await expect(other.team(options)).rejects.toMatchObject({
      name: 'TroupeError',
      message: expect.stringMatching(message),
    });
  }
});
