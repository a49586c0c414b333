import { TroupeError } from '../../common/errors.js';
import type { Budget } from '../../contract/model.js';
import { doubtAbout, parseBudget } from '../../contract/settings.js';

/** A budget from one of the page's fields. A person is there to give the unit, so none is assumed. */
export function typedBudget(typed: string): Budget {
  const doubt = doubtAbout(typed);
  if (doubt) throw new TroupeError('bad-budget', doubt);
  return parseBudget(typed);
}
