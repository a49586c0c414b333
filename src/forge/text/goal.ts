import { printableLine } from '../../common/printable.js';
import { paragraphs, quoted } from '../../contract/manifest/markup.js';
import type { Issue } from '../forge.js';
import { visible, visibleCharacters } from './visible.js';

export { visible };

/** Its first line is the issue's title. `comments` are those of writers. */
export function goalOfIssue(
  { number, title, body }: Pick<Issue, 'number' | 'title' | 'body'>,
  comments: readonly { from: string; text: string }[],
): string {
  const said = comments.flatMap(({ from, text }) => {
    const words = visible(text);
    return words ? paragraphs(`${printableLine(from)} commented on issue ${number}:`, quoted(words)) : [];
  });
  return paragraphs(printableLine(visibleCharacters(title)).trim() || `Issue ${number}`, visible(body), ...said);
}
