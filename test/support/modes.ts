import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { scriptedAgent } from './agents.js';
import { type Script, scriptedModel, type Turn } from './model.js';
import type { World } from './world.js';

export function configure({ dir }: World, settings: object) {
  writeFileSync(join(dir, 'troupe.yaml'), stringify(settings, { aliasDuplicateObjects: false }));
}

/** Makes the built-in agent, on this script, the default one. */
export async function withModel(here: World, script: Script, more: { agents?: object; [key: string]: unknown } = {}) {
  const model = await scriptedModel(script);
  const agents = { main: scriptedAgent('openai-compatible', model), ...more.agents };
  configure(here, { default_agent: 'main', ...more, agents });
  return model;
}

/** The item of a prompt whose instruction has `<{}>`. */
export const itemOf = ({ prompt }: Pick<Turn, 'prompt'>) => /<(.+?)>/.exec(prompt)?.[1] ?? '';

export const numbered = (count: number, extension = 'txt') =>
  Array.from({ length: count }, (_, index) => `notes/${index + 1}.${extension}`);

export const filesOf = (names: string[]) => Object.fromEntries(names.map((name) => [name, `Text of ${name}\n`]));

/** Holds a scripted model's answers until the test lets them go, and knows how many it has held at once. */
export function latch() {
  const held: (() => void)[] = [];
  let arrived = () => {};
  let isOpen = false;
  return {
    most: 0,
    async hold() {
      if (isOpen) return;
      const released = new Promise<void>((resolve) => held.push(resolve));
      this.most = Math.max(this.most, held.length);
      arrived();
      await released;
    },
    async holding(count: number) {
      while (held.length < count) await new Promise<void>((resolve) => (arrived = resolve));
    },
    releaseOne: () => held.shift()?.(),
    open() {
      isOpen = true;
      for (const release of held.splice(0)) release();
    },
  };
}
