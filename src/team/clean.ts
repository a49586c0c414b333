import { join } from 'node:path';
import { basePassesDir } from '../jobs/shared/base-passes.js';
import { conversationsDir } from '../jobs/shared/conversations.js';
import type { Runtime } from '../jobs/shared/runtime.js';
import { everyTask } from '../machines/steering/standing.js';
import { cachesDir } from '../sandbox/files.js';
import { endOfLog, logFolder } from '../store/home.js';
import { listRuns, readRun } from '../store/journal.js';
import { CLEANED_NOTICE } from '../store/log-pages.js';
import { removeOldRecords, settledBefore } from '../store/old-records.js';
import { liveRuns } from '../store/runs.js';
import { scratchDir } from '../system/cache.js';
import { entryAt, namesIn, removeTree, replaceFile, sizeOf, walk } from '../workspace/files.js';

export interface Freed {
  count: number;
  bytes: number;
}

export interface Cleaned {
  worktrees: Freed;
  /** Those that were cut to their ends. */
  logs: Freed;
  /** Workers' temporary folders, the sandbox's caches, and the conversations that Troupe kept for runs that are accepted or cancelled. */
  scratch: Freed;
  /** What the server kept only in case a message was repeated. */
  records: Freed;
  /** Copies, on a shared server, of commits that have been pushed. */
  bundles: Freed;
  /** The refs under which the files of interrupted workers were saved first. */
  saved: string[];
}

const LOG_END_BYTES = 64 * 1024;
// Every team on the machine has its scratch folders in one place, and no task may last this long.
const SCRATCH_ABANDONED_MS = 30 * 24 * 3600 * 1000;

/** Frees what can be made again or is no longer read. It is safe beside a run. */
export async function clean(runtime: Runtime): Promise<Cleaned> {
  const { bus, home, sharedFiles } = runtime.session;
  const before = await settledBefore(bus);
  const pool = home.repository && (await (await runtime.worktrees()).clean());
  // A person who cleans doubts what was kept.
  await removeTree(basePassesDir(home));
  return {
    worktrees: { count: pool?.removed ?? 0, bytes: pool?.freedBytes ?? 0 },
    logs: await cutOldLogs(runtime),
    scratch: await removeFolders([
      ...abandonedScratch(),
      ...(await idleCaches(runtime)),
      ...(await endedConversations(runtime)),
    ]),
    records: freedBy(await removeOldRecords(bus, before)),
    bundles: freedBy((await sharedFiles?.removeOldBundles(before)) ?? []),
    saved: pool?.saved ?? [],
  };
}

function freedBy(sizes: readonly number[]): Freed {
  return { count: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
}

/** The logs of the latest run, and of any that is not accepted, may yet be needed to find a cause. */
async function cutOldLogs({ session: { bus, home } }: Runtime): Promise<Freed> {
  const freed = { count: 0, bytes: 0 };
  for (const run of (await listRuns(bus)).slice(0, -1)) {
    const long = await longLogsIn(logFolder(home, run));
    if (long.size === 0 || (await readRun(bus, run)).state !== 'accepted') continue;
    for (const [file, size] of long) {
      const end = CLEANED_NOTICE + (await endOfLog(file, LOG_END_BYTES)).text;
      replaceFile(file, end);
      freed.count += 1;
      freed.bytes += size - Buffer.byteLength(end);
    }
  }
  return freed;
}

/** Sizes by path. */
async function longLogsIn(folder: string): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  await walk(folder, (path, stats) => {
    if (stats.isFile() && path.endsWith('.log') && stats.size > 4 * LOG_END_BYTES)
      sizes.set(join(folder, path), stats.size);
    return true;
  });
  return sizes;
}

function abandonedScratch(): string[] {
  const folders = namesIn(scratchDir()).map((name) => join(scratchDir(), name));
  return folders.filter((folder) => Date.now() - (entryAt(folder)?.mtimeMs ?? Date.now()) >= SCRATCH_ABANDONED_MS);
}

/** A command that lost its packages under its feet would fail its task. */
async function idleCaches({ session: { bus, home } }: Runtime): Promise<string[]> {
  const folder = cachesDir(home);
  return entryAt(folder) && (await liveRuns(bus)).length === 0 ? [folder] : [];
}

async function endedConversations({ session: { bus, home } }: Runtime): Promise<string[]> {
  const folders: string[] = [];
  for (const run of await listRuns(bus)) {
    const folder = conversationsDir(home, run);
    if (!entryAt(folder)) continue;
    const view = await readRun(bus, run);
    // A `retry` begins a new conversation, but a person who holds a task was given a command that opens the old one.
    const isDropped = view.state === 'cancelled' && !everyTask(view).some(({ holder }) => holder);
    if (view.state === 'accepted' || isDropped) folders.push(folder);
  }
  return folders;
}

async function removeFolders(folders: readonly string[]): Promise<Freed> {
  const sizes: number[] = [];
  for (const folder of folders) {
    sizes.push(await sizeOf(folder));
    await removeTree(folder);
  }
  return freedBy(sizes);
}
