import { InvalidArgumentError } from 'commander';

/** Reads an option's whole number. */
export function count(typed) {
  if (/^\d+$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError('Give a whole number.');
}
