import { execSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CURRENT_SERVER } from '../../chaos/binaries.js';
import { gate } from '../support/gate.js';
import { needs, slowTest } from '../support/needs.js';
import { isRunning } from '../support/processes.js';
import { commitAll } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { managerOf, sharedServer } from '../support/shared-server.js';
import { type World, world, writes } from '../support/world.js';
import { task } from './support.js';

const STREAMS = ['KV_troupe_t_state', 'OBJ_troupe_t_blobs', 'troupe_t_events', 'troupe_t_journal', 'troupe_t_mail'];
const [STATE, , EVENTS, JOURNAL] = STREAMS;

/** A run whose host and server were killed while its second task was at work. */
async function killed(server: string) {
  const here = world();
  here.env.TROUPE_NATS_SERVER = server;
  const held = await gate();
  const tasks = [writes('one'), task('two', 'two', { run: `${held.wait}; touch two`, depends_on: ['one'] })];
  const { child, ended } = here.start('run', here.contract({ tasks }), '--solo', '--team', 't');
  await held.reached();
  const nats = join(here.dir, '.git/troupe/nats');
  const { pid } = JSON.parse(readFileSync(join(nats, 'server.json'), 'utf8')).server;
  child.kill('SIGKILL');
  process.kill(pid, 'SIGKILL');
  await ended;
  await expect.poll(() => isRunning(pid), { timeout: 60_000 }).toBe(false);
  held.open();
  const store = join(nats, 'jetstream');
  const backup = join(here.outside, 'backup');
  cpSync(store, backup, { recursive: true });
  const folderOf = (stream: string) => join(store, '$G/streams', stream);
  return {
    ...here,
    folderOf,
    blockOf: (stream: string) => join(folderOf(stream), 'msgs/1.blk'),
    troupe: (...args: string[]) => here.troupe(...args, '--team', 't'),
    restore() {
      rmSync(store, { recursive: true });
      cpSync(backup, store, { recursive: true });
    },
  };
}

type Killed = Awaited<ReturnType<typeof killed>>;

function garble(file: string, at: number, length: number) {
  writeFileSync(file, readFileSync(file).fill(0xab, at, at + length));
}

/** Where each of a block's records ends. */
function endsIn(file: string) {
  const bytes = readFileSync(file);
  const ends = [0];
  while (ends.at(-1) < bytes.length) ends.push(ends.at(-1) + (bytes.readUInt32LE(ends.at(-1)) & 0x7fffffff));
  return ends.slice(1);
}

const harms: Record<string, (here: Killed, stream: string) => void> = {
  'is missing': ({ folderOf }, stream) => rmSync(folderOf(stream), { recursive: true }),
  'has a damaged meta file': ({ folderOf }, stream) => writeFileSync(join(folderOf(stream), 'meta.inf'), '{"'),
  'has garbage across two records': ({ blockOf }, stream) =>
    garble(blockOf(stream), endsIn(blockOf(stream))[0] - 20, 60),
  'has garbage inside a record': ({ blockOf }, stream) => garble(blockOf(stream), endsIn(blockOf(stream))[0] - 20, 8),
};

async function isRefusedUntouched(here: Killed, stream: string, harm: string) {
  harms[harm](here, stream);
  const bytes = () => existsSync(here.blockOf(stream)) && readFileSync(here.blockOf(stream)).toString('hex');
  const before = bytes();
  const { code, stderr } = await here.troupe('resume');
  expect([stream, harm, code, stderr]).toEqual([stream, harm, 2, expect.stringContaining(here.folderOf(stream))]);
  expect(stderr).toContain('backup');
  expect(bytes() === before).toBe(true);
  return stderr;
}

describe.for([
  ['the usual server', process.env.TROUPE_TEST_SERVER],
  ['a current server', CURRENT_SERVER],
])('on %s', ([, server]) => {
  slowTest('each harm to each stream is named, and a backup mends it', { timeout: 600_000 }, async (context) => {
    needs('a current nats-server', existsSync(server), context);
    const here = await killed(server);
    for (const stream of STREAMS) {
      for (const harm of Object.keys(harms)) {
        // These may hold any bytes that an outsider sent.
        if (harm.includes('inside') && /mail|events/.test(stream)) continue;
        await isRefusedUntouched(here, stream, harm);
        here.restore();
      }
    }
    expect((await here.troupe('resume')).code).toBe(0);
  });

  const cuts = ['resume', 'cancel'].flatMap((command) => [1, 3, 5].map((lost) => [command, lost] as const));
  slowTest.for(cuts)('`%s` does not hang when the state has lost its last %i', async ([command, lost], context) => {
    needs('a current nats-server', existsSync(server), context);
    const here = await killed(server);
    truncateSync(here.blockOf(STATE), endsIn(here.blockOf(STATE)).at(-lost) - 7);
    const { json, stderr } = await here.troupe(command, '--json');
    expect(stderr).toContain(`${STATE} ends in mid-record`);
    if (command === 'cancel') return expect(json.status).toBe('cancelled');
    const hasStalled = json.reason?.includes('stalled');
    expect((hasStalled ? (await here.troupe('retry', '--json')).json : json).status).toBe('accepted');
  });

  // The oldest server's index names places as deleted, and would hide what is written to them anew.
  test('a block that was cut short after its index was written takes new records', async (context) => {
    needs('a current nats-server', existsSync(server), context);
    const here = world();
    here.env.TROUPE_NATS_SERVER = server;
    const contract = here.contract({ tasks: [writes('one')] });
    const run = () => here.troupe('run', contract, '--solo', '--team', 't');
    await run();
    const block = join(here.dir, '.git/troupe/nats/jetstream/$G/streams', STATE, 'msgs/1.blk');
    truncateSync(block, endsIn(block)[4] - 7);
    expect(await run()).toMatchObject({ code: 0, stderr: expect.stringContaining('ends in mid-record') });
  });

  test('an emptied journal is named each time, and one that was never written is not', async (context) => {
    needs('a current nats-server', existsSync(server), context);
    const here = world();
    here.env.TROUPE_NATS_SERVER = server;
    await (await here.team({ name: 't' })).close();
    const team = await here.team({ name: 't' });
    await team.run({ tasks: [writes('one')] }, { solo: true });
    await team.close();
    truncateSync(join(here.dir, '.git/troupe/nats/jetstream/$G/streams', JOURNAL, 'msgs/1.blk'));
    const named = { code: 'missing-record', message: expect.stringMatching(/troupe_t_journal.*backup/s) };
    for (const _ of [1, 2]) await expect(here.team({ name: 't' })).rejects.toMatchObject(named);
  });

  slowTest('a last record that was cut short is named, and kept', async (context) => {
    needs('a current nats-server', existsSync(server), context);
    const here = await killed(server);
    const block = here.blockOf(EVENTS);
    truncateSync(block, statSync(block).size - 7);
    const before = readFileSync(block);
    const { code, stderr } = await here.troupe('resume');
    expect([code, stderr]).toEqual([0, expect.stringContaining(EVENTS)]);
    const kept = readFileSync(/kept in (\S+)\.$/m.exec(stderr)[1]);
    expect([kept.length > 30, before.subarray(-kept.length).equals(kept)]).toEqual([true, true]);
    expect((await here.troupe('status')).stderr).toBe('');
  });
});

test('a damaged store is refused, and each way out works', async () => {
  const here = await killed(process.env.TROUPE_TEST_SERVER);
  await isRefusedUntouched(here, STATE, 'is missing');
  here.restore();
  truncateSync(here.blockOf(STATE));
  expect(await here.troupe('cancel')).toMatchObject({ code: 2, stderr: expect.stringContaining(STATE) });
  here.restore();
  const advice = await isRefusedUntouched(here, EVENTS, 'has garbage across two records');
  execSync(/`(.*truncate .*?)`/.exec(advice)[1]);
  expect((await here.troupe('resume')).code).toBe(0);
});

test('a file that has lost most of its records is not said to have lost little', async () => {
  const here = world();
  const team = await here.team({ name: 't' });
  await team.run({ tasks: [writes('one')] }, { solo: true });
  await team.close();
  const block = join(here.dir, '.git/troupe/nats/jetstream/$G/streams', EVENTS, 'msgs/1.blk');
  truncateSync(block, endsIn(block)[0] + 40);
  await here.team({ name: 't' });
  expect(here.notices[0]).toMatch(/troupe_t_events ends in mid-record.*whatever followed.*runs are missing.*backup/);
});

async function onSharedServer(here: World) {
  const { url } = await sharedServer();
  return { open: () => here.team({ nats: url, name: 't' }), streams: (await managerOf(url)).streams };
}

test.for(STREAMS)('when %s is deleted under a host, work that needs it ends with its name', async (stream) => {
  const here = world();
  const { open, streams } = await onSharedServer(here);
  const team = await open();
  await streams.delete(stream);
  const named = { code: 'missing-record', message: expect.stringContaining(stream) };
  await expect(team.run({ tasks: [writes('one')] }, { solo: true })).rejects.toMatchObject(named);
  await expect(streams.info(stream)).rejects.toThrow('not found');
});

test('a first start that was cut short is finished by the next', async () => {
  const here = world();
  const { open, streams } = await onSharedServer(here);
  await (await open()).close();
  for (const stream of STREAMS.slice(0, 4)) await streams.delete(stream);
  expect((await (await open()).run({ tasks: [writes('one')] }, { solo: true })).status).toBe('accepted');
});

test.for(['run', 'queue'])("`apply` names the stream that has lost a finished run's %s record", async (machine) => {
  const here = world();
  const { open, streams } = await onSharedServer(here);
  const team = await open();
  await team.run({ tasks: [writes('one')] }, { solo: true });
  await team.idle();
  await team.close();
  for (const stream of STREAMS.slice(0, 2)) {
    const { subjects } = (await streams.info(stream, { subjects_filter: '>' })).state;
    for (const filter of Object.keys(subjects).filter((subject) => subject.includes(`/${machine}_`)))
      await streams.purge(stream, { filter });
  }
  writeFiles(here.dir, { later: 'later' });
  commitAll(here.dir);
  const named = { code: 'missing-record', message: expect.stringMatching(/OBJ_troupe_t_blobs.*backup/) };
  await expect((await open()).apply()).rejects.toMatchObject(named);
});

test('a file that was sound at the last start is read again once it has changed', async () => {
  const here = await killed(undefined);
  for (let starts = 0; starts < 2; starts++) await here.troupe('status');
  expect(readFileSync(join(here.dir, '.git/troupe/nats/sound-blocks'), 'utf8')).toContain(JOURNAL);
  await isRefusedUntouched(here, JOURNAL, 'has garbage inside a record');
});
