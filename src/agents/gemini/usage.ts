// Gemini CLI prints its tokens only at the end. Until then they are in the record that it keeps of the session.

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
export function recordedUsage(home: string): Usage {
  const files = globSync('.gemini/tmp/*/chats/*.jsonl', { cwd: home, absolute: true });
  const lines = files.flatMap((file) => readFileSync(file, 'utf8').split('\n'));
  const messages = lines.flatMap((line) => messageSchema.safeParse(jsonOf(line)).data ?? []);
  // A message is written again each time that it changes.
  return [...new Map(messages.map(({ id, tokens }) => [id, tokens])).values()]
    .map(({ input, output, thoughts }): Usage => ({ inputTokens: input, outputTokens: output + thoughts, usd: null }))
    .reduce(addUsage, noUsage);
}
