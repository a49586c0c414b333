import { clip } from '../common/caps.js';
import { TroupeError } from '../common/errors.js';

/** Reads `42`, `#42` or an address. `page` is the part of an address before the number. */
export function issueNamed(typed: string): { number: number; page?: string } {
  const [, page, digits] = /^(?:#|(https?:\/\/[^?#]+\/))?(\d{1,10})\/?(?:[?#].*)?$/.exec(typed.trim()) ?? [];
  const number = Number(digits);
  if (number) return { number, page };
  throw new TroupeError(
    'usage',
    `${JSON.stringify(clip(typed))} is no issue. Give its number, such as 42, or its address.`,
  );
}
