// Troupe, as a command and on files.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  FILE_TASKS,
  hasAllFiles,
  makeRepository,
  PROJECT_CHECK,
  range,
  repeat,
  timed,
  troupeCommand,
} from '../measure.js';

const bench = fileURLToPath(new URL('..', import.meta.url));
const example = fileURLToPath(new URL('../../examples/invoices', import.meta.url));
const tasks = FILE_TASKS.map(({ id, file }) => ({
  id,
  description: `Write ${file}`,
  outputs: [{ file }],
  run: `echo ${id} > ${file}`,
}));

/** The turn that warms up is the first run, which makes the worktrees. */
export function repository({ dir, runs, size }) {
  makeRepository(dir, size);
  const contract = saveContract(dir);
  return repeat(runs, async () => {
    let output;
    const ms = await timed(() => {
      output = node(dir, troupeCommand, 'run', contract, '--yes', '--json');
    });
    const { status, branch } = JSON.parse(output);
    assert(status === 'accepted' && hasAllFiles(dir, branch));
    return ms;
  });
}

/** From the first task that is verified to the last that is accepted. */
export async function mergeQueue({ dir, runs, size }) {
  const { createTeam } = await import('../../dist/index.js');
  const team = await createTeam({ dir: makeRepository(dir, size) });
  const contract = { project: 'bench', concurrency: 12, verification: [{ test_passes: PROJECT_CHECK }], tasks };
  const samples = [];
  for (const _ of range(runs)) {
    const times = { 'task.verified': [], 'task.accepted': [] };
    const report = await team.run(contract, { onEvent: ({ type }) => times[type]?.push(performance.now()) });
    assert(report.status === 'accepted' && hasAllFiles(dir, report.branch));
    assert(report.tasks.every(({ evidence }) => evidence.some(({ command }) => command === PROJECT_CHECK)));
    samples.push(times['task.accepted'].at(-1) - times['task.verified'][0]);
  }
  await team.close();
  return samples;
}

/** From the start of each check to that of the next, so all that Troupe does around a command is counted. */
export function checks({ dir, size, sandbox }) {
  const verification = range(size).map((index) => ({ test_passes: `date +%s%N # ${index}` }));
  const contract = join(makeRepository(dir, 240), '.git', 'checks.json');
  writeFileSync(contract, JSON.stringify({ project: 'bench', sandbox, tasks: [{ ...tasks[0], verification }] }));
  const {
    status,
    tasks: [{ evidence }],
  } = JSON.parse(node(dir, troupeCommand, 'run', contract, '--solo', '--json'));
  const ran = evidence.filter(({ kind }) => kind === 'command').slice(0, size);
  assert(status === 'accepted' && ran.length === size && ran.every((item) => Boolean(item.sandbox) === sandbox));
  const starts = ran.map(({ output }) => Number(output) / 1e6);
  return starts.slice(1).map((start, index) => start - starts[index]);
}

/** Whole processes, taken in turn so that each meets the same machine. */
export async function start({ dir, runs }) {
  node(makeRepository(dir, 240), troupeCommand, 'run', saveContract(dir), '--yes');
  const programs = {
    node: () => node(dir, '-e', '0'),
    help: () => assert.match(node(dir, troupeCommand, '--help'), /Usage: troupe/),
    check: () => assert.match(node(example, troupeCommand, 'check', 'contract.yaml'), /sound/),
    status: () => assert.match(node(dir, troupeCommand, 'status'), /12 of 12 tasks accepted/),
    langGraph: () => node(bench, '--input-type=module', '-e', "import { StateGraph } from '@langchain/langgraph'"),
  };
  const samples = Object.fromEntries(Object.keys(programs).map((name) => [name, []]));
  await repeat(runs, async (run) => {
    for (const [name, program] of Object.entries(programs)) {
      const ms = await timed(program);
      if (run > 0) samples[name].push(ms);
    }
  });
  return samples;
}

function saveContract(dir) {
  const file = join(dir, '..', 'contract.json');
  writeFileSync(file, JSON.stringify({ project: 'bench', tasks }));
  return file;
}

function node(cwd, ...args) {
  return execFileSync(process.execPath, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
}
