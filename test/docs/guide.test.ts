// The guide's output is that of one live run. This replays its commands, with the model's answers scripted.
import { rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { commands } from '../../src/cli/commands/index.js';
import { gitea } from '../forge/gitea/server.js';
import { stage } from '../forge/story/support.js';
import { needsSandbox } from '../sandbox/support.js';
import { commandAgent } from '../support/command-agent.js';
import { slowTest } from '../support/needs.js';
import { git } from '../support/repository.js';
import { blocks } from './manual.js';

const guide = await readFile('docs/guide.md', 'utf8');
const sessions = [...blocks].flatMap(([name, text]) => (name.startsWith('guide ') ? [text.trimEnd().split('\n')] : []));

test('the guide names only commands and flags that exist', () => {
  const typed = [...guide.matchAll(/(?:^\$ |`)troupe ([^`\n]+)/gm)].map(([, line]) => line.split(' '));
  expect(typed.length).toBeGreaterThan(sessions.length);
  for (const [name, ...words] of typed) {
    const command = commands.find(({ usage }) => usage.split(' ')[0] === name);
    expect(command, name).toBeDefined();
    const flags = Object.keys(command.options ?? {}).map((option) => option.split(' ')[0]);
    expect(flags).toEqual(expect.arrayContaining(words.filter((word) => word.startsWith('-'))));
  }
});

const [OLD, NEW] = [...guide.matchAll(/^ {2}[-+](var .*\n)/gm)].map(([, line]) => line);
const RULE = 'Every change that users can see gets a line in History.md.';

/** A stand-in for the library, with the line that the guide shows. */
const FILES = {
  'Readme.md': 'Bytes.\n',
  'History.md': '3.1.2\n',
  'test/lint.js': "require('..');\n",
  'index.js': `${OLD}module.exports = parseRegExp;\n`,
  'test/byte-parse.js': "require('assert').match('1MB', require('..'));\n",
  'package.json': JSON.stringify({ scripts: { test: 'node test/byte-parse.js', lint: 'node test/lint.js' } }),
  '.gitignore': 'package-lock.json\n',
};
const PLAN = {
  level: 'L1',
  reason: 'It is small.',
  done: true,
  intent: {
    kind: 'feature',
    scope: 'parse',
    risk: 'low',
    ambiguities: ['The issue speaks only of parsing. I assume that format() keeps writing KB and MB.'],
  },
  contract: {
    tasks: [
      {
        id: 'binary-units',
        description: 'Parse KiB, MiB, GiB, TiB and PiB',
        outputs: ['index.js', 'test/byte-parse.js', 'Readme.md'],
        verification: [{ reproduces: 'npm test -- test/byte-parse.js' }],
      },
    ],
  },
};
const AGENT = `
if (role === 'reviewer') return { verdict: 'pass' };
if (role === 'planner') {
  write('index.js', ${JSON.stringify(`${NEW}module.exports = parseRegExp;\n`)});
  write('test/byte-parse.js', "require('assert').match('1MiB', require('..'));");
  write('Readme.md', 'Bytes, and MiB.');
  return ${JSON.stringify(PLAN)};
}
write('History.md', 'Parse MiB');
return { status: 'DONE', replies: [{ remark: 1, text: 'Done.', changed: true, lesson: '${RULE}' }] };`;

/** Without what differs from run to run. */
function general(text: string) {
  return text
    .replace(/\d{8}-\d{6}-\w{4}/g, 'RUN')
    .replace(/127\.0\.0\.1:\d+\/maintainer\/[\w-]+/g, 'REPOSITORY')
    .replace(/\S+\/troupe\.yaml/g, 'SETTINGS')
    .replace(/the team \S+/g, 'the team')
    .replace(/\b[0-9a-f]{7,12}\b/g, 'HASH')
    .replace(/ in [\d.]+m?s\b/g, '')
    .replace(/ +/g, ' ');
}

slowTest("the guide's commands print the lines that it shows", async (context) => {
  gitea.needs(context);
  needsSandbox(context);
  const forge = await gitea.start();
  context.onTestFinished(() => forge.stop());
  const place = await stage(forge, { files: FILES });
  const { maintainer } = place;
  git(place.dir, 'rm', '-q', 'README.md');
  git(place.dir, 'commit', '-qm', 'Keep one readme');
  git(place.dir, 'push', '-q', maintainer.gitUrl, 'main');
  const left = [...sessions];
  /** Gives the next command of the guide, and does `meanwhile` before it has to end. */
  async function next(meanwhile?: (command: ReturnType<typeof place.start>) => Promise<unknown>) {
    const [typed, ...shown] = left.shift();
    const command = place.start(...typed.split(' ').slice(2));
    command.child.stdin.end();
    await meanwhile?.(command);
    const { stdout, stderr } = await command.ended;
    const printed = general(`${stdout}\n${stderr}`).split('\n');
    const missing = shown.filter((line) => line !== '…' && !printed.includes(general(line)));
    expect(missing, `${typed}\n${stdout}${stderr}`).toEqual([]);
  }

  const file = join(place.dir, 'troupe.yaml');
  const { forge: settings } = parse(await readFile(file, 'utf8'));
  rmSync(file);
  await next();
  const agents = { live: commandAgent(place, AGENT).entry };
  const more = { agents, default_agent: 'live', sandbox: { write: [place.outside] }, forge: settings };
  writeFileSync(file, stringify({ ...parse(await readFile(file, 'utf8')), ...more }));
  await next();

  await maintainer.openIssue({ title: 'Parse KiB, MiB and the other binary units', body: 'As MB is.' });
  await next();
  await next();
  await next();
  await next(async ({ child, printed }) => {
    await maintainer.review(2, { verdict: 'comment', comments: [{ path: 'Readme.md', line: 1, body: RULE }] });
    await printed('a reply');
    await maintainer.merge(2);
    await printed('is merged');
    child.kill('SIGINT');
  });
  await next();
  expect(left).toEqual([]);
});
