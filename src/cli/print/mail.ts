import type { Envelope } from '../../bus/envelope.js';
import { nameOf } from '../../bus/subjects.js';
import { clip } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { gistOf } from '../../views/history.js';

/** Who said what to whom, in one line. */
export function describeMail(mail: Envelope): string {
  return printableLine(`${nameOf(mail.from)} -> ${nameOf(mail.to)} ${mail.type} ${clip(gistOf(mail))}`).trimEnd();
}
