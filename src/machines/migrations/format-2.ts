import type { Json, State, Steps } from './steps.js';

/** Format 1 told neither admission nor the queue when their run ended. If it has not, their next work shows that. */
const ended = ({ value, context }: State): State => ({ value, context: { ...context, ended: true } });

/** Format 1 spared the head the commands that had passed in a worktree. They must now pass in a clean room. */
const withoutPassed = ({ passed: _passed, ...rest }: Json): Json => rest;

/** Format 1 dropped a message that a machine failed on. No machine can make up for that, so the run must start afresh. */
function halt(reason: unknown): never {
  throw new Error(`an earlier Troupe had given the run up. ${String(reason).replace(/\.$/, '')}`);
}

/** From format 1. */
export const toFormat2: Steps = {
  'state admission': ended,
  'state queue': ({ value, context }) => ended({ value, context: withoutPassed(context) }),
  'job integrate': withoutPassed,
  // One that is stored there had dropped its start, and was shown as failed.
  'state goal': ({ value, context }) => ({ value: value === 'new' ? 'failed' : value, context }),
  'state run'({ value, context }) {
    const { broken } = Object(value) as Json;
    if (broken === 'stopping') halt((context.ending as Json | undefined)?.reason);
    return { value: broken ? 'failed' : value, context };
  },
  'mail run run.broken': ({ reason }) => halt(reason),
  'mail goal goal.broken': ({ reason }) => halt(reason),
};
