// What the rules settle with no word from the coordinator.
import { posix } from 'node:path';
import { type Facts, judgeMove } from './judge.js';
import { type Dispatch, dispatchSchema } from './move.js';
import { blocked, charged, type Decision, hasWritten, type Progress } from './progress.js';

const MORE_DISPATCHES = 2;
const MOST_MOVES = 30;
const YES = /^\W*(y|yes|ok|okay|sure|go ahead|approved?|是|好)\W*$/iu;

/** Undefined where it takes judgement. */
export function due(progress: Progress): Decision | undefined {
  const { reproduction, gaps, scope } = progress;
  const hasUnfinishedTest = gaps.some(({ work }) => work?.phase === 'test');
  if (reproduction?.state === 'named' && !hasUnfinishedTest)
    return { progress, directive: { do: 'reproduce', command: reproduction.command } };
  const spent = gaps.find(({ tries }) => tries >= MORE_DISPATCHES);
  if (spent) return blocked(progress, `The gap "${spent.name}" is still open after two more dispatches. ${spent.why}`);
  if (progress.moves >= MOST_MOVES) return blocked(progress, `It is not finished after ${MOST_MOVES} rounds.`);
  const isSearchDue = scope.search !== undefined && hasWritten(progress) && gaps.length === 0;
  return remainder(progress) ?? (isSearchDue ? search(progress) : undefined);
}

/** Applies a person's answer to the move that was held for it. Anything but a plain yes declines. */
export function afterConsent({ held, ...progress }: Progress, facts: Facts): Decision | { progress: Progress } {
  if (!held) return { progress };
  const { answer } = facts.answers.findLast(({ question }) => question === held.question) ?? {};
  if (answer === undefined)
    return { progress: { ...progress, held }, directive: { do: 'ask', question: held.question } };
  const { files, declined } = progress.scope;
  if (!YES.test(answer))
    return { progress: { ...progress, scope: { ...progress.scope, declined: [...declined, ...held.files] } } };
  const widened = { ...progress, scope: { ...progress.scope, files: [...files, ...held.files] } };
  const judged = judgeMove(widened, held.move, facts);
  return 'result' in judged ? judged.result : { progress: widened };
}

function remainder(progress: Progress): Decision | undefined {
  const phase = progress.gaps.find(({ work }) => work?.remaining)?.work?.phase;
  if (!phase) return undefined;
  const dispatches = progress.gaps.flatMap(({ name, work }): Dispatch[] => {
    if (!work?.remaining || work.phase !== phase) return [];
    const { goal, context } = work.dispatch;
    const earlier = work.dispatch.gap ? '' : `The rest is done, and is not to be done again. The whole was: ${goal}`;
    const left = work.remaining.map((part) => `- ${part}`).join('\n');
    const background = [context, earlier].filter(Boolean).join('\n\n');
    return [{ ...work.dispatch, name, gap: name, goal: `Finish exactly this:\n\n${left}`, context: background }];
  });
  const names = dispatches.map(({ gap }) => gap);
  return { progress: charged(progress, names), directive: { do: 'dispatch', phase, dispatches } };
}

function search({ scope: { search: pattern, ...scope }, ...progress }: Progress): Decision {
  const folders = [...new Set(scope.files.map((file) => posix.dirname(file)))];
  const dispatch = dispatchSchema.parse({
    name: 'pattern',
    goal: `Find every other instance of this fault under ${folders.join(', ')}, each with its file and line, or say that there is none: ${pattern}`.slice(
      0,
      20_000,
    ),
    observations: `One instance was just mended, in ${scope.files.slice(0, 20).join(', ')}.`,
  });
  return { progress: { ...progress, scope }, directive: { do: 'dispatch', phase: 'read', dispatches: [dispatch] } };
}
