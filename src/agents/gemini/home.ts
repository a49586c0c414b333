// Gemini CLI takes MCP servers from settings files alone. The worktree's file would end up in the result, and a system
// file must belong to root. So each call gets a home of its own, which links to all of the user's but the settings.

import { mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import stripJsonComments from 'strip-json-comments';
import { z } from 'zod';
import { codeOf, TroupeError } from '../../common/errors.js';
import { jsonOf } from '../../common/json.js';
import { homeOf } from '../../system/folders.js';
import type { Environment } from '../../system/process.js';

const SETTINGS = '.gemini/settings.json';
/** The settings are written anew, and a call's session stays out of the user's history. */
const UNLINKED = new Set(['settings.json', 'tmp', 'history', 'projects.json']);

const section = z.record(z.string(), z.unknown()).optional();
const settingsSchema = z.looseObject({
  general: section,
  // Older releases wrote the model's name here.
  model: z.preprocess((model) => (typeof model === 'string' ? { name: model } : model), section),
  experimental: section,
  privacy: section,
  tools: z.looseObject({ shell: section, exclude: z.array(z.string()).optional() }).optional(),
  context: z.looseObject({ fileFiltering: section }).optional(),
  security: z
    .looseObject({
      auth: section,
      environmentVariableRedaction: z.looseObject({ allowed: z.array(z.string()).optional() }).optional(),
    })
    .optional(),
});
export type GeminiSettings = z.infer<typeof settingsSchema>;

export async function userSettings(env: Environment): Promise<GeminiSettings> {
  const file = join(userHome(env), SETTINGS);
  const text = await readFile(file).then((bytes) => new TextDecoder().decode(bytes), ifAbsent('{}'));
  const settings = settingsSchema.safeParse(jsonOf(stripJsonComments(text)));
  if (settings.success) return settings.data;
  throw new TroupeError(
    'gemini-settings',
    `Gemini CLI's settings in ${file} are not valid. Run \`gemini\` to see why.`,
  );
}

export async function withGeminiHome<T>(
  env: Environment,
  settings: GeminiSettings,
  use: (home: string) => Promise<T>,
): Promise<T> {
  const user = userHome(env);
  const home = await mkdtemp(join(tmpdir(), 'troupe-gemini-'));
  try {
    await mkdir(join(home, '.gemini'));
    await writeFile(join(home, SETTINGS), JSON.stringify(settings));
    const names = await readdir(join(user, '.gemini')).catch(ifAbsent([]));
    const linked = ['.env', '.agents', ...names.filter((name) => !UNLINKED.has(name)).map((name) => `.gemini/${name}`)];
    await Promise.all(linked.map((path) => symlink(join(user, path), join(home, path))));
    return await use(home);
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}

export function userHome(env: Environment): string {
  return env.GEMINI_CLI_HOME || homeOf(env);
}

function ifAbsent<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (codeOf(error) === 'ENOENT') return fallback;
    throw error;
  };
}
