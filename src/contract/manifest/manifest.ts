import { slug } from '../../common/slug.js';
import { dependantsOf } from '../graph/graph.js';
import { groupsOf } from '../graph/groups.js';
import type { Contract, Task } from '../model.js';
import { taskPrompt } from './task-prompt.js';
import { topology } from './topology.js';
import { chinese, english } from './topology-words.js';

/** The text of each file, by its path in `.task-manifest/`. */
export function manifestFiles(contract: Contract): Map<string, string> {
  const { tasks } = contract;
  const words = 2 * tasks.filter(isInChinese).length >= tasks.length ? chinese : english;
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const dependants = dependantsOf(tasks);
  const groups = groupsOf(tasks);
  const files = new Map([[words.file, topology(contract, words)]]);
  for (const task of tasks) {
    const dependencies = task.dependsOn.flatMap((id) => byId.get(id) ?? []);
    const partners = groups.get(task.id)?.filter((other) => other !== task);
    files.set(
      `prompts/task-${slug(task.id)}.md`,
      taskPrompt(task, { dependencies, partners, dependants: dependants.get(task.id) ?? [] }),
    );
  }
  return files;
}

/** Chinese prose is full of Latin names from the code, so characters are weighed against words. Kana means Japanese. */
function isInChinese({ description }: Task): boolean {
  const prose = description.replace(/^\[[^\]]*\]/, '');
  const count = (pattern: RegExp): number => prose.match(pattern)?.length ?? 0;
  return count(/\p{sc=Han}/gu) > count(/[a-z][\w./-]*/gi) / 2 && count(/[\p{sc=Hiragana}\p{sc=Katakana}]/gu) === 0;
}
