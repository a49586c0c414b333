import type { Json, State, Steps } from './steps.js';

/** Format 1 told neither admission nor the queue when their run ended. If it has not, their next work shows that. */
const ended = ({ value, context }: State): State => ({ value, context: { ...context, ended: true } });

/** Format 1 dropped a message that a machine failed on. No machine can make up for that, so the run must start afresh. */
function halt(reason: unknown): never {
  throw new Error(`an earlier Troupe had given the run up. ${String(reason).replace(/\.$/, '')}`);
}

/** From format 1. */
export const toFormat2: Steps = {
  'state admission': ended,
  'state queue': ended,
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
