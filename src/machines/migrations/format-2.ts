import type { Steps } from './steps.js';

/** From format 1. */
export const toFormat2: Steps = {
  // Format 1 told neither of these when its run ended. If it has not, their next work shows that.
  'state admission': ({ value, context }) => ({ value, context: { ...context, ended: true } }),
  'state queue': ({ value, context }) => ({ value, context: { ...context, ended: true } }),
};
