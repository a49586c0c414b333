import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { scriptedAgent } from './agents.js';
import { type Script, scriptedModel } from './model.js';
import { scratch } from './scratch.js';
import { type World, world, worldIn } from './world.js';

export const members = [
  { name: 'api', domain: 'the HTTP API', paths: ['api/**'] },
  { name: 'db', domain: 'the tables', paths: ['db/**'] },
];

export function configure({ dir }: World, settings: object) {
  writeFileSync(join(dir, 'troupe.yaml'), stringify(settings, { aliasDuplicateObjects: false }));
}

/** The members `api` and `db`, played by the built-in agent. With no files there is no repository. */
export async function thinkers(script: Script, files?: Record<string, string>, settings: object = {}) {
  const model = await scriptedModel(script);
  const here = files ? world(files) : worldIn(scratch());
  const agents = { thinker: scriptedAgent('openai-compatible', model) };
  configure(here, { members, agents, default_agent: 'thinker', review: false, ...settings });
  return { here, model };
}

/** Who has the prompt: a member that thinks about its mail, `leaf`, or `owner` for one that does a task itself. */
export function whose(prompt: string) {
  if (prompt.includes('ROLE_TYPE is sub-agent')) return 'leaf';
  return /You are:\n\n(\w+)/.exec(prompt)?.[1] ?? 'owner';
}

/** The text of the mail that a member's prompt is about. */
export function mailIn(prompt: string) {
  return [...prompt.matchAll(/:\n\n```\n(.*?)\n```/gs)].at(-1)?.[1];
}
