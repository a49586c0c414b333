// Whether a coordinator's move may be made. A problem goes back to the coordinator.
import { nameSome } from '../../evidence/caps.js';
import { isTestFile } from '../../evidence/test-files.js';
import { blocked, type Course, charged, type Decision, hasWritten, REPRODUCTION, standing } from './course.js';
import { checked, type Rights } from './dispatches.js';
import { comesBefore, type Dispatch, type Move, mayEdit, type Phase, type Settlement } from './move.js';
import { conflictBetween } from './outcomes.js';

export interface Facts extends Rights {
  /** The work so far differs from the base. */
  hasChange: boolean;
  /** The task's own review will judge that change. */
  isReviewed: boolean;
  answers: readonly { question: string; answer: string }[];
}

type Judged = { result: Decision } | { problem: string };

const MOST_STEPS_BACK = 2;

export function judgeMove(before: Course, move: Move, facts: Facts): Judged {
  const kind = move.kind === 'bug-fix' || move.reproduction ? 'bug-fix' : (before.kind ?? move.kind ?? 'change');
  const course: Course = { ...before, kind: hasWritten(before) ? before.kind : kind, moves: before.moves + 1 };
  if (move.question) return { result: { course, act: { do: 'ask', question: move.question.slice(0, 4000) } } };
  if (move.settle) return settle(course, move.settle);
  const conflict = course.gaps.find(({ sides }) => sides);
  if (conflict)
    return { problem: `Reports conflict, and confidence breaks no tie. Give \`settle\` first. ${conflict.why}` };
  if (move.dispatches.length === 0 && move.done) return finish(course, move.done, facts);

  const command =
    move.reproduction === course.reproduction?.command && isReproduced(course) ? undefined : move.reproduction;
  if (command && hasWritten(course)) return { problem: 'A reproduction comes before the change, which is written.' };
  const named: Course = command ? { ...course, reproduction: { command, state: 'named' } } : course;
  if (move.phase && move.dispatches.length > 0) return round(named, move, move.phase, facts);
  if (command) return { result: { course: charged(named, [REPRODUCTION]), act: { do: 'reproduce', command } } };
  return { problem: 'Give a `phase` with its `dispatches`, or `reproduction`, `settle`, `question` or `done`.' };
}

function settle(course: Course, settlement: Settlement): Judged {
  const { if_passes: a, if_fails: b } = settlement;
  const ids = standing(course).map(({ id }) => id);
  if (a === b || !ids.includes(a) || !ids.includes(b))
    return { problem: `\`if_passes\` and \`if_fails\` must be two different reports, of: ${ids.join(', ')}.` };
  const gap = conflictBetween(course, a, b);
  const open = course.gaps.find(({ sides }) => sides);
  if (open && !gap) return { problem: `Name one report from each side of the open conflict. ${open.why}` };
  return { result: { course: charged(course, [gap?.name]), act: { do: 'settle', settlement } } };
}

function finish(course: Course, answer: string, { hasChange }: Facts): Judged {
  const [gap] = course.gaps;
  if (gap) return { problem: `The gap "${gap.name}" is open. ${gap.why}` };
  if (course.kind === 'bug-fix' && !isReproduced(course))
    return { problem: 'A bug fix needs a `reproduction` that the runtime has seen fail.' };
  if (course.reports.length === 0) return { problem: 'No leaf has looked at anything yet.' };
  if (course.kind !== 'question' && !hasChange) return { problem: 'Nothing has been changed yet.' };
  return { result: { course: { ...course, answer }, act: { do: 'finish' } } };
}

function round(course: Course, move: Move, phase: Phase, facts: Facts): Judged {
  const problem = phaseProblem(course, move, phase, facts);
  if (problem) return { problem };
  const dispatches = checked(course, move.dispatches, phase, facts);
  if ('problem' in dispatches) return dispatches;
  const isBack = course.phase !== undefined && comesBefore(phase, course.phase) && course.gaps.length === 0;
  if (isBack && !move.fault)
    return {
      problem: `\`${phase}\` comes before \`${course.phase}\`. To go back, name in \`fault\` what a report found.`,
    };
  if (isBack && course.stepsBack >= MOST_STEPS_BACK)
    return { result: blocked(course, `The gap "${move.fault}" is still open after going back twice.`) };

  const scoped = course.kind === 'bug-fix' && phase === 'write' ? withinScope(course, move, dispatches) : course;
  if ('problem' in scoped || 'result' in scoped) return scoped;
  const aimedAt = [...dispatches.flatMap(({ gap }) => gap ?? []), ...(move.reproduction ? [REPRODUCTION] : [])];
  // A test that is written before the change, such as a reproduction, leaves the order where it was.
  const isEarlyTest = phase === 'test' && !hasWritten(course);
  const next: Course = {
    // A round that is for no gap in particular counts against them all, so none stays open for ever.
    ...charged(scoped, aimedAt.length > 0 ? aimedAt : course.gaps.map(({ name }) => name)),
    phase: isEarlyTest ? course.phase : phase,
    stepsBack: course.stepsBack + (isBack ? 1 : 0),
    checks: { ...course.checks, ...checksOf(dispatches, phase) },
  };
  return { result: { course: next, act: { do: 'dispatch', phase, dispatches } } };
}

function phaseProblem(course: Course, move: Move, phase: Phase, facts: Facts): string | undefined {
  if (course.kind === 'question' && mayEdit(phase)) return 'The request is a question, so nothing is edited.';
  if (course.kind === 'bug-fix' && phase === 'write' && !isReproduced(course))
    return 'A bug fix starts with a `reproduction`, which the runtime must see fail before anything is written.';
  const gap = course.gaps.find(({ work }) => work && comesBefore(work.phase, phase));
  if (gap) return `The gap "${gap.name}" must be closed before a later phase. ${gap.why}`;
  if (phase !== 'review') return undefined;
  if (facts.hasChange && facts.isReviewed) return 'The change is reviewed once, by the runtime, when you give `done`.';
  const isOne = move.dispatches.length === 1 && move.dispatches.every(({ targets }) => targets.length === 0);
  return isOne ? undefined : 'The work is reviewed once, as a whole: one dispatch, with no targets.';
}

/** A fault is mended where it was named. Its other instances are a person's to allow. */
function withinScope(course: Course, move: Move, dispatches: Dispatch[]): Course | Judged {
  const { only, declined } = course.scope;
  const wanted = dispatches.flatMap(({ files }) => files).filter((file) => !isTestFile(file));
  const isFirst = !course.reports.some(({ phase }) => phase === 'write');
  if (isFirst && !only && !move.pattern)
    return {
      problem: 'One instance of a fault names a pattern. State it in `pattern`, so that the module can be searched.',
    };
  const files = course.scope.files.length > 0 ? course.scope.files : wanted;
  const beyond = [...new Set(wanted)].filter((file) => !files.includes(file));
  if (beyond.length === 0)
    return {
      ...course,
      scope: { only, declined, files, search: isFirst && !only ? move.pattern : course.scope.search },
    };
  const refused = only ? beyond : beyond.filter((file) => declined.includes(file));
  if (refused.length > 0) return { problem: `The person does not want ${nameSome(refused)} changed.` };
  const why = move.pattern ? ` The pattern: ${move.pattern.slice(0, 500)}` : '';
  const question = `May the fix go beyond ${nameSome(files)}, to ${beyond.join(', ')}? Answer yes or no.${why}`;
  return { result: { course: { ...course, held: { question, files: beyond, move } }, act: { do: 'ask', question } } };
}

/** A later check of the same files takes the place of an earlier one. */
function checksOf(dispatches: Dispatch[], phase: Phase): Course['checks'] {
  if (!mayEdit(phase) && phase !== 'validate') return {};
  return Object.fromEntries(
    dispatches.flatMap(({ check, files, name }) => (check ? [[`${phase} ${files.join(' ') || name}`, check]] : [])),
  );
}

function isReproduced({ reproduction }: Course): boolean {
  return reproduction?.state === 'failed';
}
