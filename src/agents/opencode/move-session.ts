import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Place } from '../agent.js';
import { commandOf } from '../programs/command-line.js';

const TIMEOUT_MS = 120_000;
const exportSchema = z.object({ info: z.object({ directory: z.string() }) });

/**
 * opencode works in a session's own folder, wherever it is started, and that may be another task's by now. Importing a
 * session files it under the present one. False where it cannot be found or moved.
 */
export async function moveSession(
  settings: AgentSettings,
  id: string,
  { cwd, env, supervisor, signal }: Place,
): Promise<boolean> {
  const succeeds = async (...command: string[]): Promise<boolean> =>
    (await supervisor.run({ command, cwd, env: { ...env, PWD: cwd }, signal, timeoutMs: TIMEOUT_MS })).exitCode === 0;
  const dir = await mkdtemp(join(tmpdir(), 'troupe-opencode-'));
  const file = join(dir, 'session.json');
  try {
    if (!(await succeeds('/bin/sh', '-c', 'exec "$@" > "$0"', file, ...commandOf(settings), 'export', id)))
      return false;
    const folder = exportSchema.safeParse(jsonOf(await readFile(file, 'utf8'))).data?.info.directory;
    return folder === cwd || (folder !== undefined && (await succeeds(...commandOf(settings), 'import', file)));
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
