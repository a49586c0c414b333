import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import type { Role } from '../../agents/agent.js';
import { digest } from '../../common/slug.js';
import { cacheDir } from '../../system/cache.js';
import type { Environment } from '../../system/process.js';

export interface WorkerFacts {
  /** Tells this launch from every other. */
  id: string;
  role: Role;
  run?: string;
  task?: string;
  owner: string;
  attempt: number;
  /** What `TROUPE_PACK` holds. */
  pack: object;
  cwd: string;
  env: Environment;
  log: string;
}

/** Where one worker stands: its folder, its variables, and a place outside that folder for its pack and report. */
export interface WorkerSetup extends WorkerFacts {
  scratch: string;
  reportFile: string;
}

export function scratchDir(): string {
  return join(cacheDir(), 'scratch');
}

export async function withWorkerSetup<T>(posting: WorkerFacts, use: (setup: WorkerSetup) => Promise<T>): Promise<T> {
  // Named for the launch, so that what a crash left is removed when the launch is taken up again.
  const folder = join(scratchDir(), digest(posting.id, 16));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    const scratch = await mkdtemp(join(folder, 'call-'));
    const packFile = join(scratch, 'pack.json');
    const reportFile = join(scratch, 'report.json');
    await writeFile(packFile, JSON.stringify(posting.pack, null, 2));
    const env = {
      ...posting.env,
      TROUPE_ROLE: posting.role,
      TROUPE_RUN: posting.run ?? '',
      // No variable can hold a NUL.
      TROUPE_TASK: (posting.task ?? '').replaceAll('\0', ''),
      TROUPE_OWNER: posting.owner.replaceAll('\0', ''),
      TROUPE_ATTEMPT: String(posting.attempt),
      TROUPE_PACK: packFile,
      TROUPE_REPORT: reportFile,
      TROUPE_PORT: String(await getPort({ host: '127.0.0.1' })),
    };
    return await use({ ...posting, env, scratch, reportFile });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
