import { basename, resolve } from 'node:path';
import { limits } from '../../common/limits.js';
import type { Diagnostic } from '../diagnostic.js';
import { reachability } from '../graph/graph.js';
import { withGroupDependencies } from '../graph/groups.js';
import type { Settings } from '../model.js';
import { agentNameFaults } from '../names.js';
import type { Reading, ReadOptions } from '../reading.js';
import { onlyAskedFaults, remoteKeyFaults, remoteNames } from '../remote-members.js';
import { overlapWarnings, unwritableOutputs } from '../rules/boundaries.js';
import { duplicateOutputs, nestedOutputs, possibleRelays, stageRelays } from '../rules/deliverables.js';
import { dependencyFaults } from '../rules/dependencies.js';
import { groupFaults } from '../rules/groups.js';
import { inputWarnings, unusedDependencies } from '../rules/inputs.js';
import { tooFewFaults, tooManyFaults } from '../rules/size.js';
import { taskFaults } from '../rules/task.js';
import { writtenContract } from '../schema/contract.js';
import { salvage } from '../schema/fields.js';
import { overlay, type SettingsReading } from '../settings.js';
import { type Fault, isRecord, MOST_ERRORS, placed, type Source } from '../source/source.js';
import { tooManyTasks } from '../source/yaml-size.js';
import { teamKeyFaults } from '../team-limits.js';
import { type Entry, readEntry } from './entry.js';
import { type DefaultOwner, defaultOwners } from './owners.js';

const MOST_WARNINGS_OF_A_KIND = 20;

export interface ReadContext extends ReadOptions {
  /** What the contract's own settings are laid over. */
  base: SettingsReading;
  /** The contract's own path in the repository. */
  ownPath?: string;
}

/** Every fault at once, or the contract. Throws a ContractError past the limit of tasks. */
export function validate(source: Source, { base, ownPath, root, solo = false, roster = [] }: ReadContext): Reading {
  const top = salvage(writtenContract, source.value ?? {}, [], 'the contract');
  const { project, tasks: written = [], imported_from: importedFrom } = top.fields;
  if (written.length > limits.tasks) throw tooManyTasks(source.locate(['tasks']));
  const { settings: laidOver, errors: settingsErrors, agentsKnown } = overlay(base, source, top);
  const settings = {
    ...laidOver,
    protectedPaths: [...new Set([...laidOver.protectedPaths, ...(ownPath ? [ownPath] : [])])],
  };
  const remote = remoteNames(base.settings.members, roster);
  const defaultOwner = defaultOwners(settings.members, roster);
  const entries = readEntries(written, defaultOwner);
  const hasTaskList = !top.broken.has('tasks') && isRecord(source.value ?? {});

  function* faults(): Generator<Fault> {
    yield* [...teamKeyFaults(top.fields), ...remoteKeyFaults(top.fields, remote)].map((found) => ({
      ...found,
      path: top.at(found.path),
    }));
    if (hasTaskList) yield* tooFewFaults(written.length, solo);
    for (const entry of entries) {
      yield* entry.faults;
      yield* taskFaults(entry);
      yield* onlyAskedFaults(entry.task.owner, remote, entry.at('owner'), 'Give the task another owner, or none.');
      if (agentsKnown) yield* agentNameFaults(entry.task.agent, settings.agents, entry.at('agent'), remote);
    }
    yield* dependencyFaults(entries);
    yield* groupFaults(entries);
    if (importedFrom) return;
    if (!top.broken.has('max_tasks'))
      yield* tooManyFaults(
        entries.map(({ task }) => task),
        settings.maxTasks,
      );
    yield* duplicateOutputs(entries);
    yield* nestedOutputs(entries);
    yield* stageRelays(entries);
  }

  const errors = inOrder([...settingsErrors.slice(0, MOST_ERRORS), ...placed(source, atMost(MOST_ERRORS, faults()))]);
  const kinds = warningsOf(entries, settings, root, importedFrom !== undefined);
  const warnings = inOrder(
    placed(
      source,
      kinds.flatMap((kind) => atMost(MOST_WARNINGS_OF_A_KIND, kind)),
    ),
  );
  if (errors.length > 0) return { ok: false, errors, warnings };
  const tasks = entries.map(({ task }) => ({ ...task, dependsOn: [...new Set(task.dependsOn)] }));
  const functions = new Map(entries.flatMap(({ task, run }) => (run ? [[task.id, run] as const] : [])));
  const contract = { project: project ?? (root ? basename(resolve(root)) : 'project'), tasks, settings };
  return { ok: true, contract, functions, warnings };
}

/** Stops where no further fault would be listed. */
function readEntries(written: unknown[], defaultOwner: DefaultOwner): Entry[] {
  const entries: Entry[] = [];
  let faults = 0;
  for (const [index, value] of written.entries()) {
    const entry = readEntry(value, index, defaultOwner);
    entries.push(entry);
    faults += entry.faults.length;
    if (faults > MOST_ERRORS) break;
  }
  return entries;
}

function warningsOf(
  entries: Entry[],
  settings: Settings,
  root: string | undefined,
  isImport: boolean,
): Iterable<Fault>[] {
  const waitsFor = reachability(withGroupDependencies(entries.map(({ task }) => task)));
  return [
    overlapWarnings(entries, waitsFor, MOST_WARNINGS_OF_A_KIND + 1),
    unwritableOutputs(entries, settings.protectedPaths),
    inputWarnings(entries, waitsFor, root),
    // An imported plan's order and wording are its own tool's.
    ...(isImport
      ? [duplicateOutputs(entries, 'They will run one after the other.'), nestedOutputs(entries), stageRelays(entries)]
      : [unusedDependencies(entries), possibleRelays(entries)]),
  ];
}

/** The last that is listed says so where there are more. */
function atMost(most: number, faults: Iterable<Fault>): Fault[] {
  const taken: Fault[] = [];
  for (const fault of faults) {
    if (taken.length < most) {
      taken.push(fault);
      continue;
    }
    const last = taken.pop() as Fault;
    return [...taken, { ...last, advice: `${last.advice} There are more; only the first ${most} are listed.` }];
  }
  return taken;
}

export function inOrder(diagnostics: Diagnostic[]): Diagnostic[] {
  const files = [...new Set(diagnostics.map(({ file }) => file))];
  const rank = new Map(files.map((file, index) => [file, index]));
  return diagnostics.toSorted(
    (a, b) => (rank.get(a.file) ?? 0) - (rank.get(b.file) ?? 0) || a.line - b.line || a.column - b.column,
  );
}
