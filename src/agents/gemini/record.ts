// The record that Gemini CLI keeps of a session. It prints its tokens only at the end, and until then they are here.

import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import { addUsage, noUsage, type Usage } from '../../common/usage.js';

const messageSchema = z.object({
  id: z.string(),
  tokens: z.object({ input: z.number(), output: z.number(), thoughts: z.number() }),
});

/** `home` is the call's own, so it holds no other session. */
export function recordIn(home: string): string {
  const files = globSync('.gemini/tmp/*/chats/*.jsonl', { cwd: home, absolute: true });
  return files.map((file) => readFileSync(file, 'utf8')).join('');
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
