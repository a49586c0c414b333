// The record that Gemini CLI keeps of a session. It prints its tokens only at the end, and until then they are here.

import { globSync } from 'tinyglobby';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import { addUsage, noUsage, type Usage } from '../../common/usage.js';
import { textLeftIn } from '../sandboxed/left-files.js';

const messageSchema = z.object({
  id: z.string(),
  tokens: z.object({ input: z.number(), output: z.number(), thoughts: z.number() }),
});

/** `folder` is the call's own `.gemini`, so it holds no other session. */
export function recordIn(folder: string): string {
  const files = globSync('tmp/*/chats/*.jsonl', { cwd: folder, followSymbolicLinks: false });
  return files.map((file) => textLeftIn(folder, file) ?? '').join('');
}

/** Of the messages that `record` has and `earlier`, which it went on from, has not. */
export function recordedUsage(record: string, earlier: string): Usage {
  const old = tokensByMessage(earlier);
  return [...tokensByMessage(record)].flatMap(([id, usage]) => (old.has(id) ? [] : [usage])).reduce(addUsage, noUsage);
}

/** A message is written again each time that it changes. */
function tokensByMessage(record: string): Map<string, Usage> {
  const messages = record.split('\n').flatMap((line) => messageSchema.safeParse(jsonOf(line)).data ?? []);
  return new Map(
    messages.map(({ id, tokens: { input, output, thoughts } }) => [
      id,
      { inputTokens: input, outputTokens: output + thoughts, usd: null },
    ]),
  );
}
