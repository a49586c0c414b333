// One seed of the upgrade trial. The verdict rests on git, and on a trace that the workers write themselves.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { connect } from 'nats';
import { randomFrom } from './faults.js';
import { AGENT, nextAct, PROJECT } from './person.js';
import { isRunning, livingProcesses } from './processes.js';
import { Program } from './program.js';
import { formatOf, ROOT } from './release.js';
import { Stage } from './stage.js';

const COMMAND_MS = 180_000;
const MOST_ACTS = 10;
const MOST_DRAWS = 5;

const task = (id, more) => ({ id, description: `Write ${id}`, outputs: [`${id}.txt`], ...more });
const effect = {
  id: 'effect',
  description: '[side-effect] Send it',
  depends_on: ['a'],
  run: 'sleep 0.2; echo effect >> "$TRACE"; sleep 0.4',
  verification: [{ test_passes: 'grep effect "$TRACE"' }],
};
const items = ['one', 'two', 'three', 'four', 'five', 'six'];

/** `lands` has the files of each task that lands, and `messages` is about how many a whole run sends. */
const KINDS = {
  contract: {
    contract: { review: true, tasks: [task('a'), task('b'), effect, task('c', { depends_on: ['b', 'effect'] })] },
    start: ['run', '../contract.json'],
    lands: { a: ['a.txt'], b: ['b.txt'], c: ['c.txt'] },
    effects: 1,
    messages: 65,
  },
  goal: { start: ['Write [[a b c]]', '--yes'], lands: { a: ['a.txt'], b: ['b.txt'], c: ['c.txt'] }, messages: 45 },
  mission: {
    contract: {
      tasks: [
        task('whole', { kind: 'mission', outputs: ['api/a.txt', 'api/b.txt'] }),
        task('c', { depends_on: 'whole' }),
      ],
    },
    start: ['run', '../contract.json'],
    lands: { whole: ['api/a.txt', 'api/b.txt'], c: ['c.txt'] },
    messages: 70,
  },
  map: { start: ['map', 'Describe {}', ...items, '--text', '--parallel', '--concurrency=2', '--yes'], messages: 45 },
  amendment: {
    before: ['Write [[a b]]', '--yes'],
    start: ['amend', 'Write [[a b c d]]', '--yes'],
    lands: { a: ['a.txt'], b: ['b.txt'], c: ['c.txt'], d: ['d.txt'] },
    messages: 30,
  },
};

/** Resolves with what was done and the rules that broke. If one did, the folder `dir` is kept. */
export async function upgradeTrial({ seed, release, server, keep = true }) {
  const [name, kind] = Object.entries(KINDS).at((seed - 1) % Object.keys(KINDS).length);
  const random = randomFrom(seed);
  const killsServer = random() < 0.4;
  const killsUpgrade = random() < 0.4;
  // A kill that came after the run's end does not count, so the moment is drawn again.
  for (let draws = 1; draws <= MOST_DRAWS; draws++) {
    const place = new Place({ kind, release, server });
    const moment = 2 + Math.floor(random() * (kind.messages - 2));
    const story = [`${name}, killed${killsServer ? ' with its server' : ''} at message ${moment}`];
    let broken = [];
    try {
      if (!(await place.interrupt(moment, killsServer))) continue;
      const landed = place.landings(place.stage.origin);
      appendFileSync(place.stage.trace, 'killed\n');
      const write = 1 + Math.floor(random() * 8);
      if (killsUpgrade && (await place.interruptUpgrade(write))) story.push(`the new one killed at write ${write}`);
      const report = await place.finish(story);
      broken = [...place.judge(report, landed), ...(await place.judgeRefusal(story))];
    } catch (error) {
      broken = [`the run ends: ${error.stack}`];
    } finally {
      broken.push(...place.endSurvivors());
      await place.stage.close({ keep: keep && broken.length > 0 });
    }
    return { story: story.join('; '), broken, dir: place.stage.dir };
  }
  return { story: name, broken: [`no kill of ${MOST_DRAWS} fell in mid-run`] };
}

/** A fresh repository, whose team has a server of Troupe's own. */
class Place {
  constructor({ kind, release, server }) {
    const stage = new Stage({ server });
    Object.assign(this, { kind, release, stage, store: join(stage.origin, '.git/troupe/nats') });
    for (const [file, text] of Object.entries(PROJECT)) writeFileSync(join(stage.origin, file), text);
    stage.commit();
    if (kind.contract) writeFileSync(join(stage.dir, 'contract.json'), JSON.stringify(kind.contract));
    this.env = {
      PATH: process.env.PATH,
      HOME: stage.dir,
      GIT_CONFIG_NOSYSTEM: '1',
      TROUPE_CACHE_DIR: join(stage.dir, 'cache'),
      TROUPE_NATS_SERVER: server,
      TRACE: stage.trace,
      AGENT,
      AGENT_MS: '150',
    };
  }

  /** `ended` resolves with its JSON, or with nothing if it was killed. */
  start(build, args) {
    const log = (text) => appendFileSync(join(this.stage.dir, 'commands.log'), text);
    log(`$ ${build} ${args.join(' ')}\n`);
    const options = { cwd: this.stage.origin, env: this.env, timeout: COMMAND_MS, stdio: ['ignore', 'pipe', 'pipe'] };
    const child = spawn(process.execPath, [join(build, 'dist/troupe.js'), ...args, '--json'], options);
    let printed = '';
    child.stdout.setEncoding('utf8').on('data', (text) => (printed += text));
    for (const stream of [child.stdout, child.stderr]) stream.on('data', log);
    const ended = once(child, 'close').then(([, signal]) => {
      if (signal === 'SIGKILL') return undefined;
      if (child.killed || !printed) throw new Error(`\`troupe ${args.join(' ')}\` hung, or printed nothing.`);
      return JSON.parse(printed);
    });
    ended.catch(() => {});
    return { child, ended };
  }

  /** Resolves with whether the release was killed in mid-run. */
  async interrupt(moment, killsServer) {
    if (this.kind.before) await this.start(this.release, this.kind.before).ended;
    const command = this.start(this.release, this.kind.start);
    const { nc, pid } = await this.listenTo(command);
    if (!nc) throw new Error(`The release started no run: ${JSON.stringify(await command.ended)}`);
    let [messages, isOver] = [0, false];
    nc.subscribe('team.>', {
      callback(_, message) {
        isOver ||= message.subject.endsWith('.run.accepted');
        if (!message.subject.endsWith('.inbox') || !message.json().part || ++messages !== moment) return;
        command.child.kill('SIGKILL');
        if (killsServer) process.kill(pid, 'SIGKILL');
      },
    });
    const report = await command.ended;
    await (killsServer && !report ? nc.closed() : nc.flush().catch(() => {}));
    await nc.close();
    return !report && !isOver;
  }

  /** Resolves with whether the new command was killed at one of its first writes, which are those of the upgrade. */
  async interruptUpgrade(write) {
    const command = this.start(ROOT, ['resume']);
    const { nc } = await this.listenTo(command);
    let writes = 0;
    nc?.subscribe('$KV.>', { callback: () => ++writes === write && command.child.kill('SIGKILL') });
    const report = await command.ended;
    await nc?.close();
    return !report;
  }

  /** Connects to the server as soon as a command has one. */
  async listenTo({ child }) {
    const file = join(this.store, 'server.json');
    for (; child.exitCode === null && child.signalCode === null; await delay(2)) {
      try {
        const { port, token, server } = JSON.parse(readFileSync(file, 'utf8'));
        if (!port || !isRunning(server.pid)) continue;
        return { nc: await connect({ servers: `127.0.0.1:${port}`, token, reconnect: false }), pid: server.pid };
      } catch {
        // It is not up yet.
      }
    }
    return {};
  }

  async finish(story) {
    let args = ['resume'];
    for (let acts = 0; acts < MOST_ACTS; acts++) {
      const report = await this.start(ROOT, args).ended;
      if (!report?.run) throw new Error(`\`troupe ${args.join(' ')}\` gave ${JSON.stringify(report)}`);
      const act = nextAct(report);
      if (!act) return report;
      // Nothing here fails or asks by itself, so a person is needed only for a side effect that was cut off.
      if (act.waitsFor !== 'repeat') throw new Error(`It stopped at ${JSON.stringify(report)}`);
      args = ['approve', act.task, ...(this.traced().includes('effect') ? ['--done'] : [])];
      story.push(args.join(' '));
    }
    throw new Error(`It has not ended after ${MOST_ACTS} commands.`);
  }

  judge(report, landedBefore) {
    const { stage, kind } = this;
    const { lands = {}, effects = 0 } = kind;
    const clone = join(stage.dir, 'clone');
    stage.git('clone', '--quiet', '--no-local', '--mirror', stage.origin, clone);
    const git = (...args) => stage.git('-C', clone, ...args);
    const names = kind.lands ? git('diff', '--name-only', 'main', report.branch).split('\n') : [];
    const wanted = Object.values(lands).flat().sort();
    const trace = this.traced();
    const startedAgain = landedBefore.filter((id) => trace.includes(`started ${id}`, trace.indexOf('killed')));
    return faultsIn({
      'the run is accepted': [report.status, 'accepted'],
      'the right files': [
        names.map((name) => [name, git('show', `${report.branch}:${name}`)]),
        wanted.map((name) => [name, name]),
      ],
      'each task lands once': [this.landings(clone).sort(), Object.keys(lands).sort()],
      'accepted work is not repeated': [startedAgain, []],
      'no repeated side effect': [trace.filter((line) => line === 'effect').length, effects],
      'every result, in order': [
        report.results?.map(({ result }) => result),
        kind.lands ? undefined : items.map((item) => `about ${item}`),
      ],
    });
  }

  async judgeRefusal(story) {
    if (formatOf(ROOT) === formatOf(this.release)) return [];
    const before = await this.stored();
    const rules = {};
    for (const args of [['status'], ['resume'], this.kind.start]) {
      const { errors } = await this.start(this.release, args).ended;
      rules[`the release refuses \`${args[0]}\` by name`] = [errors?.[0].code, 'newer-format'];
    }
    story.push('then the release tried again');
    return faultsIn({ ...rules, 'the release changes nothing': [await this.stored(), before] });
  }

  /** The refs, and each stream's size and end, as a plain server finds them in the store. */
  async stored() {
    const command = [this.stage.server, '--addr=127.0.0.1', '--port=-1', '--jetstream', `--store_dir=${this.store}`];
    const server = new Program('server', command, { log: join(this.stage.dir, 'server.log') }).start();
    try {
      const [, port] = await server.printed(/client connections on \S+:(\d+)[\s\S]*Server is ready/);
      const nc = await connect({ servers: `127.0.0.1:${port}`, reconnect: false });
      const found = { refs: this.stage.git('for-each-ref') };
      for await (const { config, state } of (await nc.jetstreamManager()).streams.list())
        found[config.name] = `${state.messages} messages up to ${state.last_seq}`;
      await nc.close();
      return found;
    } finally {
      await server.kill();
    }
  }

  /** The task of each commit on the runs' branches. */
  landings(repository) {
    const format = '--format=%(trailers:key=Troupe-Task,valueonly)';
    return this.stage.git('-C', repository, 'log', format, '--branches=troupe/*', '^main').split('\n').filter(Boolean);
  }

  traced() {
    return readFileSync(this.stage.trace, 'utf8').split('\n');
  }

  endSurvivors() {
    const survivors = livingProcesses().filter(({ text }) => text.includes(this.stage.dir));
    for (const { pid } of survivors) if (isRunning(pid)) process.kill(pid, 'SIGKILL');
    return survivors.map(({ text }) => `no process is left: ${text.slice(0, 200)}`);
  }
}

/** Each rule is `[found, wanted]`. */
function faultsIn(rules) {
  return Object.entries(rules).flatMap(([rule, [found, wanted]]) =>
    isDeepStrictEqual(found, wanted) ? [] : `${rule}: found ${JSON.stringify(found)}, not ${JSON.stringify(wanted)}`,
  );
}
