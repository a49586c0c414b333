// The means to find out what an agent program needs in a sandbox. Nothing here is taken from a worktree.
import { join } from 'node:path';
import stripJsonComments from 'strip-json-comments';
import type { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import { namesIn, textAt } from '../../workspace/files.js';
import { commandOf } from '../programs/command-line.js';

/** Instructions and hooks' scripts, which lie beside a program's settings. */
const LOOSE_FILE = /\.(md|sh|py|[cm]?[jt]s)$/;
const OBEYED = ['agents', 'commands', 'hooks', 'plugins', 'rules', 'scripts', 'skills'];

/** By name, since the rest of such a folder is history and logins. */
export function obeyedIn(folder: string, more: RegExp): string[] {
  const isObeyed = (name: string): boolean => OBEYED.includes(name) || LOOSE_FILE.test(name) || more.test(name);
  return namesIn(folder).flatMap((name) => (isObeyed(name) ? join(folder, name) : []));
}

export function variablesLike(env: Environment, pattern: RegExp): string[] {
  return Object.keys(env).filter((name) => pattern.test(name));
}

/** Whatever is given after one of these flags, or joined to it by `=`. */
export function valuesOf(settings: AgentSettings, ...flags: string[]): string[] {
  const words = [...commandOf(settings), ...settings.args];
  return words.flatMap((word, at) => {
    const joined = flags.find((flag) => word.startsWith(`${flag}=`));
    return joined ? word.slice(joined.length + 1) : flags.includes(word) ? (words[at + 1] ?? []) : [];
  });
}

export function isOn(value: string | undefined): boolean {
  return /^(1|true|yes|on)$/i.test(value ?? '');
}

export function given(...values: (string | false | undefined)[]): string[] {
  return values.flatMap((value) => value || []);
}

/** JSON with comments. Undefined for what is faulty, of which the program itself will tell. */
export function settingsOf<T>(schema: z.ZodType<T>, text = ''): T | undefined {
  return schema.safeParse(jsonOf(stripJsonComments(text.replace(/^\uFEFF/, ''), { trailingCommas: true }))).data;
}

export function settingsAt<T>(schema: z.ZodType<T>, file: string): T | undefined {
  return settingsOf(schema, textAt(file));
}
