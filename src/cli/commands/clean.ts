import { counted } from '../../common/counted.js';
import type { Freed } from '../../team/clean.js';
import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const clean: CommandDefinition = {
  usage: 'clean',
  summary: 'free disk space, and lose no work',
  example: 'troupe clean',
  async run(invocation) {
    const cleaned = await invocation.host((team) => team.clean());
    const line = (verb: string, noun: string, { count, bytes }: Freed): string[] =>
      count > 0 ? [`${verb} ${counted(count, noun)}, which freed ${size(bytes)}.`] : [];
    const lines = [
      ...cleaned.saved.map((ref) => `Saved an interrupted worker's files at ${ref}.`),
      ...line('Removed', 'worktree', cleaned.worktrees),
      ...line('Shortened', 'old log', cleaned.logs),
      ...line('Removed', 'scratch folder', cleaned.scratch),
      ...line('Removed', 'spent record', cleaned.records),
      ...line('Removed', 'git bundle', cleaned.bundles),
    ];
    invocation.print(cleaned, () => lines.join('\n') || 'There is nothing to free.');
    return EXIT.done;
  },
};

function size(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}
