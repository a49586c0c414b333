const MOST_LINES = 300;

/** Every file where they are few, and otherwise the tree as deep as fits, with the number of files in each folder. */
export function describeLayout(files: readonly string[]): string {
  let lines = toDepth(files, 1);
  for (let depth = 2; lines.some((line) => line.endsWith(' files)')) && depth < 12; depth++) {
    const deeper = toDepth(files, depth);
    if (deeper.length > MOST_LINES) break;
    lines = deeper;
  }
  const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  return [...lines.slice(0, MOST_LINES), ...more].join('\n');
}

function toDepth(files: readonly string[], depth: number): string[] {
  const counts = new Map<string, number>();
  for (const file of files) {
    const steps = file.split('/');
    const key = steps.length > depth ? `${steps.slice(0, depth).join('/')}/` : file;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return [...counts].map(([key, count]) => (key.endsWith('/') ? `${key} (${count} files)` : key));
}
