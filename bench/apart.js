import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const script = fileURLToPath(new URL('side.js', import.meta.url));
// Restate asks GitHub for its latest release at every start, and no setting stops that. So it gets only a loopback.
const OFFLINE = ['unshare', '--net', '--map-root-user', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

export function canRunOffline() {
  return spawnSync(OFFLINE[0], [...OFFLINE.slice(1), 'true']).status === 0;
}

/** Returns a function that runs `side.workload` in a new process, with a new folder under `scratch` unless given one. */
export function sidesIn(scratch) {
  return (name, { flush = true, ...options } = {}) => {
    const home = mkdtempSync(join(scratch, 'side-'));
    const { dir = join(home, 'project') } = options;
    mkdirSync(dir, { recursive: true });
    // Nothing else is inherited: a variable such as NODE_EXTRA_CA_CERTS can triple the time of `node -e 0`.
    const env = {
      PATH: process.env.PATH,
      HOME: home,
      TROUPE_CACHE_DIR: join(scratch, 'cache'),
      TROUPE_NATS_SERVER: process.env.TROUPE_NATS_SERVER,
      TROUPE_SYNC: flush ? 'always' : 'lazy',
    };
    const [side, workload] = name.split('.');
    const command = [process.execPath, script, side, workload, JSON.stringify({ ...options, dir, flush })];
    const [program, ...args] = side === 'restate' ? [...OFFLINE, ...command] : command;
    return JSON.parse(execFileSync(program, args, { env, encoding: 'utf8', stdio: 'pipe' }));
  };
}
