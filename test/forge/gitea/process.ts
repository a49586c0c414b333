// A Gitea of the test's own: on loopback, with SQLite, offline, and in a folder that goes with it.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { succeeds } from '../../support/needs.js';
import { listen } from '../proxy.js';

const tools = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'troupe-test-tools');
export const GITEA = process.env.TROUPE_TEST_GITEA ?? join(tools, 'gitea/bin/gitea');
export const PASSWORD = randomBytes(12).toString('hex');
export const PAGE_CAP = 20;

const NOBODY = 65_534;
/** Gitea refuses to run as root. */
const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
/** Its input is a pipe from this process, so Gitea and its gits are killed however this process ends. */
const WATCHED = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & "$0" web; kill -KILL 0';

/** `publicUrl` is the address in its links. Its one user is `admin`. */
export async function startProcess(publicUrl: string) {
  const dir = mkdtempSync(join(tmpdir(), 'troupe-gitea-'));
  const remove = () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  const free = await listen(() => {});
  const { url } = free;
  const program = user ? join(dir, 'gitea') : GITEA;
  const ini = join(dir, 'custom/conf/app.ini');
  const env = { PATH: process.env.PATH, HOME: dir, GITEA_WORK_DIR: dir, TMPDIR: dir, GOGC: '400' };
  const options = { cwd: dir, env, ...user };
  try {
    mkdirSync(join(ini, '..'), { recursive: true });
    writeFileSync(ini, settings(dir, url, publicUrl));
    if (user) {
      // Root's copy may lie in a folder that nobody else can enter.
      if (!succeeds('ln', GITEA, program)) copyFileSync(GITEA, program);
      for (const path of [dir, join(ini, '..'), ini]) chownSync(path, NOBODY, NOBODY);
    }
    const admin = ['--admin', '--username', 'admin', '--password', PASSWORD, '--email', 'admin@example.com'];
    for (const args of [['migrate'], ['admin', 'user', 'create', ...admin]]) {
      const { ended, output } = watch(spawn(program, args, options));
      if ((await ended)[0] !== 0) throw new Error(`gitea ${args[0]} failed: ${output()}`);
    }
  } catch (error) {
    remove();
    throw error;
  } finally {
    await free.stop();
  }

  const child = spawn('sh', ['-c', WATCHED, program], { ...options, detached: true });
  const { ended, output } = watch(child);
  const stop = async () => {
    child.stdin.destroy();
    await ended;
    remove();
  };
  while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
    if (child.signalCode !== null || child.exitCode !== null) {
      await stop();
      throw new Error(`Gitea did not start: ${output()}`);
    }
    await pause(50);
  }
  return { url, dir, stop };
}

function watch(child: ReturnType<typeof spawn>) {
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream?.on('data', (chunk) => {
      output = (output + chunk).slice(-4000);
    });
  return { ended: once(child, 'close'), output: () => output };
}

function settings(dir: string, url: string, publicUrl: string) {
  return `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${new URL(url).port}
ROOT_URL = ${publicUrl}/
LOCAL_ROOT_URL = ${url}/
APP_DATA_PATH = ${dir}/data
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[api]
MAX_RESPONSE_ITEMS = ${PAGE_CAP}
DEFAULT_PAGING_NUM = 10
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
; A queue in memory can go on counting an item that it has handed out, and that pull request is never checked again.
[queue.pr_patch_checker]
TYPE = level
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`;
}
