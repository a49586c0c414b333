import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { connect, headers } from 'nats';
import { describe, expect, test } from 'vitest';
import { AGENT } from '../../chaos/person.js';
import { FORMAT } from '../../src/bus/stored.js';
import * as library from '../../src/index.js';
import { finish, machinesWith } from '../fixtures/stored/finish.js';
import {
  everythingStored,
  FIXTURES,
  firstStoredTeam,
  holdings,
  storableStates,
  storedFormats,
  storedTeams,
  THIS_HOST,
} from '../fixtures/stored/read.js';
import { tally } from '../fixtures/tally.js';
import { slowTest } from '../support/needs.js';
import { commitAll, git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { managerOf, sharedServer, startServer } from '../support/shared-server.js';
import { states, world, worldIn } from '../support/world.js';

/** What a release stored is never written again. If one of these differs, restore the files, and write a migration. */
const SUMS = {
  'team-format-1.json': '4356649f0b3de064957c8bcbc99b3ef693e742dcf42fba18f91583db32a1fb83',
  'format-1': '20a400df24242745879eaed7d5959ddb1432dd75e3479c5251c985223c4e9275',
};

test('the stored teams are as their releases wrote them', () => {
  const sumOf = (...files: string[]) =>
    files.reduce((hash, file) => hash.update(readFileSync(join(FIXTURES, file))), createHash('sha256')).digest('hex');
  const folders = storedFormats().map((format) => `format-${format}`);
  const filesIn = (folder: string) => readdirSync(join(FIXTURES, folder)).map((file) => join(folder, file));
  expect({
    'team-format-1.json': sumOf('team-format-1.json'),
    ...Object.fromEntries(folders.map((folder) => [folder, sumOf(...filesIn(folder).sort())])),
  }).toEqual(SUMS);
});

test('each earlier format has its stored teams', () => {
  const earlier = Array.from({ length: FORMAT - 1 }, (_, index) => index + 1);
  expect(storedFormats()).toEqual(expect.arrayContaining([1, ...earlier]));
});

describe.each(storedFormats())('format %i', (format) => {
  const teams = storedTeams(format);

  test('its teams are cut in every state in which a machine can be stored', () => {
    const held = teams.flatMap(({ writes, cuts }) => {
      const after = holdings(writes);
      return cuts.flatMap((cut) => (cut.quick ? [...after[cut.writes]] : []));
    });
    const admission = ['slots', 'locks', 'waiting', 'paused'].map((what) => `has admission ${what}`);
    const own = ['has fetcher timers', 'has fetcher invocations', 'has spilled senders', 'has parked mail'];
    expect([...storableStates(format), ...admission, ...own].filter((what) => !held.includes(what))).toEqual([]);
    const { actors, jobs } = everythingStored(format);
    expect(new Set([...actors, ...jobs].map(({ record }) => record.format))).toEqual(new Set([format]));
  });

  for (const stored of teams) {
    for (const { writes, refs, end, adds, quick } of stored.cuts) {
      (quick ? test : slowTest)(`${stored.name} goes on after ${writes} writes (${adds.join('; ')})`, async () => {
        const { here, nats } = await load({ ...stored, writes: stored.writes.slice(0, writes) }, refs);
        const team = await here.team({ nats, env: { ...here.env, AGENT }, machines: machinesWith(library) });

        expect(await finish(team, (...args) => git(here.dir, ...args))).toEqual(end);
        for (const run of await team.runs()) {
          const { branch, head, tasks } = await team.status(run);
          if (branch && tasks.length > 0) expect(git(here.dir, 'rev-parse', branch)).toBe(head);
        }
        // The release set that one aside itself, when it broke the run.
        expect((await team.setAside()).filter(({ reason }) => reason !== 'a slip')).toEqual([]);
      });
    }
  }
});

// The release's `branch` has merged a commit of the user's, and in `repairs` a task has landed twice.
test.for(['branch', 'repairs'])('the run of the stored team %s is applied to a branch that has moved', async (name) => {
  const stored = storedTeams(1).find((team) => team.name === name);
  const { writes, refs, end } = stored.cuts.at(-1);
  const { here, nats } = await load({ ...stored, writes: stored.writes.slice(0, writes) }, refs);
  const team = await here.team({ nats, env: { ...here.env, AGENT } });
  await finish(team, (...args) => git(here.dir, ...args));
  writeFiles(here.dir, { mine: '', '.git/info/exclude': '.task-manifest' });
  const mine = commitAll(here.dir);

  const { run, head, commits } = await team.apply();
  expect(commits.map(({ task }) => task).sort()).toEqual(Object.keys(end.runs[run].tasks));
  expect(git(here.dir, 'rev-list', '--reverse', `${mine}..`).split('\n')).toEqual(commits.map(({ commit }) => commit));
  expect(git(here.dir, 'diff', head, 'HEAD')).toBe('');
});

test('the team that was stored whole goes on', async () => {
  const { here, nats } = await load(firstStoredTeam());
  const team = await here.team({ name: 'stored', nats, machines: { tally } });

  expect((await team.members('keeper'))[0].notes).toMatchObject([{ text: 'Formats only grow.' }]);
  expect((await team.snapshot('ledger')).context).toEqual({ total: 2 });
  await team.unpause('ledger');
  await team.send('ledger', { type: 'add', amount: 2 }, { id: 'first' });
  await team.idle();
  expect((await team.snapshot('ledger')).context).toEqual({ total: 5 });

  const before = await team.status();
  expect(states(before)).toEqual({
    accepted: 'accepted',
    waiting: 'waiting',
    interrupted: 'running',
    pending: 'pending',
  });
  const { status, head } = await team.approve('waiting');
  expect(status).toBe('accepted');
  const texts = ['accepted', 'interrupted'].map((file) => git(here.dir, 'show', `${head}:${file}`));
  expect(texts).toEqual(['accepted', 'once']);
  expect(await team.setAside()).toEqual([]);
});

test('a record of a newer format is refused by name, and left as it is', async () => {
  const { url } = await sharedServer();
  const here = world();
  const options = { name: 'shop', nats: url, machines: { tally } };
  const team = await here.team(options);
  await team.spawnMember({ name: 'ledger', machine: 'tally' });
  await team.idle();
  await team.close();
  const records = await (await managerOf(url)).js.views.kv('troupe_shop_state', { bindOnly: true });
  const key = 'actor.member.ledger';
  const revision = await records.put(key, JSON.stringify({ ...(await records.get(key)).json(), format: FORMAT + 1 }));

  const writing = here.team(options).then(async (later) => {
    await later.send('ledger', { type: 'add', amount: 1 });
    await later.idle();
  });
  await expect(writing).rejects.toThrow(`"${key}" has format ${FORMAT + 1}`);
  expect((await records.get(key)).revision).toBe(revision);
});

/** A repository and a server's store as the release left them, with no worktree and no process. */
async function load({ shared, stateFiles, bundle, streams, writes }, refs?: Record<string, string>) {
  const dir = scratch();
  git(dir, 'init', '--quiet', '--initial-branch=main');
  const heads = git(dir, 'bundle', 'unbundle', join(scratch({ bundle: Buffer.from(bundle, 'base64') }), 'bundle'));
  for (const [ref, commit] of Object.entries(refs ?? { 'refs/heads/main': heads.split(' ')[0] }))
    git(dir, 'update-ref', ref, commit);
  git(dir, 'reset', '--quiet', '--hard');
  const stateDir = join(dir, '.git/troupe');
  mkdirSync(stateDir);
  for (const [file, text] of Object.entries<string>(stateFiles)) writeFileSync(join(stateDir, file), text);

  const ownStore = ['--addr=127.0.0.1', '--port=-1', '--jetstream', `--store_dir=${join(stateDir, 'nats')}`];
  const server = await (shared ? sharedServer() : startServer(ownStore));
  await replay(server.url, streams, writes);
  if (!shared) await server.kill();
  return { here: worldIn(dir), nats: shared ? server.url : undefined };
}

/** Each message gets its old place, since records name places. */
async function replay(url: string, streams, writes) {
  const nc = await connect({ servers: url, timeout: 60_000, reconnect: false });
  const manager = await nc.jetstreamManager({ timeout: 60_000 });
  // Without the keys that only some servers know.
  for (const { name, subjects, max_msgs_per_subject, max_age, allow_rollup_hdrs, allow_direct, discard } of streams)
    await manager.streams.add({
      name,
      subjects,
      max_msgs_per_subject,
      max_age,
      allow_rollup_hdrs,
      allow_direct,
      discard,
    });
  for (const { subject, text, base64, headers: kept = {} } of writes) {
    const given = headers();
    for (const [header, value] of Object.entries<string>(kept)) given.set(header, value);
    const body = text?.replaceAll(THIS_HOST, hostname()) ?? Buffer.from(base64, 'base64');
    const reply = await nc.request(subject, body, { headers: given, timeout: 60_000 });
    expect(reply.json()).not.toHaveProperty('error');
  }
  await nc.close();
}
