import { DEFAULT_TIMEOUT_MS, type Task, type Worker } from '../model.js';
import { salvage } from '../schema/fields.js';
import { type TaskFunction, type WrittenTask, writtenTask } from '../schema/task.js';
import { type Fault, fault, isRecord, type KeyPath, quote } from '../source/source.js';
import type { DefaultOwner } from './owners.js';
import { WrittenPaths } from './written-paths.js';

const SIDE_EFFECT_PREFIX = /^[[【](side-effect|副作用任务)[\]】]/i;
const OTHER_SPELLING = { id: 'task_id', description: 'goal', depends_on: 'dependencies' } as const;

/** One item of `tasks`, read as far as it can be. Its lists are in the written order, so that rules can point into them. */
export interface Entry {
  /** Its id is empty where it could not be read. */
  task: Task;
  /** For messages: `task "money"`. */
  label: string;
  run?: TaskFunction;
  /** Whether a key was written and could not be read. */
  isBroken(key: string): boolean;
  /** The way to one of its keys, in whichever spelling it was written. */
  at(key: string, ...rest: KeyPath): KeyPath;
  faults: Fault[];
}

export function readEntry(value: unknown, index: number, defaultOwner: DefaultOwner): Entry {
  const base = ['tasks', index];
  const written = isRecord(value) ? value : {};
  const has = (key: string): boolean => written[key] !== undefined && written[key] !== null;
  const spelling = (key: string): string => {
    const other = OTHER_SPELLING[key as keyof typeof OTHER_SPELLING];
    return other && !has(key) && has(other) ? other : key;
  };
  const id = written[spelling('id')];
  const label =
    typeof id === 'string' || typeof id === 'number' ? `task ${quote(String(id))}` : `task number ${index + 1}`;
  const { fields, broken, faults, at } = salvage(writtenTask, value, base, label);
  if (isRecord(value)) faults.push(...keyFaults(has, base, label, typeof fields.run === 'function'));
  const task = taskOf(fields, new WrittenPaths(at, faults));
  return {
    task: { ...task, owner: fields.owner ?? defaultOwner(task) },
    label,
    run: typeof fields.run === 'function' ? fields.run : undefined,
    isBroken: (key) => !isRecord(value) || broken.has(spelling(key)),
    at: (key, ...rest) => at([spelling(key), ...rest]),
    faults,
  };
}

function keyFaults(has: (key: string) => boolean, base: KeyPath, label: string, isFunction: boolean): Fault[] {
  return Object.entries(OTHER_SPELLING).flatMap(([key, other]) => {
    if (has(key) && has(other)) {
      return fault(
        'schema',
        [...base, other],
        `${label} has both \`${key}\` and \`${other}\`, which mean the same`,
        'Keep one.',
      );
    }
    const isNeeded = key === 'id' || (key === 'description' && !isFunction);
    return isNeeded && !has(key) && !has(other) ? fault('schema', base, `${label} has no \`${key}\``, 'Add one.') : [];
  });
}

function taskOf(written: WrittenTask, paths: WrittenPaths): Omit<Task, 'owner'> {
  const id = written.id ?? written.task_id ?? '';
  const description = written.description ?? written.goal ?? id;
  const sideEffect = SIDE_EFFECT_PREFIX.test(description);
  return {
    id,
    description,
    dependsOn: written.depends_on ?? written.dependencies ?? [],
    ...(written.lands_with?.length && { landsWith: written.lands_with }),
    inputs: (written.inputs ?? []).map((input, i) => ({ ...input, file: paths.glob(input.file, 'inputs', i, 'file') })),
    outputs: (written.outputs ?? []).map((output, i) => ({
      ...output,
      file: paths.file(output.file, 'outputs', i, 'file'),
    })),
    checks: paths.checks(written.verification ?? []),
    kind: written.kind ?? 'pack',
    worker: workerOf(written.run),
    ...(written.agent && { agent: written.agent }),
    allowedPaths: paths.globs(written.allowed_paths ?? [], 'allowed_paths'),
    forbiddenPaths: paths.globs(written.forbidden_paths ?? [], 'forbidden_paths'),
    acceptanceCriteria: written.acceptance_criteria ?? [],
    testRequirements: written.test_requirements ?? [],
    risk: written.risk_level ?? 'low',
    timeoutMs: written.timeout ?? DEFAULT_TIMEOUT_MS,
    retries: written.retries ?? (sideEffect ? 0 : 1),
    onFailure: written.on_failure ?? 'continue',
    standalone: written.standalone ?? false,
    allowEmpty: written.allow_empty ?? false,
    sideEffect,
  };
}

function workerOf(run: WrittenTask['run']): Worker {
  if (run === undefined) return { type: 'agent' };
  return typeof run === 'string' ? { type: 'command', command: run } : { type: 'function' };
}
