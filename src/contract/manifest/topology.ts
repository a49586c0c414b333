import { batches, criticalPath, dependantsOf, reachability } from '../graph/graph.js';
import { groupsOf, withGroupDependencies } from '../graph/groups.js';
import type { Contract, Task } from '../model.js';
import { findConflicts } from '../paths/conflicts.js';
import { bullets, code, codeCell, fenced, mermaidLabel, paragraphs, plain, section, table } from './markup.js';
import { headline } from './task-prompt.js';
import type { Words } from './topology-words.js';

const MOST_CONFLICTS = 100;
const MANY_DEPENDANTS = 3;

export function topology({ project, tasks: written }: Contract, words: Words): string {
  const tasks = [...withGroupDependencies(written)];
  const groups = [...new Set(groupsOf(tasks).values())];
  const layers = batches(tasks);
  const dependants = dependantsOf(tasks);
  const couplings = tasks
    .map((task) => ({ task, users: dependants.get(task.id) ?? [] }))
    .filter(({ task, users }) => task.outputs.length > 0 && users.length > 0);
  const couplingRows = couplings.map(({ task, users }) => [
    codeCell(task.id),
    cells(task.outputs.map(({ file }) => file)),
    cells(users.map(({ id }) => id)),
  ]);
  const text = paragraphs(
    `# ${words.title}: ${plain(project)}`,
    section(words.graph, fenced(mermaid(tasks), 'mermaid')),
    section(
      words.tasks,
      table(
        words.taskHead,
        tasks.map((task) => [codeCell(task.id), codeCell(task.owner), headline(task)]),
      ),
    ),
    section(
      words.batches,
      words.batchNote,
      table(
        words.batchHead,
        layers.map((ids, index) => [`${index + 1}`, cells(ids)]),
      ),
    ),
    section(words.groups, bullets(groups.map((group) => group.map(({ id }) => code(id)).join(', ')))),
    section(words.criticalPath, criticalPath(tasks).map(code).join(' → ')),
    section(words.coupling, table(words.couplingHead, couplingRows) || words.none),
    section(words.conflicts, conflicts(tasks, words) || words.none),
    section(words.risks, bullets(risksOf(tasks, words)) || words.none),
  );
  return `${text}\n`;
}

export function risksOf(tasks: Task[], words: Words): string[] {
  const dependants = dependantsOf(tasks);
  const sharedFiles = tasks.flatMap(({ id, outputs }) => {
    const users = dependants.get(id)?.length ?? 0;
    const files = outputs.map(({ file }) => code(file)).join(', ');
    return files && users >= MANY_DEPENDANTS ? words.sharedFile(files, code(id), users) : [];
  });
  return [...sharedFiles, ...bottlenecks(batches(tasks), dependants, words), ...riskyTasks(tasks, words)];
}

function cells(names: string[]): string {
  return names.map(codeCell).join(', ');
}

/** Nodes are numbered, because an id may be any text, Mermaid's own keywords included. */
function mermaid(tasks: Task[]): string {
  const nodes = new Map(tasks.map(({ id }, index) => [id, `n${index}`]));
  return [
    'graph TD',
    ...tasks.map(({ id }) => `  ${nodes.get(id)}[${mermaidLabel(id)}]`),
    ...tasks.flatMap(({ id, dependsOn }) => dependsOn.map((from) => `  ${nodes.get(from)} --> ${nodes.get(id)}`)),
    ...tasks.flatMap(({ id, landsWith = [] }) =>
      landsWith.map((other) => `  ${nodes.get(id)} -.- ${nodes.get(other)}`),
    ),
  ].join('\n');
}

function conflicts(tasks: Task[], words: Words): string {
  const { conflicts, isComplete } = findConflicts(tasks, MOST_CONFLICTS);
  const waitsFor = reachability(conflicts.length > 0 ? tasks : []);
  const rows = conflicts.map(({ first: { id: a }, second: { id: b }, path }) => {
    const earlier = waitsFor(b, a) ? a : waitsFor(a, b) && b;
    return [cells([a, b]), codeCell(path), earlier ? words.ordered(codeCell(earlier)) : words.locked];
  });
  return paragraphs(table(words.conflictHead, rows), isComplete ? '' : words.moreConflicts);
}

function bottlenecks(layers: string[][], dependants: Map<string, Task[]>, words: Words): string[] {
  let later = dependants.size;
  return layers.flatMap(([id = '', ...others]) => {
    later -= 1 + others.length;
    return others.length === 0 && later >= 2 ? words.bottleneck(code(id), later) : [];
  });
}

function riskyTasks(tasks: Task[], words: Words): string[] {
  return tasks.flatMap(({ id, risk, sideEffect }) => [
    ...(risk === 'high' || risk === 'critical' ? [words.highRisk(code(id), risk)] : []),
    ...(sideEffect ? [words.sideEffect(code(id))] : []),
  ]);
}
