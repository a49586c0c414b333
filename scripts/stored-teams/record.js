// Runs one scenario on a release's library, in this process, and records it.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { connect } from 'nats';
import { AGENT, PROJECT } from '../../chaos/person.js';
import { Stage } from '../../chaos/stage.js';
import { finish, machinesWith } from '../../test/fixtures/stored/finish.js';
import { contentsOf, THIS_HOST } from '../../test/fixtures/stored/read.js';
import { Recorder } from './recorder.js';

/** Resolves with a stored team that has, in place of cuts, the `places` where it may be cut. */
export async function record(name, scenario, release) {
  const stage = new Stage({ server: process.env.TROUPE_NATS_SERVER });
  const git = (...args) => stage.git(...args);
  const trouble = join(stage.dir, 'trouble');
  const gitDir = join(stage.origin, '.git');
  mkdirSync(trouble);
  for (const [file, text] of Object.entries(PROJECT)) writeFileSync(join(stage.origin, file), text);
  stage.commit();
  process.env.TROUPE_CACHE_DIR = join(stage.dir, 'cache');
  const env = { PATH: process.env.PATH, HOME: stage.dir, GIT_CONFIG_NOSYSTEM: '1', AGENT, TROUBLE: trouble };
  const options = { dir: stage.origin, env, notify() {}, machines: machinesWith(release.library) };

  const { nc, nats, close } = await (scenario.shared ? sharedServer(stage) : ownServer(release, options));
  const recorder = new Recorder(nc, gitDir);
  await recorder.count();
  const team = await release.library.createTeam({ ...options, nats });
  const stretches = [];
  try {
    await scenario({
      team,
      stage,
      git,
      slipOn: release.slipOn,
      trouble: (key, ...replies) => writeFileSync(join(trouble, `${key}.json`), JSON.stringify(replies)),
      /**
       * The team may be cut from the first mail that `begin` sends, or with no `begin` from now, until it is finished.
       * Any such cut must end as the team then does. With `endOf` it is left unfinished, and that says how it should end.
       */
      async cutAnywhere(begin, endOf) {
        const before = await recorder.count();
        const begun = await begin?.();
        const end = endOf ? endOf(begun) : await finish(team, git);
        await team.idle();
        const to = await recorder.count();
        // The copy of mail that was committed before is published later.
        const isAct = ({ envelope, isCommitted }) => envelope?.from === 'user' && (isCommitted || !envelope.copy);
        const first = contentsOf(recorder.writes).findIndex((contents, at) => at >= before && contents.some(isAct));
        stretches.push({ from: begin ? first + 1 : before, to, end });
      },
    });
  } finally {
    await recorder.stop();
    await team.close();
  }

  const streams = [];
  for await (const { config } of (await nc.jetstreamManager()).streams.list())
    if (!config.name.includes('spare')) streams.push(config);
  await nc.close();
  await close?.();
  const places = stretches.flatMap(({ from, to, end }) =>
    Array.from({ length: to - from + 1 }, (_, index) => from + index).flatMap((writes) => {
      const refs = recorder.refsAfter(writes);
      return refs ? { writes, left: to - writes, refs, end } : [];
    }),
  );
  const stateFiles = ['team.json', 'clone'].flatMap((file) => {
    const path = join(gitDir, 'troupe', file);
    return existsSync(path) ? [[file, readFileSync(path, 'utf8')]] : [];
  });
  const bundle = bundleOf(stage);
  await stage.close();
  // A person's hold on a task names the folder and the machine.
  const neutral = (text) => text?.replaceAll(stage.dir, '/stage').replaceAll(`"${hostname()}"`, `"${THIS_HOST}"`);
  const writes = recorder.writes.map((write) => ({ ...write, text: neutral(write.text) }));
  const shared = scenario.shared === true;
  return { name, shared, stateFiles: Object.fromEntries(stateFiles), bundle, streams, writes, places };
}

async function sharedServer(stage) {
  await stage.startServers(1);
  return { nc: await stage.connect(), nats: `127.0.0.1:${stage.servers[0].port}` };
}

/** Another team of the same repository starts the server, so that the recorder is there before the first write. */
async function ownServer({ library, command }, options) {
  const spare = await library.createTeam({ ...options, name: 'spare' });
  const printed = execFileSync(process.execPath, [command, 'env', '--json', '--team=spare'], { cwd: options.dir });
  const { NATS_URL, NATS_TOKEN } = JSON.parse(printed);
  const { host, username } = new URL(NATS_URL);
  return { nc: await connect({ servers: host, token: NATS_TOKEN ?? username }), close: () => spare.close() };
}

/** Every commit, since records name some that no ref holds. */
function bundleOf(stage) {
  const objects = stage.git('cat-file', '--batch-all-objects', '--batch-check=%(objecttype) %(objectname)');
  for (const [, commit] of objects.matchAll(/^commit (\w+)/gm)) stage.git('update-ref', `refs/kept/${commit}`, commit);
  const file = join(stage.dir, 'bundle');
  stage.git('bundle', 'create', '--quiet', file, '--glob=refs/kept');
  return readFileSync(file, 'base64');
}
