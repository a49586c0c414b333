import { limits } from '../../common/limits.js';
import { didYouMean } from '../../common/nearest.js';
import { memberNameFaults } from '../names.js';
import { TOO_MANY_CLAUSES } from '../source/excess.js';
import { type Fault, fault, quote } from '../source/source.js';
import type { Entry } from '../validation/entry.js';

/** What can be told from one task alone. */
export function* taskFaults(entry: Entry): Generator<Fault> {
  const { task, label, at } = entry;
  if (task.owner !== 'leader') yield* memberNameFaults(task.owner, at('owner'));
  if (task.kind === 'mission' && task.worker.type !== 'agent') {
    const advice = 'Remove `run` to have its owner plan it, or remove `kind: mission`.';
    yield fault('schema', at('run'), `${label} is a mission, so it cannot have \`run\``, advice);
  }
  if (task.kind === 'mission' && task.owner === 'leader') {
    const advice = 'Name a member as its owner, or make it a pack.';
    yield fault('schema', at('owner'), `${label} is a mission, and the leader takes only packs`, advice);
  }
  if (task.outputs.length + task.checks.length > limits.clausesPerTask) {
    const problem = `${label} ${TOO_MANY_CLAUSES.problem}`;
    const path = at(task.outputs.length > task.checks.length ? 'outputs' : 'verification');
    yield fault('too-large', path, problem, TOO_MANY_CLAUSES.advice);
  }
  if (!entry.isBroken('outputs')) yield* exportFaults(entry);
  if (!['outputs', 'allowed_paths', 'description', 'kind', 'run'].some(entry.isBroken)) yield* sideEffectFaults(entry);
}

function* exportFaults({ task, label, at }: Entry): Generator<Fault> {
  const declared = new Set(task.outputs.flatMap(({ exports }) => exports.map(({ name }) => name)));
  for (const [index, check] of task.checks.entries()) {
    if (check.kind !== 'export_matches' || declared.has(check.name)) continue;
    yield fault(
      'schema',
      at('verification', index, 'export_matches'),
      `${label} checks the export ${quote(check.name)}, which none of its outputs declares`,
      `${didYouMean(check.name, declared, 1)} List it under \`exports\` of the file that has it.`.trim(),
    );
  }
}

function* sideEffectFaults({ task, label, at, isBroken }: Entry): Generator<Fault> {
  if (task.outputs.length > 0 || task.allowedPaths.length > 0 || task.worker.type === 'function') return;
  // The owner of such a mission declares its paths before it starts.
  if (task.kind === 'mission' && !task.sideEffect) return;
  const isChecked =
    isBroken('verification') || task.checks.some(({ kind }) => kind === 'test_passes' || kind === 'manual');
  const lacks = [
    ...(task.sideEffect ? [] : ['start its description with `[side-effect]`']),
    ...(isChecked ? [] : ['give it a `test_passes` or `manual` check']),
  ];
  if (lacks.length === 0) return;
  yield fault(
    'unmarked-side-effect',
    at(task.sideEffect ? 'verification' : 'description'),
    `${label} has neither \`outputs\` nor \`allowed_paths\`, so it is a side effect, but ${task.sideEffect ? 'nothing checks it' : 'is not marked as one'}`,
    `Name the files that it changes, or ${lacks.join(' and ')}.`,
  );
}
