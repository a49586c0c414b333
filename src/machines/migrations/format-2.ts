import { isOutOfPauses } from '../limits/back-off.js';
import type { Json, State, Steps } from './steps.js';

/** Format 1 told neither admission nor the queue when their run ended. If it has not, their next work shows that. */
const ended = ({ value, context }: State): State => ({ value, context: { ...context, ended: true } });

/** Format 1 spared the head the commands that had passed in a worktree. They must now pass in a clean room. */
const withoutPassed = ({ passed: _passed, ...rest }: Json): Json => rest;

/** Format 1 dropped a message that a machine failed on. No machine can make up for that, so the run must start afresh. */
function halt(reason: unknown): never {
  throw new Error(`an earlier Troupe had given the run up. ${String(reason).replace(/\.$/, '')}`);
}

/** In format 1 admission, a goal and a member each counted and timed their own pauses. One under way ends as it would have. */
const unpaced = ({ retryAfterMs: _ms, ...rest }: Json): Json => rest;
const unpacedIn = (key: string) => (older: Json) =>
  older[key] ? { ...older, [key]: unpaced(Object(older[key])) } : older;

function withoutCounts({ value, context: { pauses, ...context } }: State): State {
  const needPerson = Object.entries(Object(pauses)).flatMap(([agent, count]) =>
    isOutOfPauses(Number(count)) ? agent : [],
  );
  return { value, context: { ...context, needPerson } };
}

/** From format 1. */
export const toFormat2: Steps = {
  'state admission': (older) => ended(withoutCounts(older)),
  'mail admission slot.free': (older) => (older.pause ? { ...older, pause: {} } : older),
  'state assignment': ({ value, context }) => ({ value, context: unpacedIn('report')(context) }),
  'mail assignment step.done': unpaced,
  'mail goal draft.done': unpaced,
  'mail member think.done': unpaced,
  'state member': ({ value, context: { pauseMs: _ms, ...context } }) => ({ value, context }),
  'progress think': unpacedIn('thought'),
  'progress step': (older) => (older.stop ? { ...older, stop: unpacedIn('verdict')(Object(older.stop)) } : older),
  'state queue': ({ value, context }) => ended({ value, context: withoutPassed(context) }),
  'job integrate': withoutPassed,
  // One that is stored there had dropped its start, and was shown as failed.
  'state goal': ({ value, context: { pauses: _count, ...context } }) => ({
    value: value === 'new' ? 'failed' : value,
    context: unpacedIn('report')(context),
  }),
  'state run'({ value, context }) {
    const { broken } = Object(value) as Json;
    if (broken === 'stopping') halt((context.ending as Json | undefined)?.reason);
    return { value: broken ? 'failed' : value, context };
  },
  'mail run run.broken': ({ reason }) => halt(reason),
  'mail goal goal.broken': ({ reason }) => halt(reason),
};
