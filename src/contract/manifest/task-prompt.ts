import { clip, LONGEST } from '../../common/caps.js';
import { slug } from '../../common/slug.js';
import { argumentOf, checkKinds } from '../check-kinds.js';
import type { Check, Task } from '../model.js';
import { packOf } from '../pack.js';
import { pathsOf } from '../paths/boundary.js';
import { bullets, code, codeCell, fenced, paragraphs, plain, section, table } from './markup.js';

export interface Neighbours {
  dependencies: Task[];
  dependants: Task[];
  /** The tasks that it lands with, and the ids of those whose work is in its folder. */
  partners?: Task[];
  present?: string[];
}

const LONGEST_HEADLINE = 100;

/** What a leaf is told. The runtime adds the owner's notes, the last failure and how to report. */
export function taskPrompt(task: Task, { dependencies, dependants, partners = [], present }: Neighbours): string {
  const inputs = packOf(task, dependencies).inputs.map(({ file, section, description }) => [
    codeCell(file),
    plain(section ?? ''),
    plain(description ?? ''),
  ]);
  const text = paragraphs(
    'Your ROLE_TYPE is sub-agent. Do this one task yourself, and start no other agent.',
    `# Task ${code(task.id)}`,
    task.description,
    task.worker.type === 'command' ? paragraphs('This command does the task:', fenced(task.worker.command, 'sh')) : '',
    section('Dependencies', neighbours('Depends on', dependencies), neighbours('Needed by', dependants)),
    groupSection(partners, present),
    section('Inputs', table(['File', 'Section', 'What it is'], inputs)),
    section('Interfaces that you may rely on', ...exportsOf(dependencies)),
    section(
      'Outputs',
      bullets(task.outputs.map(({ file, type }) => `${code(file)}${type ? ` (${plain(type)})` : ''}`)),
    ),
    section('Exports that you must provide', ...exportsOf([task])),
    section('Checks', bullets(checksOf(task))),
    section('Acceptance criteria', bullets(task.acceptanceCriteria)),
    section('Test requirements', bullets(task.testRequirements)),
    section('Steps', steps(task, dependants)),
    section('Constraints', bullets(constraints(task))),
  );
  return `${text}\n`;
}

/** For the worker or the reviewer of a task that lands with others. */
export function groupSection(partners: Task[], present: readonly string[] = []): string {
  if (partners.length === 0) return '';
  const describe = (task: Task): string =>
    `${code(task.id)} (${present.includes(task.id) ? 'its work is in your folder' : 'its work may be still to come'}; ${pathsOf(task).map(code).join(', ')}): ${plain(clip(task.description, LONGEST.excerpt))}`;
  return section(
    'Tasks that land with this one',
    'Their work is not part of this task, and is to be taken as declared. The runtime runs all the checks on the whole, once every part is there. Until then, a build or test that fails only for want of their work is no fault, and needs no shim.',
    bullets(partners.map(describe)),
    ...exportsOf(partners),
  );
}

/** The start of a task's description, as one line of Markdown. */
export function headline({ description }: Task): string {
  const line = [...(description.slice(0, 4 * LONGEST_HEADLINE).split('\n')[0] ?? '')];
  return plain(line.slice(0, LONGEST_HEADLINE).join('')) + (line.length > LONGEST_HEADLINE ? '…' : '');
}

function neighbours(title: string, tasks: Task[]): string {
  if (tasks.length === 0) return `${title}: nothing.`;
  return paragraphs(`${title}:`, bullets(tasks.map((task) => `${code(task.id)}: ${headline(task)}`)));
}

/** A signature that a table's cell would alter stands below the table. */
function exportsOf(tasks: Task[]): string[] {
  const all = tasks
    .flatMap(({ outputs }) => outputs)
    .flatMap(({ file, exports }) => exports.map((one) => ({ file, ...one })));
  const fits = (signature: string): boolean => !/[\n|]/.test(signature);
  const cell = (signature?: string): string => (!signature ? '' : fits(signature) ? codeCell(signature) : 'see below');
  return [
    table(
      ['File', 'Name', 'Signature'],
      all.map(({ file, name, signature }) => [codeCell(file), codeCell(name), cell(signature)]),
    ),
    all
      .flatMap(({ name, signature = '' }) => (fits(signature) ? [] : [`${code(name)}:`, fenced(signature)]))
      .join('\n\n'),
  ];
}

function checksOf({ outputs, checks }: Task): string[] {
  return [...(outputs.length > 0 ? ['Every output exists.'] : []), ...checks.map(describeCheck)];
}

function describeCheck(check: Check): string {
  return checkKinds[check.kind].tell(argumentOf(check));
}

/** A paper is asked for only where it has a reader: those who build on a signature left open, or a person who judges. */
function steps(task: Task, dependants: Task[]): string {
  const paper = (name: string): string => code(`.task-manifest/outputs/${slug(task.id)}/${name}`);
  const exported = task.outputs.flatMap(({ exports }) => exports);
  const isOpen = dependants.length > 0 && exported.some(({ signature }) => !signature);
  const isJudged = task.sideEffect || task.checks.some(({ kind }) => kind === 'manual');
  return `1. Read this task, and any inputs that it lists.
2. Declare the interface: settle what you will export, if anything, before you write it.${isOpen ? ` Write the signatures to ${paper('interface-declaration.md')}.` : ''}
3. Implement it.
4. Check yourself: ${task.sideEffect ? 'look at the result, but leave the checks to the runtime, which runs them once' : 'run the checks, and mend what fails'}.${isJudged ? ` Write what you saw to ${paper('self-check.md')}, for the person who judges it. It is not committed.` : ''}
5. Report what you did and what is left.`;
}

function constraints(task: Task): string[] {
  const allowed = [...new Set(pathsOf(task))];
  const noFiles =
    task.kind === 'mission' && !task.sideEffect ? 'Change only the paths that the owner declares.' : 'Change no files.';
  const hasExports = task.outputs.some(({ exports }) => exports.length > 0);
  return [
    allowed.length > 0 ? `Your paths are ${allowed.map(code).join(', ')}.` : noFiles,
    task.forbiddenPaths.length > 0 && `Never change ${task.forbiddenPaths.map(code).join(', ')}.`,
    'A change to another path counts only if your report asks for that path, and it is granted.',
    hasExports && 'Keep the declared signatures exactly: other work is built on them.',
    task.sideEffect && 'This task has an effect outside the repository. Cause it once.',
    task.allowEmpty && 'If nothing needs to change, change nothing, and say so.',
    'Weaken no test or check, and add no secret. The runtime checks your files itself; your word decides nothing.',
  ].filter((line) => line !== false);
}
