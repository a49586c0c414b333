// The conversations that Troupe keeps itself, for the agents that have no place of their own for them.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { slug } from '../common/slug.js';
import { redactor } from '../system/redact.js';
import { replaceFile } from '../workspace/files.js';
import type { AgentCall } from './agent.js';

export function transcriptFile(dir: string, id: string): string {
  return join(dir, `${slug(id)}.jsonl`);
}

/** The work does not fail for want of it: the next call then begins anew. */
export function keepTranscript({ keep, env }: AgentCall, id: string, text: () => string): void {
  if (!keep) return;
  try {
    mkdirSync(keep.dir, { recursive: true, mode: 0o700 });
    replaceFile(transcriptFile(keep.dir, id), redactor(env)(text()));
  } catch {}
}
