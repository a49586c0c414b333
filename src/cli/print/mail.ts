import type { Envelope } from '../../bus/envelope.js';
import { nameOf } from '../../bus/subjects.js';
import { clip } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';

/** Who said what to whom, in one line. */
export function describeMail({ from, to, type, body }: Envelope): string {
  const gist = [body.task, body.state ?? body.outcome, body.reason ?? body.text]
    .filter((part) => typeof part === 'string')
    .join(': ');
  return printableLine(`${nameOf(from)} -> ${nameOf(to)} ${type} ${clip(gist)}`).trimEnd();
}
