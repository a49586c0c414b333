// Whether a new budget for a run is what the person can have meant. Each unit is a limit of its own.
import { TroupeError } from '../../common/errors.js';
import { inDollars } from '../../common/money.js';
import type { Budget } from '../../contract/model.js';

const UNITS = {
  usd: { name: 'dollars', example: '10usd', say: inDollars },
  tokens: { name: 'tokens', example: '800k', say: (tokens: number): string => `${tokens} tokens` },
};

interface Terms {
  /** No launch fits in fewer tokens. */
  reserveTokens: number;
  /** The person asked for more, so a tighter limit is refused. */
  raises?: boolean;
}

/** Throws if it cannot be meant. Returns a warning for each limit that it lowers. */
export function checkNewBudget(old: Budget, given: Budget, { reserveTokens, raises }: Terms): string[] {
  return (['usd', 'tokens'] as const).flatMap((unit) => {
    const other = unit === 'usd' ? 'tokens' : 'usd';
    const [before, after, ofOther, { say }] = [old[unit], given[unit], old[other], UNITS[unit]];
    if (after === undefined) return [];
    const stopsAll = unit === 'tokens' && after < reserveTokens && given.usd === undefined;
    if (before === undefined && ofOther !== undefined && (raises || stopsAll)) {
      const { name, example } = UNITS[other];
      const message = `This run's budget is ${UNITS[other].say(ofOther)}, and ${say(after)} would be a second limit beside it. Give ${name}, such as ${example}.`;
      throw new TroupeError('bad-budget', message);
    }
    if (before === undefined || after > before) return [];
    if (!raises) return after < before ? `The budget is lowered from ${say(before)} to ${say(after)}.` : [];
    const message = `The budget is ${say(before)} already, so ${say(after)} would not raise it. Give the new total, with what has been spent.`;
    throw new TroupeError('bad-budget', message);
  });
}
