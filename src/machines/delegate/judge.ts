// Whether a coordinator's move may be made. A problem goes back to the coordinator.
import { clip, LONGEST, nameSome } from '../../common/caps.js';
import { isTestFile } from '../../evidence/test-files.js';
import { checked, type Rights } from './dispatches.js';
import { comesBefore, type Dispatch, type Move, mayEdit, type Phase, type Settlement } from './move.js';
import { conflictBetween } from './outcomes.js';
import { blocked, charged, type Decision, hasWritten, type Progress, REPRODUCTION, standing } from './progress.js';

export interface Facts extends Rights {
  /** The work so far differs from the base. */
  hasChange: boolean;
  /** The task's own review will judge that change. */
  isReviewed: boolean;
  answers: readonly { question: string; answer: string }[];
}

type Judged = { result: Decision } | { problem: string };

const MOST_STEPS_BACK = 2;

export function judgeMove(before: Progress, move: Move, facts: Facts): Judged {
  const kind = move.kind === 'bug-fix' || move.reproduction ? 'bug-fix' : (before.kind ?? move.kind ?? 'change');
  const progress: Progress = { ...before, kind: hasWritten(before) ? before.kind : kind, moves: before.moves + 1 };
  if (move.question)
    return { result: { progress, directive: { do: 'ask', question: clip(move.question, LONGEST.reason) } } };
  if (move.settle) return settle(progress, move.settle);
  const conflict = progress.gaps.find(({ sides }) => sides);
  if (conflict)
    return { problem: `Reports conflict, and confidence breaks no tie. Give \`settle\` first. ${conflict.why}` };
  if (move.dispatches.length === 0 && move.done) return finish(progress, move.done, facts);

  const command =
    move.reproduction === progress.reproduction?.command && isReproduced(progress) ? undefined : move.reproduction;
  if (command && hasWritten(progress)) return { problem: 'A reproduction comes before the change, which is written.' };
  const named: Progress = command ? { ...progress, reproduction: { command, state: 'named' } } : progress;
  if (move.phase && move.dispatches.length > 0) return round(named, move, move.phase, facts);
  if (command) return { result: { progress: charged(named, [REPRODUCTION]), directive: { do: 'reproduce', command } } };
  return { problem: 'Give a `phase` with its `dispatches`, or `reproduction`, `settle`, `question` or `done`.' };
}

function settle(progress: Progress, settlement: Settlement): Judged {
  const { if_passes: a, if_fails: b } = settlement;
  const ids = standing(progress).map(({ id }) => id);
  if (a === b || !ids.includes(a) || !ids.includes(b))
    return { problem: `\`if_passes\` and \`if_fails\` must be two different reports, of: ${ids.join(', ')}.` };
  const gap = conflictBetween(progress, a, b);
  const open = progress.gaps.find(({ sides }) => sides);
  if (open && !gap) return { problem: `Name one report from each side of the open conflict. ${open.why}` };
  return { result: { progress: charged(progress, [gap?.name]), directive: { do: 'settle', settlement } } };
}

function finish(progress: Progress, answer: string, { hasChange }: Facts): Judged {
  const [gap] = progress.gaps;
  if (gap) return { problem: `The gap "${gap.name}" is open. ${gap.why}` };
  if (progress.kind === 'bug-fix' && !isReproduced(progress))
    return { problem: 'A bug fix needs a `reproduction` that the runtime has seen fail.' };
  if (progress.reports.length === 0) return { problem: 'No leaf has looked at anything yet.' };
  if (progress.kind !== 'question' && !hasChange) return { problem: 'Nothing has been changed yet.' };
  return { result: { progress: { ...progress, answer }, directive: { do: 'finish' } } };
}

function round(progress: Progress, move: Move, phase: Phase, facts: Facts): Judged {
  const problem = phaseProblem(progress, move, phase, facts);
  if (problem) return { problem };
  const dispatches = checked(progress, move.dispatches, phase, facts);
  if ('problem' in dispatches) return dispatches;
  const isBack = progress.phase !== undefined && comesBefore(phase, progress.phase) && progress.gaps.length === 0;
  if (isBack && !move.fault)
    return {
      problem: `\`${phase}\` comes before \`${progress.phase}\`. To go back, name in \`fault\` what a report found.`,
    };
  if (isBack && progress.stepsBack >= MOST_STEPS_BACK)
    return { result: blocked(progress, `The gap "${move.fault}" is still open after going back twice.`) };

  const scoped = progress.kind === 'bug-fix' && phase === 'write' ? withinScope(progress, move, dispatches) : progress;
  if ('problem' in scoped || 'result' in scoped) return scoped;
  const aimedAt = [...dispatches.flatMap(({ gap }) => gap ?? []), ...(move.reproduction ? [REPRODUCTION] : [])];
  // A test that is written before the change, such as a reproduction, leaves the order where it was.
  const isEarlyTest = phase === 'test' && !hasWritten(progress);
  const next: Progress = {
    // A round that is for no gap in particular counts against them all, so none stays open for ever.
    ...charged(scoped, aimedAt.length > 0 ? aimedAt : progress.gaps.map(({ name }) => name)),
    phase: isEarlyTest ? progress.phase : phase,
    stepsBack: progress.stepsBack + (isBack ? 1 : 0),
    checks: { ...progress.checks, ...checksOf(dispatches, phase) },
  };
  return { result: { progress: next, directive: { do: 'dispatch', phase, dispatches } } };
}

function phaseProblem(progress: Progress, move: Move, phase: Phase, facts: Facts): string | undefined {
  if (progress.kind === 'question' && mayEdit(phase)) return 'The request is a question, so nothing is edited.';
  if (progress.kind === 'bug-fix' && phase === 'write' && !isReproduced(progress))
    return 'A bug fix starts with a `reproduction`, which the runtime must see fail before anything is written.';
  const gap = progress.gaps.find(({ work }) => work && comesBefore(work.phase, phase));
  if (gap) return `The gap "${gap.name}" must be closed before a later phase. ${gap.why}`;
  if (phase !== 'review') return undefined;
  if (facts.hasChange && facts.isReviewed) return 'The change is reviewed once, by the runtime, when you give `done`.';
  const isOne = move.dispatches.length === 1 && move.dispatches.every(({ targets }) => targets.length === 0);
  return isOne ? undefined : 'The work is reviewed once, as a whole: one dispatch, with no targets.';
}

/** A fault is mended where it was named. Its other instances are a person's to allow. */
function withinScope(progress: Progress, move: Move, dispatches: Dispatch[]): Progress | Judged {
  const { only, declined } = progress.scope;
  const wanted = dispatches.flatMap(({ files }) => files).filter((file) => !isTestFile(file));
  const isFirst = !progress.reports.some(({ phase }) => phase === 'write');
  if (isFirst && !only && !move.pattern)
    return {
      problem: 'One instance of a fault names a pattern. State it in `pattern`, so that the module can be searched.',
    };
  const files = progress.scope.files.length > 0 ? progress.scope.files : wanted;
  const beyond = [...new Set(wanted)].filter((file) => !files.includes(file));
  if (beyond.length === 0)
    return {
      ...progress,
      scope: { only, declined, files, search: isFirst && !only ? move.pattern : progress.scope.search },
    };
  const refused = only ? beyond : beyond.filter((file) => declined.includes(file));
  if (refused.length > 0) return { problem: `The person does not want ${nameSome(refused)} changed.` };
  const why = move.pattern ? ` The pattern: ${clip(move.pattern, LONGEST.excerpt)}` : '';
  const question = `May the fix go beyond ${nameSome(files)}, to ${beyond.join(', ')}? Answer yes or no.${why}`;
  return {
    result: { progress: { ...progress, held: { question, files: beyond, move } }, directive: { do: 'ask', question } },
  };
}

/** A later check of the same files takes the place of an earlier one. */
function checksOf(dispatches: Dispatch[], phase: Phase): Progress['checks'] {
  if (!mayEdit(phase) && phase !== 'validate') return {};
  return Object.fromEntries(
    dispatches.flatMap(({ check, files, name }) => (check ? [[`${phase} ${files.join(' ') || name}`, check]] : [])),
  );
}

function isReproduced({ reproduction }: Progress): boolean {
  return reproduction?.state === 'failed';
}
