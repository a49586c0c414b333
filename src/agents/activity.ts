import { isAbsolute, relative, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { Activity } from '../common/activity.js';
import { clip, LONGEST } from '../common/caps.js';
import { printable, printableLine } from '../common/printable.js';
import { SERVER_NAME } from './tools/tool-server.js';

const LONGEST_TEXT = 200;
const OWN_TOOL = new RegExp(`^(mcp_+)?${SERVER_NAME}_+`);

const text = z.string().optional().catch(undefined);
const inputSchema = z
  .object({ command: text, file_path: text, filePath: text, notebook_path: text, patchText: text })
  .catch({});

/** What a call of a tool amounts to. The programs name their tools and inputs in much the same way. */
export function toolActivity(name: string, input: unknown): Activity {
  const { command, file_path, filePath, notebook_path, patchText } = inputSchema.parse(input);
  const path = file_path ?? filePath ?? notebook_path ?? patchText?.match(/^\*\*\* \w+ File: (.+)/m)?.[1];
  if (command && /bash|shell|command/i.test(name)) return { kind: 'runs', command };
  if (path && /write|edit|replace|patch/i.test(name)) return { kind: 'edits', path };
  if (path && /read/i.test(name)) return { kind: 'reads', path };
  return { kind: 'uses', tool: name.replace(OWN_TOOL, '') };
}

/** For a message that comes in pieces. Its last word may be half a key, which could not be hidden, so that waits. */
export function saidSoFar(message: string): Activity {
  return { kind: 'says', text: message.slice(0, message.lastIndexOf(' ') + 1) };
}

const asLine = (text: string): string => clip(printableLine(text.slice(0, 10 * LONGEST_TEXT)), LONGEST_TEXT);

export const atLength = (text: string): string => printable(clip(text, LONGEST.answer));

/** With no key in it, and by default as one short line. Nothing if that would be empty. */
export function tidied(
  activity: Activity,
  cwd: string,
  hide: (text: string) => string,
  fit = asLine,
): Activity | undefined {
  // Colours go first, as one may stand within a key.
  const line = (whole: string): string => fit(hide(stripVTControlCharacters(whole)).trim()).trim();
  switch (activity.kind) {
    case 'says': {
      const said = line(activity.text);
      return said ? { kind: 'says', text: said } : undefined;
    }
    case 'runs':
      return { kind: 'runs', command: line(activity.command) };
    case 'uses':
      return { kind: 'uses', tool: line(activity.tool) };
    default:
      return { kind: activity.kind, path: line(shortPath(activity.path, cwd)) };
  }
}

function shortPath(path: string, cwd: string): string {
  const inside = isAbsolute(path) ? relative(cwd, path) : path;
  return inside.split(sep)[0] === '..' ? path : inside || '.';
}
