import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bullets, code, paragraphs, quoted } from '../../contract/manifest/markup.js';
import type { Aim, Attachment, Plan } from '../../machines/plan.js';
import { describeAnswers } from './prompts.js';
import type { Runtime } from './runtime.js';

/** Of a text that is there for context. A task says all that its worker must know. */
const ROOM = 4000;
const START_LENGTH = 1500;

/**
 * What the person asked for, in their own words. Empty for a run of a contract that they wrote themselves. Their files,
 * and any long text, are put in `scratch`: every agent is meant to read there, and nothing there is committed.
 */
export async function describeAim(runtime: Runtime, plan: Plan, scratch: string): Promise<string> {
  const { mission } = plan.stored;
  const { aim } = (mission ? await runtime.plans.get(mission.plan) : plan).stored;
  if (!aim) return '';
  return paragraphs(await describeWords(aim, scratch), await layOutAttachments(runtime, aim.attachments, scratch));
}

export async function describeWords(aim: Aim, scratch: string): Promise<string> {
  const changes = await Promise.all(aim.changes.map((text, at) => inShort(text, join(scratch, `change-${at + 1}.md`))));
  return paragraphs(
    aim.goal && quoted(await inShort(aim.goal, join(scratch, 'goal.md'))),
    aim.answers.length > 0 ? `They answered the planner:\n\n${describeAnswers(aim.answers)}` : '',
    changes.length > 0 ? `They then asked for these changes, the latest last:\n\n${bullets(changes)}` : '',
  );
}

/** A text that fits the room. Of a longer one the start, and the name of the `file` that it is written to. */
export async function inShort(text: string, file: string, room = ROOM): Promise<string> {
  if (text.length <= room) return text;
  await writeFile(file, `${text}\n`);
  const size = text.length.toLocaleString('en-US');
  return `${text.slice(0, START_LENGTH)}…\n\n(This is only the start. All ${size} characters are in ${code(file)}.)`;
}

/** Puts a person's files in `scratch`, and says where they are. */
export async function layOutAttachments(
  { bus }: Runtime,
  attachments: readonly Attachment[] = [],
  scratch: string,
): Promise<string> {
  if (attachments.length === 0) return '';
  const folder = join(scratch, 'attached');
  await mkdir(folder, { recursive: true });
  await Promise.all(attachments.map(({ name, blob }) => bus.blobs.download(blob, join(folder, name))));
  const files = bullets(attachments.map(({ name }) => code(join(folder, name))));
  return `They attached these files, which are not in the repository. You may read them, by a command if your file tool does not reach there:\n\n${files}`;
}
