import { printableLine } from '../../common/printable.js';
import { describeMove, describePlace, type Thread } from '../../views/threads.js';

export function describeThreads(threads: readonly Thread[], program: string): string {
  const indented = (text: string): string => text.replace(/^/gm, '    ');
  const each = threads.map((thread) => {
    const move = describeMove(thread);
    const lines = thread.comments.flatMap(
      ({ from, isFromPull, text, state, standing, reason, owner, reply, task, hasChanged }) => [
        `  ${isFromPull ? `${from}, on the pull request` : 'you'} (${standing}):`,
        indented(text),
        reason && `  ${reason}`,
        state === 'failed' &&
          `  \`${program} ${task ? `retry ${task}` : 'resume'}\` tries again, and \`${program} comment --drop ${thread.id}\` gives it up.`,
        reply && `  ${owner}:\n${indented(reply)}`,
        hasChanged && `  \`${program} diff ${task}\` shows what changed.`,
      ],
    );
    const heading = printableLine(`${thread.id}  ${describePlace(thread.on)}${move ? ` (${move})` : ''}`);
    return [heading, ...lines].filter(Boolean).join('\n');
  });
  return each.join('\n\n');
}
