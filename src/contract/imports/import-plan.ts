import { basename } from 'node:path';
import { stringify } from 'yaml';
import { counted } from '../../common/counted.js';
import { shellWord } from '../../common/shell-word.js';
import { type Diagnostic, diagnostic } from '../diagnostic.js';
import type { Task } from '../model.js';
import type { Reading } from '../reading.js';
import { quote, refusal, type Source, startOf } from '../source/source.js';
import { inOrder, type ReadContext, validate } from '../validation/validate.js';
import { exportAdvice } from './beads-export.js';
import { type Item, isOpen, isUnfinished, type Plan, type PlanFile, refuseIfTooMany } from './plan.js';
import { pathFromRoot, projectFolder } from './project-folder.js';
import { isProse } from './prose.js';
import { importers } from './registry.js';
import { namesNoFiles, toContract } from './to-contract.js';

/** Turns another tool's plan into a contract, and judges that as any other. Throws a ContractError for an unknown kind. */
export function importPlan(file: Omit<PlanFile, 'fromRoot'>, context: ReadContext): Reading {
  const folder = projectFolder(context.root, file.file);
  const fromRoot = (path: string): string => pathFromRoot(context.root, folder, path);
  const { kind, name, plan } = recognise({ ...file, fromRoot }, context.program);
  if (folder) plan.notes.push(`Its paths are read from ${folder}/.`);
  const refresh = exportAdvice(file.file);
  if (refresh) plan.notes.push(`The file may be stale. ${refresh}`);
  // A plain list in which one line starts with a number is taken for a faulty plan.
  const [fault, toPlanner] = [plan.errors.at(-1), plannerAdvice(file, context.program)];
  if (fault && toPlanner) {
    fault.message += ` ${toPlanner}`;
    fault.advice += ` ${toPlanner}`;
  }
  const open = plan.items.filter(isOpen);
  refuseIfTooMany(open.length, startOf(file.file));
  if (open.every(({ gate }) => gate) && plan.errors.length === 0) {
    const others = plan.items.filter(isUnfinished).length;
    const problem = `this ${name} plan has no open tasks (finished: ${plan.items.length - others}${others > 0 ? `, no work: ${others}` : ''})`;
    return {
      ok: false,
      errors: [diagnostic('too-few-tasks', problem, `Add or reopen some. ${refresh ?? ''}`.trim(), startOf(file.file))],
      warnings: plan.warnings,
    };
  }
  const value = toContract(plan, context.ownPath ?? basename(file.file), context.base.settings.members, folder);
  const locate: Source['locate'] = ([key, index]) =>
    (key === 'tasks' && open[Number(index)]?.place) || startOf(file.file);
  const reading = validate({ value, locate, errors: [...plan.errors, ...reusedIds(plan.items)] }, context);
  const warnings = inOrder([...plan.warnings, ...itemWarnings(plan.items), ...reading.warnings]);
  if (!reading.ok) return { ...reading, warnings };
  const yaml = stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
  const summary = summaryOf(name, plan, reading.contract.tasks, reading.contract.settings.checks.length > 0);
  return { ...reading, warnings, imported: { kind, summary, yaml } };
}

function recognise(file: PlanFile, program?: string): { kind: string; name: string; plan: Plan } {
  for (const { kind, name, read } of importers) {
    const plan = read(file);
    if (plan) return { kind, name, plan };
  }
  const kinds = importers.map(({ name, file }) => `${name} (${file})`).join(', ');
  const known = `a contract (YAML or JSON with a list of \`tasks\`), or a plan of one of these: ${kinds}.`;
  const toPlanner = plannerAdvice(file, program);
  const advice = toPlanner ? `${toPlanner} Or give ${known}` : `Give ${known} ${exportAdvice(file.file) ?? ''}`.trim();
  throw refusal(
    'unknown-plan',
    'the file is neither a contract nor a plan of a known kind',
    advice,
    startOf(file.file),
  );
}

function plannerAdvice({ file, text }: Pick<PlanFile, 'file' | 'text'>, program = 'troupe'): string | undefined {
  if (!isProse(file, text) || text.trim() === '') return undefined;
  return `To have the planner make a plan of this file, run \`${program} --goal-file ${shellWord(file)}\`.`;
}

/** Two open tasks with one id are the contract's own fault. This finds an open one that shares a finished one's. */
function reusedIds(items: Item[]): Diagnostic[] {
  const closed = new Set(items.filter((item) => !isUnfinished(item)).map(({ id }) => id));
  return items
    .filter((item) => isOpen(item) && closed.has(item.id))
    .map(({ id, place }) =>
      diagnostic(
        'duplicate-id',
        `${quote(id)} is both open and finished`,
        'Keep one, or give this one an id of its own.',
        place,
      ),
    );
}

function* itemWarnings(items: Item[]): Generator<Diagnostic> {
  const states = new Map(items.map(({ id, state }) => [id, state]));
  for (const { id, state, needs, place } of items.filter(isOpen)) {
    if (state === 'held') {
      yield diagnostic(
        'held-task',
        `task ${quote(id)} is on hold in the plan, and will run all the same`,
        'Close it there if it should not run.',
        place,
      );
    }
    for (const need of new Set(needs)) {
      const why = states.has(need) ? states.get(need) === 'dropped' && 'was cancelled' : 'is not in the file';
      if (!why) continue;
      const problem = `task ${quote(id)} depends on ${quote(need)}, which ${why}, so it will not wait for it`;
      yield diagnostic('unknown-dependency', problem, 'Correct the plan if that work is still needed.', place);
    }
  }
}

function summaryOf(name: string, { items, notes }: Plan, tasks: Task[], hasProjectChecks: boolean): string {
  const open = items.filter(isOpen);
  const work = open.filter(({ gate }) => !gate);
  const finished = new Set(items.filter(({ state }) => state === 'finished').map(({ id }) => id));
  const met = open.reduce((sum, { needs }) => sum + new Set(needs.filter((id) => finished.has(id))).size, 0);
  const edges = tasks.reduce((sum, { dependsOn }) => sum + dependsOn.length, 0);
  const owners = new Set(tasks.map(({ owner }) => owner)).size;
  const missions = work.filter(namesNoFiles).length;
  const gates = open.length - work.length;
  const closed = items.filter((item) => !isUnfinished(item)).length;
  const dependencies = (count: number): string => counted(count, 'dependency', 'dependencies');
  return [
    `Imported ${counted(work.length, 'open task')} from ${name}, with ${dependencies(edges)} and ${counted(owners, 'owner')}.`,
    `Left out: ${counted(closed, 'finished task')}${met > 0 ? `, and ${dependencies(met)} on finished work` : ''}.`,
    gates > 0 && `${counted(gates, 'gate')} will wait for a person's \`approve\`.`,
    ...notes,
    missions > 0 &&
      `The plan names no files for ${counted(missions, 'task')}: each is a mission whose owner declares its paths.`,
    "The plan names no checks, so the project's checks and review judge the work.",
    !hasProjectChecks && 'The project has no checks yet: add `verification` to troupe.yaml.',
  ]
    .filter(Boolean)
    .join(' ');
}
