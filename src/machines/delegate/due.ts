// What the rules settle with no word from the coordinator.
import { posix } from 'node:path';
import { blocked, type Course, charged, type Decision, hasWritten } from './course.js';
import { type Facts, judgeMove } from './judge.js';
import { type Dispatch, dispatchSchema } from './move.js';

const MORE_DISPATCHES = 2;
const MOST_MOVES = 30;
const YES = /^\W*(y|yes|ok|okay|sure|go ahead|approved?|是|好)\W*$/iu;

/** Undefined where it takes judgement. */
export function due(course: Course): Decision | undefined {
  const { reproduction, gaps, scope } = course;
  const hasUnfinishedTest = gaps.some(({ work }) => work?.phase === 'test');
  if (reproduction?.state === 'named' && !hasUnfinishedTest)
    return { course, act: { do: 'reproduce', command: reproduction.command } };
  const spent = gaps.find(({ tries }) => tries >= MORE_DISPATCHES);
  if (spent) return blocked(course, `The gap "${spent.name}" is still open after two more dispatches. ${spent.why}`);
  if (course.moves >= MOST_MOVES) return blocked(course, `It is not finished after ${MOST_MOVES} rounds.`);
  const isSearchDue = scope.search !== undefined && hasWritten(course) && gaps.length === 0;
  return remainder(course) ?? (isSearchDue ? search(course) : undefined);
}

/** Applies a person's answer to the move that was held for it. Anything but a plain yes declines. */
export function afterConsent({ held, ...course }: Course, facts: Facts): Decision | { course: Course } {
  if (!held) return { course };
  const { answer } = facts.answers.findLast(({ question }) => question === held.question) ?? {};
  if (answer === undefined) return { course: { ...course, held }, act: { do: 'ask', question: held.question } };
  const { files, declined } = course.scope;
  if (!YES.test(answer))
    return { course: { ...course, scope: { ...course.scope, declined: [...declined, ...held.files] } } };
  const widened = { ...course, scope: { ...course.scope, files: [...files, ...held.files] } };
  const judged = judgeMove(widened, held.move, facts);
  return 'result' in judged ? judged.result : { course: widened };
}

function remainder(course: Course): Decision | undefined {
  const phase = course.gaps.find(({ work }) => work?.remaining)?.work?.phase;
  if (!phase) return undefined;
  const dispatches = course.gaps.flatMap(({ name, work }): Dispatch[] => {
    if (!work?.remaining || work.phase !== phase) return [];
    const { goal, context } = work.dispatch;
    const earlier = work.dispatch.gap ? '' : `The rest is done, and is not to be done again. The whole was: ${goal}`;
    const left = work.remaining.map((part) => `- ${part}`).join('\n');
    const background = [context, earlier].filter(Boolean).join('\n\n');
    return [{ ...work.dispatch, name, gap: name, goal: `Finish exactly this:\n\n${left}`, context: background }];
  });
  const names = dispatches.map(({ gap }) => gap);
  return { course: charged(course, names), act: { do: 'dispatch', phase, dispatches } };
}

function search({ scope: { search: pattern, ...scope }, ...course }: Course): Decision {
  const folders = [...new Set(scope.files.map((file) => posix.dirname(file)))];
  const dispatch = dispatchSchema.parse({
    name: 'pattern',
    goal: `Find every other instance of this fault under ${folders.join(', ')}, each with its file and line, or say that there is none: ${pattern}`.slice(
      0,
      20_000,
    ),
    observations: `One instance was just mended, in ${scope.files.slice(0, 20).join(', ')}.`,
  });
  return { course: { ...course, scope }, act: { do: 'dispatch', phase: 'read', dispatches: [dispatch] } };
}
