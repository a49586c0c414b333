import { cpSync, mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUILD } from './stage.js';

export const sabotages = {
  /** Every write succeeds, whatever was written since the writer read. */
  fencing: [/\w+\.push\(\[EXPECTED_REVISION, String\(expected\)\]\)/, ''],
  /** A receiver takes every message for a new one. */
  deduplication: [/\bseen\.admit\(\w+\)/, 'true'],
};

/** Copies the built package into a new folder under `parent`, with one safeguard taken out. Returns its `dist`. */
export function sabotagedBuild(name, parent) {
  const [pattern, replacement] = sabotages[name];
  const copy = mkdtempSync(join(parent, `troupe-without-${name}-`));
  const dist = join(copy, 'dist');
  cpSync(BUILD, dist, { recursive: true });
  for (const entry of ['node_modules', 'package.json', 'prompts'])
    symlinkSync(join(BUILD, '..', entry), join(copy, entry));
  const chunks = readdirSync(join(dist, 'chunks')).map((file) => join(dist, 'chunks', file));
  const guilty = chunks.filter((file) => file.endsWith('.js') && pattern.test(readFileSync(file, 'utf8')));
  if (guilty.length === 0) throw new Error(`The build no longer holds ${pattern}. Bring chaos/sabotage.js up to date.`);
  for (const file of guilty) writeFileSync(file, readFileSync(file, 'utf8').replace(pattern, replacement));
  return dist;
}
