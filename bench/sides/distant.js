// Troupe and raw JetStream at the far end of a slow link, where each request that waits for another shows as its delay.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { connect } from 'nats';
import { Link } from '../../chaos/link.js';
import { createTeam } from '../../dist/index.js';
import { range, repeat, timed, troupeCommand } from '../measure.js';

const DELAY_MS = 25;

/** The milliseconds from each task's start to the next one's, and those of as many single writes. */
export async function chain({ dir, size }) {
  const near = await createTeam({ dir });
  const url = new URL(JSON.parse(execFileSync(process.execPath, [troupeCommand, '-C', dir, 'env', '--json'])).NATS_URL);
  const link = await Link.open(() => Number(url.port));
  const servers = `127.0.0.1:${link.port}`;
  const team = await createTeam({ dir, name: 'distant', nats: `${url.username}@${servers}` });
  const nc = await connect({ servers, token: url.username });
  await (await nc.jetstreamManager()).streams.add({ name: 'raw', subjects: ['raw'] });
  link.delay(DELAY_MS);

  const starts = [];
  const run = () => void starts.push(performance.now());
  const tasks = range(size).map((n) => ({ id: `t${n}`, depends_on: n > 0 ? [`t${n - 1}`] : [], run }));
  assert.equal((await team.run({ tasks, max_tasks: size })).status, 'accepted');
  const writes = await repeat(size, () => timed(() => nc.jetstream().publish('raw', 'text')));

  await Promise.all([team.close(), nc.close()]);
  link.close();
  await near.close();
  return { steps: starts.slice(1).map((start, n) => start - starts[n]), writes };
}
