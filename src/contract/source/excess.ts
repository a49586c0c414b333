// Said alike by the quick first pass and by the full reading.
import { limits } from '../../common/limits.js';

export interface Excess {
  /** It follows the name of what is too large. */
  problem: string;
  advice: string;
}

export const TOO_MANY_CLAUSES: Excess = {
  problem: `is over the limit of ${limits.clausesPerTask} outputs and checks for one task`,
  advice: 'Name the folders under `allowed_paths`, and check their files with one command.',
};

export const TOO_MANY_VALUES: Excess = {
  // Not `toLocaleString`, whose first call would slow the start of every command.
  problem: `is over the limit of ${limits.valuesPerTask / 1000},000 values`,
  advice: 'Name folders or globs in place of long lists.',
};
