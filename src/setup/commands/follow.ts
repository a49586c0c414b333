// Follows a command through the scripts and targets that it calls, down to the programs that are started.
import { shellWord } from '../../common/shell-word.js';
import { pathFrom } from '../project-files.js';
import { flawIn, isTrivial } from './flaws.js';
import { asksForUpdate, DEPLOYS, fixesUnasked, handedOn, REWRITES, saysDeploy, WATCHES } from './harms.js';
import { isAssignment, programName, unwrap } from './launchers.js';
import {
  allSteps,
  type Call,
  type Flaw,
  flawOf,
  type Purpose,
  partAt,
  type Step,
  type Survey,
  type Use,
  usesOf,
} from './model.js';
import { isLeftOff } from './pytest-options.js';
import { runners } from './runners/index.js';
import { purposeOfName, type Runner, type Task } from './runners/runner.js';
import { ignoredFailures, isUnsettled, type ShellCommand, shellCommands } from './shell.js';
import { kindOf, lineOf, useOf } from './tools.js';

interface Place {
  dir: string;
  file: string;
  seesPackages?: boolean;
  /** The tasks that were entered, with the harm that each does. Each is followed once, so a circle ends. */
  entered?: Map<string, Flaw | undefined>;
  /** In a task, the text that may set its shell's options. */
  shellSettings?: string;
  depth?: number;
  /** Only harm is looked for. */
  isAside?: boolean;
  /** The command is a plain one, and has none that is plainer. */
  isPlain?: boolean;
}

const DEEPEST = 30;
const SHELL_SETTINGS = /^ *(export +)?(SHELL|\.SHELLFLAGS|set shell|set:).*/gm;
const CANNOT_FAIL: Flaw = { kind: 'unfit', reason: 'it ignores a failure' };

/** The steps of a script, in order. */
export function follow(script: string, start: Place, survey: Survey): Step[] {
  const { files } = survey;
  const outer: string[] = [];
  let { dir } = start;
  const commands = shellCommands(script);
  const ignored =
    start.shellSettings === undefined ? [] : ignoredFailures(commands, `${start.shellSettings}\n${script}`);
  return commands.flatMap((command, index) => {
    const [first, target = '/'] = command.words;
    if (first === '(' || first === 'pushd') outer.push(dir);
    if (first === ')' || first === 'popd') dir = outer.pop() ?? dir;
    if (first === 'cd' || first === 'pushd') dir = target.startsWith('/') ? '$' : pathFrom(dir, target);
    if (/^([()]|cd|pushd|popd)$/.test(first ?? '')) return [];
    const isKnown = files.hasFolder(dir);
    const place = {
      ...start,
      dir: isKnown ? dir : start.dir,
      entered: start.entered ?? new Map(),
      depth: (start.depth ?? 0) + 1,
    };
    const step = { ...stepOf(command, place, survey), ignored: ignored[index] };
    const hasFallback = command.operator === '||' && !step.ignored;
    return isKnown && !command.isConditional && !hasFallback ? step : bound(step);
  });
}

/** The harm in scripts that may be run, as a step. The tasks in them do not count as entered. */
function harmOf(scripts: string[], place: Place, survey: Survey): Step[] {
  const steps = scripts.flatMap((script) => follow(script, { ...place, isAside: true }, survey));
  return flawed(place, steps.map(flawOf).find(isHarm));
}

function isHarm(flaw: Flaw | undefined): boolean {
  return flaw?.kind === 'harm';
}

/** A step that only carries a flaw, so that those beside it can still be taken. */
function flawed({ dir, file }: Place, flaw: Flaw | undefined): Step[] {
  return flaw ? [{ dir, file, command: undefined, steps: [], flaw }] : [];
}

function stepOf(command: ShellCommand, place: Place, survey: Survey): Step {
  const { words, written, inner, operator } = command;
  const { dir, file } = place;
  if ((place.depth ?? 0) > DEEPEST)
    return { dir, file, command: undefined, steps: [], flaw: { kind: 'unfit', reason: 'its scripts nest too deeply' } };
  const { at, launchers } = unwrap(words);
  const seesPackages =
    Boolean(place.seesPackages) ||
    launchers.some(([name = '']) => /^(npx|bunx|npm|pnpm|yarn)$/.test(name)) ||
    /node_modules\//.test(words[at] ?? '');
  const call: Call = {
    dir,
    program: programName(words[at] ?? ':'),
    args: words.slice(at + 1),
    launchers,
    seesPackages,
  };
  const own = words.some(asksForUpdate) ? REWRITES : flawIn(call, survey);
  const flaw: Flaw | undefined =
    operator === '&' && (!own || own.kind === 'doubt' || own.kind === 'missing')
      ? { kind: 'doubt', reason: 'it starts a program in the background' }
      : own;
  const substituted = inner.flatMap((script) => follow(script, place, survey)).map(bound);
  // A package's script finds programs that a plain shell does not.
  const needsPath =
    place.seesPackages && !/^(npm|pnpm|yarn|bun|npx|node|make)$/.test(words.find((word) => !isAssignment(word)) ?? '');
  const step: Step = {
    dir,
    file,
    command: needsPath || written.some(isUnsettled) ? undefined : written.join(' '),
    flaw,
    steps: [...substituted, ...harmOf(handedOn(call, survey), place, survey)],
  };
  if (
    launchers.some(([name = '']) => /^(c8|nyc|coverage)$/.test(name)) ||
    call.args.some((arg) => /^--cov(erage)?\b/.test(arg))
  )
    step.measuresCoverage = true;

  for (const runner of runners) {
    const tasks = runner.called(call, survey);
    if (tasks) return throughTasks(step, call, runner, tasks, place, survey);
  }
  const use = useOf(call, survey);
  if (!use && isTrivial(call)) return { ...step, compares: /^(grep|diff|test|\[\[?)$/.test(call.program) };
  if (!use)
    return {
      ...step,
      isOpaque: true,
      flaw: [call.program, ...call.args.slice(0, 1)].some((word) => !word.startsWith('-') && saysDeploy(word))
        ? DEPLOYS
        : flaw,
    };
  const plainly = place.isPlain ? undefined : plainCommand(call, command, at, survey);
  const [plain] = plainly === undefined ? [] : follow(plainly, { dir, file, isPlain: true }, survey);
  const isMended = plain && flaw?.kind === 'missing' && !flawOf(plain);
  const isRoundabout =
    plain && kindOf(call) === 'python' && (step.measuresCoverage || isMended || isForCi(call, use, survey));
  // What the same recipe compiles is not there without it.
  const isBuilt = place.depth !== 1 && call.program.startsWith('./') && !survey.files.has(dir, call.program);
  const isSilent = /^go(fmt|fumpt|imports)$/.test(call.program) && !place.isPlain;
  return {
    ...step,
    ...((isSilent || isBuilt) && { command: undefined }),
    use,
    plain,
    flaw:
      isRoundabout && (!flaw || flaw.kind === 'missing')
        ? { kind: 'detour', reason: 'the tool can be started more simply' }
        : flaw,
  };
}

/** It makes reports, asks for a Python of its own, or counts on an environment that was activated. */
function isForCi(call: Call, { part }: Use, survey: Survey): boolean {
  const words = call.launchers.flat();
  return (
    call.args.some((_, index) => isLeftOff(call, index, survey)) ||
    words.some((word) => /^(-p|--python(=.*)?|python\d\.\d+)$/.test(word)) ||
    (part !== undefined && part.program !== 'pip' && !words.includes(part.program))
  );
}

function plainCommand(call: Call, { words, written }: ShellCommand, at: number, survey: Survey): string | undefined {
  const { program, args, dir } = call;
  // These list what is wrong, and exit with 0.
  if (/^go(fmt|fumpt|imports)$/.test(program))
    return args.some((arg) => /^-[ld]$/.test(arg)) && args.at(-1) === '.' ? `test -z "$(${program} -l .)"` : undefined;
  const launch = partAt(survey, kindOf(call), dir)?.launch?.(program, call.launchers);
  if (!launch) return undefined;
  const isDropped = (arg: string, index: number): boolean =>
    WATCHES.test(arg) || (program === 'pytest' && isLeftOff(call, index, survey));
  const kept = written.slice(at + 1).filter((_, index) => !isDropped(args[index] ?? '', index));
  if (fixesUnasked(call, survey)) kept.push('--no-fix');
  const variables = written.slice(0, at).filter((_, index) => isAssignment(words[index] ?? ''));
  const plain = [...variables, launch, ...kept];
  return plain.some(isUnsettled) ? undefined : plain.join(' ');
}

function throughTasks(step: Step, call: Call, runner: Runner, tasks: Task[], place: Place, survey: Survey): Step {
  const entered = place.entered ?? new Map();
  const steps = tasks.flatMap((task) => {
    const key = JSON.stringify([task.file, task.name, task.scripts, place.isAside]);
    if (entered.has(key)) return flawed(place, entered.get(key));
    entered.set(key, undefined);
    const inside = {
      ...place,
      dir: task.dir,
      file: task.file || place.file,
      seesPackages: task.seesPackages ?? call.seesPackages,
      // The lines of tox and nox are no shell's.
      shellSettings: runner.makesEnvironments
        ? undefined
        : [lineOf(call), ...(survey.files.text(task.file).match(SHELL_SETTINGS) ?? [])].join('\n'),
    };
    const own = task.scripts.flatMap((script) => follow(script, inside, survey));
    const all = [...withPurpose(task, heeded(own, inside), survey), ...harmOf(task.mayRun ?? [], inside, survey)];
    entered.set(key, all.map(flawOf).find(isHarm));
    return all;
  });
  const whole: Step = { ...step, task: tasks.at(-1)?.name, steps: [...step.steps, ...steps] };
  whole.runsOnlyOnce = tasks.some((task) => task.runsOnlyOnce) || steps.some((each) => each.runsOnlyOnce);
  if (whole.runsOnlyOnce) whole.command = whole.command?.replace(/\bmake\b(?! -B)/, 'make -B');
  const names = tasks.length > 0 ? tasks.map(({ name }) => name) : call.args.filter((arg) => !/^-|=/.test(arg));
  if (names.some(saysDeploy)) return { ...whole, flaw: DEPLOYS };
  // Most runners pass their arguments on, in ways that are not followed.
  if (/ (-u|--?update)( |$)/.test(lineOf(call).replace(/^(ba)?sh( -\S+)*/, ''))) return { ...whole, flaw: REWRITES };
  if (tasks.length === 0)
    return {
      ...whole,
      isOpaque: true,
      isUnknownTask: true,
      flaw: step.flaw ?? { kind: 'doubt', reason: 'what it runs cannot be told from the files' },
    };
  if (!runner.makesEnvironments) return whole;
  // Installing all again for each check is worth it only for a tool that the worktree would lack.
  if (step.flaw || tasks.length > 1 || flawOf(whole)?.kind !== 'missing')
    return {
      ...whole,
      flaw: { kind: 'detour', reason: `${call.program} would install everything again` },
      command: undefined,
    };
  for (const each of allSteps(whole))
    if (each.flaw?.kind === 'missing') Object.assign(each, { flaw: undefined, command: undefined, plain: undefined });
  return whole;
}

/** A tool whose failure is ignored judges nothing. If it is the tests, they are to be taken out of their task. */
function heeded(steps: Step[], place: Place): Step[] {
  const isTest = (step: Step): boolean => usesOf(step).some(({ purpose }) => purpose === 'test');
  const hasOthers = steps.some((step) => isTest(step) && !step.ignored);
  const unused = (step: Step): Step => ({ ...step, use: undefined, plain: undefined, steps: step.steps.map(unused) });
  return steps.flatMap((step) => {
    if (!step.ignored) return step;
    return isTest(step) && !(hasOthers && step.ignored === 'excused')
      ? [step, ...flawed(place, CANNOT_FAIL)]
      : unused(step);
  });
}

/** A task whose tools are unknown is believed to do what its name says. */
function withPurpose(task: Task, steps: Step[], survey: Survey): Step[] {
  const purpose: Purpose | undefined = purposeOfName(task.name.replace(/^check$/, task.seesPackages ? '' : 'test'));
  const found = steps.flatMap(usesOf);
  const isTold = found.some((use) => use.purpose === purpose) || (found.length > 0 && task.name !== 'test');
  const mayJudge = ({ isOpaque, compares, use }: Step): boolean =>
    Boolean(isOpaque || use || (compares && purpose === 'test'));
  if (!purpose || isTold || !steps.flatMap(allSteps).some(mayJudge)) return steps;
  const { dir, file, name } = task;
  const part = task.seesPackages ? partAt(survey, 'node', dir) : undefined;
  const canFail = steps.some((step) => !step.ignored && allSteps(step).some(mayJudge));
  return [
    ...steps,
    {
      dir,
      file,
      command: undefined,
      steps: [],
      flaw: canFail ? undefined : CANNOT_FAIL,
      use: { purpose, tool: shellWord(name), part, dir, scope: [] },
    },
  ];
}

/** It, and all below it, can be run only as part of its script. */
export function bound(step: Step): Step {
  return {
    ...step,
    command: undefined,
    plain: /^test -z/.test(step.plain?.command ?? '') ? step.plain : undefined,
    steps: step.steps.map(bound),
  };
}
