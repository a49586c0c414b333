import { clip, nameSome } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { shellWord } from '../../common/shell-word.js';
import { commandsFor } from '../../machines/steering/waits.js';
import type { TakenOver } from '../../team/runs/takeover.js';
import { describeSteer } from '../../views/evidence-sections.js';
import { table } from './table.js';

export function describeTakeover(taken: TakenOver, program: string): string {
  const { run, task, folder, conversation, conflicts, steers } = taken;
  const back = commandsFor('task', { waitsFor: 'handback' }, task).map(([command, purpose]) => [
    `${program} ${command.replace(' ', ` --run ${run} `)}`,
    `# ${purpose}`,
  ]);
  return [
    `The task ${printableLine(task)} is yours. Its files so far are in:`,
    `  cd ${shellWord(folder)}`,
    conflicts.length > 0 && `Work that has landed conflicts with it. Remove the markers in ${nameSome(conflicts)}.`,
    steers.map((steer) => clip(describeSteer(steer), 700)).join('\n'),
    conversation && `To talk to its agent there, in the conversation that it had:\n\n  ${conversation}`,
    "When you have finished, committed or not, type one of these there or in the project's folder:",
    table(back, '  ', Number.POSITIVE_INFINITY),
  ]
    .filter(Boolean)
    .join('\n\n');
}
