const BEFORE = String.raw`(?<![\w.~/-])(?:file://)?`;
const FOLDERS = String.raw`/(?:[^\s/'"\x60]+/){0,20}`;
/** Known by their shape, since the host that made them may be another. */
const WORKTREE = new RegExp(
  String.raw`${BEFORE}${FOLDERS}worktrees/[\da-f]{12}/[\w-]+/(?:work|clean-[\da-f]{8})\b(/?)`,
  'g',
);
const GIT_FOLDER = new RegExp(String.raw`${BEFORE}${FOLDERS}(?=\.git/troupe\b)`, 'g');

/** Paths in a worktree, or in one of `roots`, become the repository's own, and those in `home` begin with `~`. */
export function withoutLocalPaths(text: string, roots: readonly string[] = [], home?: string): string {
  const within = (folder: string): RegExp =>
    new RegExp(String.raw`${BEFORE}${folder.replace(/[^\w/]/g, '\\$&')}(?![\w-]|\.\w)(/?)`, 'g');
  const relative = [WORKTREE, ...roots.map(within)].reduce(
    (rest, folder) => rest.replace(folder, (_, slash: string) => (slash ? '' : '.')),
    text.replace(GIT_FOLDER, ''),
  );
  return home && home !== '/' ? relative.replace(within(home), '~$1') : relative;
}
