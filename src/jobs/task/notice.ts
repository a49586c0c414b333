// What has happened to a task's files since its agent last had them.

import { nameSome, shortHash } from '../../common/caps.js';
import { code, paragraphs } from '../../contract/manifest/markup.js';
import { baseOf, viewUnder } from '../shared/joint-work.js';
import { prompt } from '../shared/prompts.js';
import type { Start } from './starting-files.js';
import type { TaskStep } from './task-step.js';

export async function noticeOf(step: TaskStep, start: Start): Promise<string> {
  const parts = [step.order.notice ?? '', await ofRevision(step, start), await ofOwnLines(step, start)];
  return paragraphs(...parts.map((part) => part.trimEnd()));
}

async function ofRevision(step: TaskStep, start: Start): Promise<string> {
  const { revised } = step.order;
  if (!revised) return '';
  const tasks = nameSome(revised.map((index) => code(step.plan.task(index).id)));
  return prompt('revised', { tasks, files: await whatDiffers(step, start) });
}

async function whatDiffers({ runtime, order }: TaskStep, { base, commit: latest }: Start): Promise<string> {
  // Files saved after an interruption stand on the new version already.
  const commit = order.from?.commit ?? latest;
  if (!commit) return '';
  const repository = await runtime.repository();
  const before = await baseOf(repository, base, commit);
  const paths = (await repository.changes(before, base)).map(({ path }) => code(path));
  if (paths.length === 0) return '';
  return ` These differ from what you had: ${nameSome(paths)}. See ${code(`git diff ${shortHash(before)} HEAD`)}.`;
}

/** To keep both sides of a conflict with an old view would bring back work that was rejected or removed. */
async function ofOwnLines({ runtime, progress }: TaskStep, { base }: Start): Promise<string> {
  const commit = progress.value.conflicted?.commit;
  if (!commit) return '';
  const view = await viewUnder(await runtime.repository(), base, commit);
  return view ? prompt('own-lines', { before: shortHash(view), commit: shortHash(commit) }) : '';
}
