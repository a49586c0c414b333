import { isUtf8 } from 'node:buffer';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { entryAt } from '../../workspace/files.js';
import { type AgentCall, type Tool, tool } from '../agent.js';
import { confined } from '../tools/confine.js';
import { RESULT_LENGTH } from './conversation.js';

const MOST_FILE_BYTES = 8 * 1024 * 1024;
/** Leaves room for the line that says how to read on. */
const PAGE_LENGTH = RESULT_LENGTH - 200;

const path = z.string().describe('Relative to the working directory, or absolute');

export function fileTools(call: AgentCall): Tool[] {
  return [
    tool({
      name: 'read_file',
      description: 'Reads a text file. A long one comes a page at a time.',
      input: z.object({ file_path: path, from_line: z.number().int().min(1).default(1) }),
      call: async (input) => page(await readText(await inside(call, input.file_path)), input.from_line),
    }),
    tool({
      name: 'write_file',
      description: 'Creates a file, with its folders, or replaces all of it.',
      input: z.object({ file_path: path, content: z.string() }),
      async call(input) {
        const file = await inside(call, input.file_path);
        // Writing to a pipe would wait for ever.
        if (entryAt(file)?.isFile() === false) throw new Error(`${file} is not a file.`);
        await mkdir(dirname(file), { recursive: true });
        await writeFile(file, input.content);
        return `Wrote ${input.file_path}.`;
      },
    }),
    tool({
      name: 'edit_file',
      description: 'Replaces a piece of a file. `old_text` must occur in it exactly once, white space included.',
      input: z.object({ file_path: path, old_text: z.string().min(1), new_text: z.string() }),
      async call(input) {
        const file = await inside(call, input.file_path);
        await writeFile(file, replaceOnce(await readText(file), input.old_text, input.new_text));
        return `Edited ${input.file_path}.`;
      },
    }),
  ];
}

export async function inside(call: AgentCall, given: string): Promise<string> {
  const place = await confined(call, given);
  if (!place) throw new Error(`${given} is outside ${call.cwd} and ${call.scratch}, so it is refused.`);
  return place;
}

async function readText(file: string): Promise<string> {
  const entry = await stat(file);
  if (!entry.isFile()) throw new Error(`${file} is not a file. To see what a folder holds, use list_files.`);
  if (entry.size > MOST_FILE_BYTES) throw new Error(`${file} is too large. Use search or run_command.`);
  const bytes = await readFile(file);
  // An edit would spoil every byte that was not understood.
  if (!isUtf8(bytes)) throw new Error(`${file} is not UTF-8 text. Use run_command.`);
  return bytes.toString();
}

function page(text: string, from: number): string {
  const lines = text.split('\n');
  const rest = lines.slice(from - 1).join('\n');
  if (rest.length <= PAGE_LENGTH) return rest || `[Nothing from line ${from} on.]`;
  const end = rest.lastIndexOf('\n', PAGE_LENGTH);
  const shown = rest.slice(0, end < 0 ? PAGE_LENGTH : end);
  return `${shown}\n[Cut: the file has ${lines.length} lines. Read on with from_line ${from + shown.split('\n').length}.]`;
}

function replaceOnce(text: string, oldText: string, newText: string): string {
  // Models write LF, whatever the file has.
  const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  const asInFile = (piece: string): string => (isCrlf ? piece.replace(/\r?\n/g, '\r\n') : piece);
  const parts = text.split(asInFile(oldText));
  if (parts.length === 1) throw new Error('`old_text` is not in the file. Read the file, and copy the piece exactly.');
  if (parts.length > 2)
    throw new Error(`\`old_text\` occurs ${parts.length - 1} times. Give more of the lines around it.`);
  return parts.join(asInFile(newText));
}
