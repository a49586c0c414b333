import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { commandAgent } from '../../support/command-agent.js';
import { commitAll } from '../../support/repository.js';
import { type World, world } from '../../support/world.js';

/** A leaf writes its description to each of its outputs. */
export const WRITE = `for (const { file } of pack.outputs) write(file, pack.goal + '\\n'); return { status: 'DONE' };`;

/**
 * A repository whose default agent, as the planner, gives these replies in turn. A text is its last message, and an
 * object its report. `otherwise` is what it does in the other roles.
 */
export function planned(
  replies: (object | string)[],
  { settings = {}, files = {}, otherwise = WRITE, before = '' } = {},
) {
  const place = world({ 'README.md': 'A project.\n', ...files });
  const script = join(place.outside, 'replies.json');
  writeFileSync(script, JSON.stringify(replies));
  const agent = commandAgent(
    place,
    `if (role !== 'planner') { ${otherwise} }
    ${before}
    const [reply, ...rest] = JSON.parse(fs.readFileSync(${JSON.stringify(script)}, 'utf8'));
    fs.writeFileSync(${JSON.stringify(script)}, JSON.stringify(rest));
    return typeof reply === 'string' ? console.log(reply) : reply;`,
  );
  writeFileSync(join(place.dir, 'troupe.yaml'), stringify({ ...agent.settings, ...settings }));
  commitAll(place.dir);
  const callsOf = (role: string) => agent.calls().filter((call) => call.role === role);
  return { ...place, callsOf, prompts: () => callsOf('planner').map(({ prompt }) => prompt as string) };
}

export function task(id: string, more: object = {}) {
  return { id, description: `Write ${id}`, outputs: [{ file: `${id}.txt` }], ...more };
}

export function plan(tasks: object[], more: object = {}) {
  const intent = { kind: 'feature', scope: 'text files', risk: 'low', ambiguities: [] };
  return { level: tasks.length > 1 ? 'L2' : 'L1', reason: 'It is small.', intent, contract: { tasks }, ...more };
}

export function traces({ outside }: World, name: string) {
  return readFileSync(join(outside, name), 'utf8').trim().split('\n');
}
