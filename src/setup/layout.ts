import { groupBy } from '../common/group-by.js';

const MOST_LINES = 100;
/** More than this in one folder are locales, fixtures or their like, whose names tell a planner little. */
const MOST_FILES = 16;
const MOST_FOLDERS = 24;

/** The tree as deep as fits. A folder that is not opened, and a crowd of files, is one line with their number. */
export function describeLayout(files: readonly string[]): string {
  let lines = entriesOf('', files, 1);
  for (let depth = 2; depth < 12; depth++) {
    const deeper = entriesOf('', files, depth);
    if (deeper.length > MOST_LINES) break;
    lines = deeper;
  }
  const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  return [...lines.slice(0, MOST_LINES), ...more].join('\n');
}

/** `dir` is empty or ends in a slash, and holds all the `files`. */
function entriesOf(dir: string, files: readonly string[], depth: number): string[] {
  const folders = groupBy(files, (file) => file.slice(0, file.indexOf('/', dir.length) + 1));
  const own = folders.get('') ?? [];
  folders.delete('');
  const isCrowded = own.length > MOST_FILES;
  const isShut = depth === 0 || folders.size > MOST_FOLDERS || (isCrowded && folders.size === 0) || dir.startsWith('.');
  if (dir && isShut) return files.length > 1 ? [`${dir} (${files.length} files)`] : [...files];
  return [
    ...(dir && isCrowded ? [`${dir}* (${own.length} files)`] : own),
    ...[...folders].flatMap(([folder, inside]) => entriesOf(folder, inside, depth - 1)),
  ];
}
