import { clip } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { limits } from '../../common/limits.js';
import { batches, criticalPath, reachability } from '../../contract/graph/graph.js';
import { groupsOf } from '../../contract/graph/groups.js';
import { risksOf } from '../../contract/manifest/topology.js';
import { english } from '../../contract/manifest/topology-words.js';
import type { Check, Contract, Settings, Task } from '../../contract/model.js';
import { manualChecksOf } from '../../contract/model.js';
import { pathsOf } from '../../contract/paths/boundary.js';
import { findConflicts } from '../../contract/paths/conflicts.js';
import { loansOf } from '../../contract/paths/loans.js';
import { withoutEmpty } from '../../contract/write.js';
import type { Proposal } from '../../machines/goal/protocol.js';
import type { Aim, Plan } from '../../machines/plan.js';
import type { Runtime } from '../shared/runtime.js';
import { commandsOf, repeatableChecks } from '../shared/task-checks.js';
import type { Amendment } from './amendment.js';
import type { Edits } from './own-edits.js';

const MOST_CONFLICTS = 50;
const MOST_RECHECKS = 50;
const DESCRIPTION_LENGTH = 600;
const LARGEST_BYTES = limits.messageBytes * 0.75;
const TOO_LONG = "The tasks' criteria, signatures and borrowed paths are too many to show here.";

export interface Offer extends Pick<Proposal, 'byPerson' | 'level' | 'reason' | 'intent' | 'warnings'> {
  contract: Contract;
  amendment?: Amendment;
  /** Where the person has said more since the goal was stored. */
  aim?: Aim;
  edits?: Edits;
}

/** Stores a contract beside its goal, where no edit of a file reaches it, and sums it up for a person. */
export async function propose(runtime: Runtime, goal: Plan, number: number, offer: Offer): Promise<Proposal> {
  const { contract, edits, aim = goal.stored.aim } = offer;
  const draft = `${goal.id}-draft${number}`;
  const proposal = fitted(summarise(draft, { ...offer, aim }));
  await runtime.plans.put({ ...goal.stored, id: draft, contract, aim, held: edits?.held, goal: undefined });
  return proposal;
}

/** At any length. `draft` names the stored contract. */
export function summarise(draft: string, offer: Offer): Proposal {
  const { contract, amendment, warnings, edits, aim, ...reasoning } = offer;
  const changed = new Set(amendment?.tasks.map(({ task }) => task));
  const whole = amendment?.contract ?? contract;
  const tasks = amendment ? whole.tasks.filter(({ id }) => changed.has(id)) : whole.tasks;
  const groups = groupsOf(whole.tasks);
  return {
    draft,
    ...reasoning,
    tasks: tasks.map((task) => ({
      id: task.id,
      owner: task.owner,
      kind: task.kind,
      description: task.description,
      dependsOn: task.dependsOn,
      paths: pathsOf(task),
      ...detailsOf(task, whole.settings, groups.get(task.id)),
    })),
    batches: batches(tasks),
    criticalPath: criticalPath(tasks),
    conflicts: conflictsOf(tasks),
    risks: risksOf(tasks, english),
    commands: [
      ...commandsIn({ ...whole, tasks }),
      ...(amendment ? rechecks(whole.tasks.filter(({ id }) => !changed.has(id))) : []),
    ],
    warnings: [...warnings, ...(amendment?.warnings ?? []), ...(edits?.warnings ?? [])],
    edits: edits?.shown,
    attached: aim?.attachments?.map(({ name }) => name),
    changes: amendment && {
      tasks: amendment.tasks,
      settings: amendment.settings,
      kept: whole.tasks.length - tasks.length,
    },
  };
}

/** Small enough to be mail. What is left out for that is said. */
function fitted(whole: Proposal): Proposal {
  if (fits(whole)) return whole;
  const tasks = whole.tasks.map((task) => ({ ...task, description: clip(task.description, DESCRIPTION_LENGTH) }));
  if (fits({ ...whole, tasks })) return { ...whole, tasks };
  const bare = {
    ...whole,
    tasks: tasks.map(({ criteria: _, manual: _m, signatures: _s, borrows: _b, landsWith: _l, ...task }) => task),
    warnings: [...whole.warnings, TOO_LONG],
  };
  if (fits(bare)) return bare;
  const message = `The summary of these ${tasks.length} tasks is over ${LARGEST_BYTES / 1024} KB, too long to approve. Make it a smaller change, or a run of its own.`;
  throw new TroupeError('too-large', message);
}

function fits(proposal: Proposal): boolean {
  return Buffer.byteLength(JSON.stringify(proposal)) <= LARGEST_BYTES;
}

function detailsOf(task: Task, { members }: Settings, group: Task[] = []): Partial<Proposal['tasks'][number]> {
  return withoutEmpty({
    criteria: task.acceptanceCriteria,
    manual: manualChecksOf(task),
    signatures: task.outputs.flatMap(({ file, exports }) =>
      exports.map(({ name, signature }) => ({ file, name, signature })),
    ),
    borrows: loansOf(task, members),
    landsWith: group.flatMap(({ id }) => (id === task.id ? [] : id)),
  });
}

function conflictsOf(tasks: Task[]): string[] {
  const waitsFor = reachability(tasks);
  return findConflicts(tasks, MOST_CONFLICTS).conflicts.map(({ first: { id: a }, second: { id: b }, path }) => {
    const earlier = waitsFor(b, a) ? a : waitsFor(a, b) && b;
    return `${a} and ${b} meet at ${path}. ${earlier ? english.ordered(earlier) : english.locked}.`;
  });
}

/** Integration runs the checks of the tasks that are kept. They were approved before, so a long list is cut. */
function rechecks(kept: Task[]): Proposal['commands'] {
  const all = new Set(commandsOf(kept.flatMap(repeatableChecks)));
  const more = all.size > MOST_RECHECKS ? [`# and ${all.size - MOST_RECHECKS} more, as approved before`] : [];
  return [...[...all].slice(0, MOST_RECHECKS), ...more].map((command) => ({ command, purpose: 'checks kept work' }));
}

export function commandsIn({
  tasks,
  settings: { checks, workspace },
}: Pick<Contract, 'tasks' | 'settings'>): Proposal['commands'] {
  const ofChecks = (all: Check[], purpose: string): Proposal['commands'] =>
    all.flatMap((check) =>
      'command' in check
        ? { command: check.command, purpose: check.exclusive ? `${purpose}, exclusive` : purpose }
        : [],
    );
  return [
    ...(['setup', 'build'] as const).flatMap((step) => {
      const command = workspace[step];
      return command ? { command, purpose: `the workspace's ${step}` } : [];
    }),
    ...tasks.flatMap(({ id, worker, checks }) => [
      ...(worker.type === 'command' ? [{ command: worker.command, purpose: `does ${id}` }] : []),
      ...ofChecks(checks, `checks ${id}`),
    ]),
    ...ofChecks(checks, 'checks every change'),
  ];
}
