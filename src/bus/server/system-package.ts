import { existsSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

/** Keeps apt from the system's cache and hooks, which need root, and from lists that a download does not use. */
const APT_CONF = `
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::CNF;
Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "";
Acquire::Languages "none";
Acquire::Retries "1";
Acquire::http::Timeout "15";
`;

/** Unpacks Debian's or Ubuntu's package into an empty folder, without root, and returns the program's path. */
export async function unpackSystemPackage(dir: string): Promise<string> {
  await writeFile(join(dir, 'apt.conf'), APT_CONF);
  const apt = (...args: string[]): Promise<void> => run(dir, 'apt-get', '-qq', '-c', 'apt.conf', ...args);
  try {
    await apt('download', 'nats-server');
  } catch {
    // The system's package lists are missing or stale, and only root may refresh them.
    const lists = join(dir, 'lists');
    await mkdir(join(lists, 'partial'), { recursive: true });
    const privateLists = ['-o', `Dir::State::Lists=${lists}`];
    // One unreachable source fails the update, yet another may have the package.
    const updateError = await apt(...privateLists, 'update').catch((error: unknown) => error);
    await apt(...privateLists, 'download', 'nats-server').catch((error: unknown) => {
      throw updateError ?? error;
    });
  }
  const archives = (await readdir(dir)).filter((name) => name.endsWith('.deb'));
  for (const archive of archives) await run(dir, 'dpkg-deb', '-x', archive, 'root');
  const program = ['sbin', 'bin'].map((folder) => join(dir, 'root/usr', folder, 'nats-server')).find(existsSync);
  if (!program) throw new Error('it holds no nats-server');
  return program;
}

async function run(cwd: string, program: string, ...args: string[]): Promise<void> {
  const result = await execa(program, args, { cwd, stdin: 'ignore', timeout: 180_000, reject: false });
  if (result.code === 'ENOENT') throw new Error(`there is no ${program}`);
  if (result.failed) throw new Error(result.stderr.trim().split('\n').at(-1) || `${program} failed`);
}
