import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import type { Role } from '../../agents/agent.js';
import { type Access, joinAccess, type Sandboxed } from '../../common/access.js';
import { digest } from '../../common/slug.js';
import type { Settings } from '../../contract/model.js';
import { scratchDir } from '../../system/cache.js';
import type { Environment, Supervisor } from '../../system/process.js';
import { allowing } from '../../system/supervisor.js';
import { removeTree } from '../../workspace/files.js';
import type { Runtime } from './runtime.js';

export interface WorkerFacts {
  /** Tells this start of a worker from every other. */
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
  /** What its folder needs in a sandbox. */
  access: Access;
  log: string;
  /** Hears, as it ends, that it worked in a sandbox. */
  onSandbox?(sandbox: Sandboxed): void;
}

/** What one worker is given: its folder, its variables, and a place outside that folder for its pack and report. */
export interface WorkerSetup extends WorkerFacts {
  scratch: string;
  reportFile: string;
  supervisor: Supervisor;
  /** So far. Undefined where it has no sandbox. */
  sandboxed(): Sandboxed | undefined;
}

export async function withWorkerSetup<T>(
  runtime: Runtime,
  settings: Settings,
  facts: WorkerFacts,
  use: (setup: WorkerSetup) => Promise<T>,
): Promise<T> {
  // Named for the id, so that what a crash left is removed when the work is taken up again.
  const folder = join(scratchDir(), digest(facts.id, 16));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    const scratch = await mkdtemp(join(folder, 'call-'));
    const packFile = join(scratch, 'pack.json');
    const reportFile = join(scratch, 'report.json');
    await writeFile(packFile, JSON.stringify(facts.pack, null, 2));
    const env = {
      ...facts.env,
      TROUPE_ROLE: facts.role,
      TROUPE_RUN: facts.run ?? '',
      // No variable can hold a NUL.
      TROUPE_TASK: (facts.task ?? '').replaceAll('\0', ''),
      TROUPE_OWNER: facts.owner.replaceAll('\0', ''),
      TROUPE_ATTEMPT: String(facts.attempt),
      TROUPE_PACK: packFile,
      TROUPE_REPORT: reportFile,
      TROUPE_PORT: String(await getPort({ host: '127.0.0.1' })),
    };
    const sandbox = await runtime.sandboxes.open(settings, { cachesOf: 'workers', own: `${scratch}-sandbox` });
    const access = joinAccess(facts.access, { write: [facts.cwd, scratch] });
    const supervisor = allowing(sandbox?.supervisor ?? runtime.supervisor, access);
    const sandboxed = (): Sandboxed | undefined => sandbox?.seen;
    const result = await use({ ...facts, env, scratch, reportFile, supervisor, sandboxed });
    if (sandbox) facts.onSandbox?.(sandbox.seen);
    return result;
  } finally {
    await removeTree(folder);
  }
}
