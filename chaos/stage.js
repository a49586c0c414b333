import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { connect } from 'nats';
import { eventually } from './eventually.js';
import { Link } from './link.js';
import { Program } from './program.js';

export const TEAM = 'chaos';
export const BUILD = fileURLToPath(new URL('../dist', import.meta.url));

/** Real servers and hosts on loopback, each host with a clone and a cache of its own, and a `Link` between any two. */
export class Stage {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-chaos-')));
  /** Workers, checks and the user's program each add a line here for what they really did. */
  trace = join(this.dir, 'trace');
  /** The clone in which runs are started. */
  origin = join(this.dir, 'user');
  servers = [];
  hosts = [];
  /** Each is `{ ends, link }`, with the names of the programs at its ends. */
  links = [];
  #env = { PATH: process.env.PATH, HOME: this.dir, GIT_CONFIG_NOSYSTEM: '1', TRACE: this.trace };
  #nowhere;
  #killAll = () => this.#programs.forEach((program) => void program.kill());

  constructor({ server, build = BUILD }) {
    Object.assign(this, { server, build });
    process.on('exit', this.#killAll);
    writeFileSync(this.trace, '');
    mkdirSync(this.origin);
    writeFileSync(join(this.origin, 'README.md'), 'A project.\n');
    this.git('init', '--quiet', '--initial-branch=main');
    this.commit();
  }

  get crashes() {
    return this.#programs.flatMap((program) => program.crashes);
  }

  get #programs() {
    return [...this.hosts, ...this.servers];
  }

  git(...args) {
    return execFileSync('git', args, { cwd: this.origin, env: this.#env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  }

  commit() {
    this.git('add', '--all');
    this.git('-c', 'user.name=User', '-c', 'user.email=user@example.com', 'commit', '--quiet', '--allow-empty', '-m.');
  }

  async startServers(count) {
    const names = Array.from({ length: count }, (_, index) => `server${index + 1}`);
    for (const name of names) {
      const config = join(this.dir, `${name}.conf`);
      this.servers.push(new Server(name, [this.server, '-c', config], { log: join(this.dir, `${name}.log`) }));
    }
    // Servers tell each other where to find the rest. That must not lead round the links, so it leads nowhere.
    this.#nowhere = await Link.open(() => undefined);
    for (const [index, { name, command }] of this.servers.entries()) {
      const route = count > 1 && (await this.#link(name, this.servers[(index + 1) % count], 'routePort'));
      writeFileSync(command[2], configOf(name, join(this.dir, name), route, this.#nowhere.port));
    }
    await Promise.all(this.servers.map((server) => server.launch()));
    const nc = await this.connect();
    const { streams } = await nc.jetstreamManager({ checkAPI: false });
    await eventually(() => streams.add({ name: 'ready', num_replicas: count, storage: 'memory' }));
    await streams.delete('ready').catch(() => {});
    await nc.close();
  }

  /** Starts a script of this folder in a clone, and resolves once it has joined the team. */
  async startHost(name, script, ...args) {
    const cwd = join(this.dir, name);
    if (cwd !== this.origin) this.git('clone', '--quiet', '--no-local', this.origin, cwd);
    const urls = await Promise.all(this.servers.map((server) => this.#link(name, server, 'port')));
    const env = {
      ...this.#env,
      CLONE: name,
      BUILD: this.build,
      TROUPE_NATS_URL: urls.join(),
      TROUPE_CACHE_DIR: join(this.dir, `${name}-cache`),
    };
    const command = [process.execPath, fileURLToPath(new URL(script, import.meta.url)), ...args.map(String)];
    const host = new Program(name, command, { cwd, env, log: join(this.dir, `${name}.log`) });
    this.hosts.push(host);
    await host.start().printed(/^joined$/m);
    return host;
  }

  /** A connection past the links. */
  connect() {
    const servers = this.servers.filter(({ running }) => running).map(({ port }) => `127.0.0.1:${port}`);
    return eventually(() => connect({ servers, reconnect: false }));
  }

  async close({ keep = false } = {}) {
    await Promise.all(this.#programs.map((program) => program.kill()));
    for (const { link } of this.links) link.close();
    this.#nowhere?.close();
    process.off('exit', this.#killAll);
    if (!keep) rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }

  async #link(from, server, port) {
    const link = await Link.open(() => server.running && server[port]);
    this.links.push({ ends: [from, server.name], link });
    return `nats://127.0.0.1:${link.port}`;
  }
}

/** It takes any free ports at each start. Others reach it only through links, which look them up. */
class Server extends Program {
  async launch() {
    this.port = this.routePort = undefined;
    this.start();
    const [output] = await this.printed(/[\s\S]*Server is ready[\s\S]*/);
    this.port = Number(/client connections on \S+:(\d+)/.exec(output)[1]);
    if (output.includes('Cluster:')) this.routePort = Number((await this.printed(/route connections on \S+:(\d+)/))[1]);
  }
}

function configOf(name, store, route, nowhere) {
  const cluster = `cluster {
    name: chaos, listen: "127.0.0.1:-1", routes: ["${route}"], advertise: "127.0.0.1:${nowhere}", no_advertise: true
  }`;
  return `server_name: ${name}\nlisten: "127.0.0.1:-1"\njetstream { store_dir: "${store}" }\n${route ? cluster : ''}\n`;
}
