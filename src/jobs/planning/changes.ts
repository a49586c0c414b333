// How an amendment changes a contract, and what that means for each task.

import { isDeepStrictEqual } from 'node:util';
import { groupsOf } from '../../contract/graph/groups.js';
import type { Contract, Settings, Task } from '../../contract/model.js';
import { interfaceVersion } from '../../contract/pack.js';
import { withoutEmpty, writeTask } from '../../contract/write.js';
import type { TaskChange } from '../../machines/goal/protocol.js';
import { MANIFEST } from '../../store/manifest.js';
import type { TaskView } from '../../views/run-view.js';
import { commandsOf } from '../shared/task-checks.js';
import { describeChange, differingKeys } from './change-words.js';

/** What a result is made from, and what it is judged by. The other keys only say how the work is run. */
const SUBSTANCE = ['description', 'inputs', 'outputs', 'run', 'acceptance_criteria', 'test_requirements'];
const JUDGEMENT = ['verification'];

export interface Changes {
  /** A task that is not listed is accepted, and stays so. */
  tasks: TaskChange[];
  settings: string[];
  /** Tasks whose declared signatures change under accepted work. */
  breaking: string[];
  /** Whether the two contracts differ at all. */
  differs: boolean;
}

/** `standings` are those of the tasks of `before`. */
export function changesOf(before: Contract, after: Contract, standings: readonly TaskView[]): Changes {
  const former = new Map(before.tasks.map((task) => [task.id, task]));
  const present = new Map(after.tasks.map((task) => [task.id, task]));
  const standingOf = new Map(standings.map((standing) => [standing.id, standing]));
  const wasTried = ({ id }: Task): boolean =>
    standingOf.get(id)?.state === 'accepted' || !!standingOf.get(id)?.attempts;
  const triedEffects = before.tasks.filter((task) => task.sideEffect && wasTried(task));
  const breaking = new Set<string>();
  const groups = groupsOf(after.tasks);

  const changeOf = (task: Task): TaskChange | undefined => {
    const old = former.get(task.id);
    const keys = old ? differingKeys(comparable(old), comparable(task)) : [];
    const details = old ? keys.flatMap((key) => describeChange(key, comparable(old)[key], comparable(task)[key])) : [];
    const as = (action: TaskChange['action'], ...why: string[]): TaskChange => ({
      task: task.id,
      action,
      details: [...details, ...why],
    });
    const isAccepted = standingOf.get(task.id)?.state === 'accepted';
    const touches = (wanted: string[]): boolean => keys.some((key) => wanted.includes(key));
    if (triedEffects.some((effect) => effect.id === task.id || (!old && isSameCommand(effect, task))))
      return isAccepted && !touches([...SUBSTANCE, ...JUDGEMENT]) ? undefined : as('ask');
    if (!old) return as('add');
    if (!isAccepted) return as('continue');
    const hasNewSignatures = (id: string): boolean =>
      id !== task.id && signaturesDiffer(former.get(id), present.get(id));
    for (const id of task.dependsOn.filter(hasNewSignatures)) breaking.add(id);
    const upstream = [...task.dependsOn, ...(groups.get(task.id) ?? []).map(({ id }) => id)].filter(hasNewSignatures);
    const why = upstream.map((id) => `The declared signatures of ${id} changed.`);
    if (touches(SUBSTANCE)) return as('redo', ...why);
    return touches(JUDGEMENT) || upstream.length > 0 ? as('verify', ...why) : undefined;
  };

  const removed = before.tasks.filter(({ id }) => !present.has(id));
  const settings = differingKeys(stored(before.settings), stored(after.settings));
  const isSame = (task: Task): boolean => {
    const old = former.get(task.id);
    return old !== undefined && isDeepStrictEqual(comparable(old), comparable(task));
  };
  return {
    tasks: [
      ...after.tasks.flatMap((task) => changeOf(task) ?? []),
      ...removed.map(({ id }): TaskChange => ({ task: id, action: 'remove', details: [] })),
    ],
    // An agent's settings may hold a key.
    settings: settings.flatMap((key) =>
      key === 'agents'
        ? 'The agents have changed.'
        : describeChange(key, stored(before.settings)[key], stored(after.settings)[key]),
    ),
    breaking: [...breaking],
    differs: removed.length + settings.length > 0 || !after.tasks.every(isSame),
  };
}

/** Once `former` has fixed a fault, its reproduction can only be a test that passes. */
export function withoutReproduction(task: Task, former: Task = task): Task {
  const isKnown = (command: string): boolean => commandsOf(former.checks).includes(command);
  const checks = task.checks.map((check) =>
    check.kind === 'reproduces' && isKnown(check.command) ? ({ ...check, kind: 'test_passes' } as const) : check,
  );
  return { ...task, checks };
}

function comparable(task: Task): Record<string, unknown> {
  return JSON.parse(JSON.stringify(writeTask(withoutReproduction(task))));
}

/** The team's limits and its remote members are no part of a run. */
function stored({ teamConcurrency: _workers, perDay: _budget, ...settings }: Settings): Record<string, unknown> {
  const members = settings.members.filter(({ isRemote }) => !isRemote).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  // A contract protects its own file, and nothing in this folder is ever committed anyway.
  const protectedPaths = settings.protectedPaths.filter((path) => !path.startsWith(`${MANIFEST}/`));
  return JSON.parse(JSON.stringify(withoutEmpty({ ...settings, members, protectedPaths })));
}

function signaturesDiffer(a: Task | undefined, b: Task | undefined): boolean {
  return a !== undefined && b !== undefined && interfaceVersion(a, []) !== interfaceVersion(b, []);
}

function isSameCommand(a: Task, b: Task): boolean {
  return (
    b.sideEffect &&
    (a.worker.type === 'command' ? isDeepStrictEqual(a.worker, b.worker) : a.description === b.description)
  );
}
