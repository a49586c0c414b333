import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { joinAccess } from '../../common/access.js';
import { jsonOf } from '../../common/json.js';
import type { AgentSettings } from '../../contract/model.js';
import { allowing } from '../../system/supervisor.js';
import { removeTree } from '../../workspace/files.js';
import type { Place } from '../agent.js';
import { commandOf } from '../programs/command-line.js';
import { textLeftIn } from '../sandboxed/left-files.js';
import { programAccess } from '../sandboxed/program.js';
import { type Kept, storeOf } from '../sandboxed/store.js';
import { DATABASE } from './needs.js';

const TIMEOUT_MS = 120_000;
const FILE = 'session.json';
/** It would run the plugins that a worker has left in the folder, and ask for its catalogue. */
const PLAIN = { OPENCODE_DISABLE_PROJECT_CONFIG: '1', OPENCODE_DISABLE_MODELS_FETCH: '1' };
const exportSchema = z.looseObject({ info: z.looseObject({ id: z.string(), directory: z.string() }) });
type Session = z.infer<typeof exportSchema>;

/**
 * opencode works in a session's own folder, wherever it is started, and that may be another task's by now. Importing a
 * session files it under the present one. False where it cannot be found or moved.
 */
export async function moveSession(settings: AgentSettings, id: string, place: Place): Promise<boolean> {
  const session = await exported(settings, id, place);
  return session !== undefined && (session.info.directory === place.cwd || imports(settings, session, place));
}

/**
 * Gives a person a database with a session that was held in a sandbox. The agent's own is read in a sandbox too, since
 * a database also holds accounts, commands and permissions.
 */
export async function databaseForPerson(
  settings: AgentSettings,
  kept: Kept,
  place: Place,
): Promise<string | undefined> {
  const [store, opened] = [storeOf(kept), openedStore(kept)];
  const database = join(opened, DATABASE);
  if (existsSync(database)) return database;
  if (!place.sandbox) return undefined;
  const at = (file: string): Place => ({ ...place, env: { ...place.env, OPENCODE_DB: file } });
  const supervisor = allowing(
    place.sandbox,
    joinAccess(await programAccess(settings, place), { write: [store, place.cwd] }),
  );
  const session = await exported(settings, kept.id, { ...at(join(store, DATABASE)), supervisor });
  if (session?.info.id !== kept.id) return undefined;
  mkdirSync(opened, { recursive: true, mode: 0o700 });
  const { permission: _permission, ...info } = session.info;
  if (await imports(settings, { ...session, info }, at(database))) return database;
  await removeTree(opened);
  return undefined;
}

/** The agent goes on from what the person said. */
export async function takeBackDatabase(kept: Kept): Promise<void> {
  if (!existsSync(openedStore(kept))) return;
  await removeTree(storeOf(kept));
  renameSync(openedStore(kept), storeOf(kept));
}

function openedStore(kept: Kept): string {
  return `${storeOf(kept)}-opened`;
}

function exported(settings: AgentSettings, id: string, place: Place): Promise<Session | undefined> {
  return inFolder(async (dir) => {
    const command = ['/bin/sh', '-c', 'exec "$@" > "$0"', join(dir, FILE), ...commandOf(settings), 'export', id];
    if (!(await succeeds(command, dir, place))) return undefined;
    return exportSchema.safeParse(jsonOf(textLeftIn(dir, FILE) ?? '')).data;
  });
}

function imports(settings: AgentSettings, session: Session, place: Place): Promise<boolean> {
  return inFolder(async (dir) => {
    await writeFile(join(dir, FILE), JSON.stringify(session));
    return succeeds([...commandOf(settings), 'import', join(dir, FILE)], dir, place);
  });
}

async function succeeds(command: string[], dir: string, { cwd, env, supervisor, signal }: Place): Promise<boolean> {
  const spec = { command, cwd, env: { ...env, ...PLAIN, PWD: cwd }, access: { write: [dir] } };
  return (await supervisor.run({ ...spec, signal, timeoutMs: TIMEOUT_MS })).exitCode === 0;
}

async function inFolder<T>(use: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), 'troupe-opencode-'));
  return use(dir).finally(() => removeTree(dir));
}
