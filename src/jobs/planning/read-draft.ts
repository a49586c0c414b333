import { z } from 'zod';
import type { Diagnostic } from '../../contract/diagnostic.js';
import { untangle } from '../../contract/graph/untangle.js';
import type { Contract, MemberSettings, Settings, Task } from '../../contract/model.js';
import { matchesAny, overlaps, pathsOf } from '../../contract/paths/boundary.js';
import { remoteKeyFaults, remoteNames } from '../../contract/remote-members.js';
import { salvage } from '../../contract/schema/fields.js';
import { writtenSettings } from '../../contract/schema/settings.js';
import { overlay } from '../../contract/settings.js';
import { isRecord, objectSource } from '../../contract/source/source.js';
import { readEntry } from '../../contract/validation/entry.js';
import { defaultOwners } from '../../contract/validation/owners.js';
import { validate } from '../../contract/validation/validate.js';
import { writeTask } from '../../contract/write.js';
import { located } from '../shared/prompts.js';

export interface Terms {
  project: string;
  /** The user's. A planner may add members and checks to them, and nothing else. */
  settings: Settings;
  /** Where input files are looked for. */
  root: string;
  /** Whether the plan may make lasting members. */
  isTeam: boolean;
  /** Of the plan that is being amended. */
  formerTasks: readonly Task[];
  /** Cycles and shared files are then mended here. */
  isLastTry: boolean;
}

/** The contract is absent where it could not be read. It may be there beside faults. */
export interface Draft {
  contract?: Contract;
  faults: string[];
  warnings: string[];
}

const writtenSchema = z.looseObject({ tasks: z.array(z.unknown()) });
const PLANNERS_KEYS = ['tasks', 'members', 'verification', 'project', 'generated'];

/** Reads a planner's contract under the same checks as a person's, with the user's settings out of its reach. */
export function readDraft(value: unknown, terms: Terms): Draft {
  const written = writtenSchema.safeParse(Array.isArray(value) ? { tasks: value } : value).data;
  if (!written) return { faults: ['`contract` must be a JSON object with a list of `tasks`.'], warnings: [] };
  const { settings, faults } = settingsWith(written, terms);
  const ignored = Object.keys(written).filter((key) => !PLANNERS_KEYS.includes(key));
  const { tasks, notes } = terms.isLastTry ? untangled(written.tasks) : { tasks: written.tasks, notes: [] };
  const source = { project: terms.project, tasks: tasks.map((task) => staffed(task, settings, terms)) };
  const base = { settings, errors: [], agentsKnown: true };
  const reading = validate(objectSource(source, 'contract'), { base, root: terms.root, solo: true });

  const isFatal = ({ code }: Diagnostic): boolean => code === 'unwritable-output';
  return {
    contract: reading.ok ? reading.contract : undefined,
    faults: [...faults, ...[...(reading.ok ? [] : reading.errors), ...reading.warnings.filter(isFatal)].map(located)],
    warnings: [
      ...(ignored.length > 0 ? [`A planner cannot set ${ignored.join(', ')}, so that was ignored.`] : []),
      ...notes,
      ...reading.warnings.filter((warning) => !isFatal(warning)).map(({ message }) => message),
    ],
  };
}

function settingsWith(
  { members, verification }: Record<string, unknown>,
  { settings, isTeam }: Terms,
): { settings: Settings; faults: string[] } {
  const value = { members: isTeam ? members : undefined, verification };
  const written = salvage(writtenSettings, value, [], 'the contract');
  const refused = remoteKeyFaults(written.fields, remoteNames(settings.members));
  const wished = overlay({ settings, errors: [], agentsKnown: true }, objectSource(value, 'contract'), {
    ...written,
    faults: [...written.faults, ...refused.map((found) => ({ ...found, path: written.at(found.path) }))],
  });
  const added = wished.settings.members
    .filter(({ name }) => !settings.members.some((member) => member.name === name))
    .map(({ name, domain, paths }): MemberSettings => ({ name, domain, paths }));
  const checks = new Map([...settings.checks, ...wished.settings.checks].map((each) => [JSON.stringify(each), each]));
  return {
    settings: { ...settings, members: [...settings.members, ...added], checks: [...checks.values()] },
    faults: [...wished.errors.map(located), ...trespasses(added, settings.members)],
  };
}

/** The user chooses who does the work: a task keeps only an agent that they configured, or named for it before. */
function staffed(written: unknown, { members, agents }: Settings, { isTeam, formerTasks }: Terms): unknown {
  if (!isRecord(written)) return written;
  const { task } = readEntry(written, 0, () => '');
  const former = formerTasks.find(({ id }) => id === task.id);
  const agent = task.agent !== undefined && Object.hasOwn(agents, task.agent) ? task.agent : former?.agent;
  const keepsOwner = former && (task.owner === former.owner || task.owner === '');
  return { ...written, agent, owner: keepsOwner ? former.owner : ownerOf(task, members, isTeam) };
}

function untangled(written: unknown[]): { tasks: unknown[]; notes: string[] } {
  const entries = written.map((task, index) => readEntry(task, index, () => ''));
  const ids = new Set(entries.map(({ task }) => task.id));
  if (ids.size < entries.length || entries.some(({ faults }) => faults.length > 0))
    return { tasks: written, notes: [] };
  const { tasks, notes } = untangle(entries.map(({ task }) => task));
  return { tasks: tasks.map((task) => ({ ...writeTask(task), owner: task.owner || undefined })), notes };
}

/**
 * The owner of a task that a planner wrote. Work in a member's paths is that member's. Other work makes a lasting
 * member only at L3, where the planner asks for one or a mission needs one.
 */
function ownerOf(task: Task, members: MemberSettings[], isTeam: boolean): string {
  const closest = defaultOwners(members, []);
  const holders = pathsOf(task)
    .filter((path) => members.some(({ paths }) => matchesAny(paths, path)))
    .map((path) => closest({ id: task.id, outputs: [], allowedPaths: [path] }));
  const share = (name: string): number => holders.filter((holder) => holder === name).length;
  const [largest] = [...new Set(holders)].sort((a, b) => share(b) - share(a));
  if (largest !== undefined) return holders.includes(task.owner) ? task.owner : largest;
  if (members.some(({ name }) => name === task.owner)) return task.owner;
  if (!isTeam) return 'leader';
  return task.owner || (task.kind === 'mission' ? closest(task) : 'leader');
}

/** A new member cannot be given what one of the team already has. */
function trespasses(added: MemberSettings[], team: MemberSettings[]): string[] {
  const meet = (a: string[], b: string[]): boolean =>
    overlaps({ files: [], allowed: a, forbidden: [] }, { files: [], allowed: b, forbidden: [] });
  return added.flatMap((member) =>
    team
      .filter(({ paths }) => meet(paths, member.paths))
      .map(
        ({ name }) => `The paths of the new member ${member.name} overlap those of ${name}. Give that work to ${name}.`,
      ),
  );
}
