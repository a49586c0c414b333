// What programs may depend on, read from the real program. Each paragraph of surface.txt is a kind and its names.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Subjects } from '../src/bus/subjects.js';
import { EXIT } from '../src/cli/command.js';
import { commands } from '../src/cli/commands/index.js';
import { atWorkSchema } from '../src/common/activity.js';
import * as library from '../src/index.js';
import { runEventSchema } from '../src/machines/events.js';
import { memberTools } from '../src/mcp/member-tools.js';
import { runTools } from '../src/mcp/run-tools.js';
import { steeringTools } from '../src/mcp/steering-tools.js';
import { ACTS } from '../src/web/acts/index.js';
import { api } from '../src/web/api.js';
import { commandAgent } from './support/command-agent.js';
import { type World, world, writes } from './support/world.js';

type Surface = Record<string, string[]>;

const textOf = (file: string) => readFileSync(file, 'utf8');
const found = (text: string, pattern: RegExp) => text.match(pattern) ?? [];
const FLAG = /(?<![\w-])--?[a-zA-Z][a-z-]*/g;

/** The paths of a document's keys, through lists. */
function keysOf(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((each) => keysOf(each, path));
  if (!(value instanceof Object)) return [];
  return Object.entries(value).flatMap(([key, inner]) => [path + key, ...keysOf(inner, `${path}${key}.`)]);
}

function declared(team: library.Team): Surface {
  const subjects = new Subjects('T');
  const bundle = readdirSync('dist', { recursive: true, encoding: 'utf8' })
    .flatMap((file) => (file.endsWith('.js') ? textOf(join('dist', file)) : []))
    .join();
  return {
    exports: Object.keys(library),
    types: found(textOf('src/index.ts'), /\b[A-Z]\w+/g),
    team: Object.getOwnPropertyNames(Object.getPrototypeOf(team)),
    store: Object.keys(team.store.getSnapshot().context),
    activity: Object.keys(atWorkSchema.shape),
    exits: Object.entries(EXIT).map(([name, code]) => `${name}=${code}`),
    commands: commands.flatMap(({ usage, options = {} }) => {
      const [name] = usage.split(' ');
      return [name, ...found(Object.keys(options).join(' '), FLAG).map((flag) => `${name}:${flag}`)];
    }),
    subjects: [...subjects.inboxes, subjects.event('*'), subjects.service('join')],
    events: runEventSchema.options.flatMap(({ shape }) => shape.type.options ?? shape.type.value),
    announced: found(bundle, /(?<=["'`])[a-z]+\.[a-z-]+(?=["'`])/g),
    mcp: Object.entries({ ...runTools, ...steeringTools, ...memberTools }).flatMap(([name, { input }]) => [
      name,
      ...Object.keys(input.shape).map((key) => `${name}:${key}`),
    ]),
    routes: api(team).routes.map(({ method, path }) => `${method}:/api${path}`),
    acts: Object.keys(ACTS),
    variables: found(bundle, /\b(TROUPE|NATS)_[A-Z\d_]+/g),
    schemas: readdirSync('schemas'),
    contract: keysOf(JSON.parse(textOf('schemas/contract.schema.json'))).flatMap((key) =>
      found(key, /(?<=properties\.)\w+$/g),
    ),
  };
}

async function observed(here: World, team: library.Team): Promise<Surface> {
  const task = writes('a', 'a.txt', { verification: [{ test_passes: 'true' }] });
  const file = here.contract({ tasks: [task] });
  const limited = commandAgent(here, `return { fault: { kind: 'limited', retryAfterMs: 9e7 } };`).entry;
  const agents = { a: { ...limited, fallback: ['b'] }, b: commandAgent(here, `write('a.txt', 'a');`).entry };
  const byFallback = { agents, default_agent: 'a', review: false, tasks: [{ ...task, run: undefined }] };
  // The first run leaves a pass of the base for the second.
  const { verification } = task;
  for (const contract of [{ tasks: [task] }, byFallback]) await team.run({ ...contract, verification }, { solo: true });
  await team.remember('a', 'Amounts are cents.');

  const uses = [['check', file, '--solo'], ['run', file], ['status'], ['members'], ['logs'], ['verify'], ['clean']];
  const printed = await Promise.all(uses.map((words) => here.troupe(...words, '--json')));
  // These change the checkout, so they come after the rest.
  for (const name of ['apply', 'init']) {
    uses.push([name]);
    printed.push(await here.troupe(name, '--json'));
  }
  return {
    flags: found((await here.troupe('--help')).stdout, FLAG),
    ...Object.fromEntries(uses.map(([name], index) => [`${name}-json`, keysOf(printed[index].json)])),
  };
}

test('every promised name is still there', async () => {
  const here = world();
  const team = await here.team();
  const real = { ...declared(team), ...(await observed(here, team)) };
  const promised = textOf('test/fixtures/surface.txt').trim().split('\n\n');
  const kinds = promised.map((paragraph) => paragraph.split(/\s+/));
  expect(kinds.map(([kind]) => kind)).toEqual(Object.keys(real));
  const gone = kinds.flatMap(([kind, ...names]) =>
    names.filter((name) => !real[kind].includes(name)).map((name) => `${kind} ${name}`),
  );
  expect(gone).toEqual([]);
});
