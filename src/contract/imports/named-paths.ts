// Which files a task's prose says that it writes. A missed file costs little, since an owner can claim it; a wrong one
// fails the task, since every output must exist. So only clear cases count.
import { normaliseGlob, normalisePath } from '../paths/normalise.js';
import type { Item, PlanFile } from './plan.js';

const WORD = /[\p{L}\p{N}_.@+*~:/\\[\]()-]+/gu;
const FILE = /(\.[a-z][a-z\d]{0,7}|(^|\/)(Makefile|Dockerfile|LICENSE|\.\w[\w.-]*))$/;
const WELL_KNOWN =
  /^([A-Z][A-Z_]+(\.[\w-]+)?\.md|Makefile|Dockerfile|docker-compose[\w.-]*\.ya?ml|package\.json|tsconfig\.json|pyproject\.toml|Cargo\.toml|go\.mod|\.env\.example|\.gitignore)$/;
const BARE_FILE = /^[\w-][\w.-]*\.([cm]?[jt]sx?|py|go|rs|rb|java|c|h|cpp|cs|sh|sql|css|html|md|txt|json|ya?ml|toml)$/;
const NOT_A_FILE =
  /^([A-Z]\w*\.js|(spec|plan|research|quickstart|data-model|requirements|proposal|design|tasks)\.md)$|^[\w.-]+\.(com|org|io|net|dev|in)\/|^[^/]+\/[A-Z]\w*\.js$|^@|:/;
const WRITES = /^(create|in|into|to|update|add|write|edit|modify|extend|在)$/i;
const READS = /^(per|from|see|using|like|against|with|on|import|run|of|根据|参考)$/i;
const ONLY_VERIFIES = /^\W*(run|verify|validate|measure|confirm|(final )?checkpoint)\b|^(运行|确认|验证)/i;
const REMOVES = /\b(remove|delete|rename|move)\b|删除|移除|重命名/i;

/** Sets the item's boundary from its own lines. With none it becomes a mission. */
export function claimPaths(
  item: Item,
  lines: string[],
  { fromRoot }: PlanFile,
  isOutput: (written: string) => boolean = () => true,
): void {
  item.isCheckpoint = ONLY_VERIFIES.test(item.title);
  if (item.isCheckpoint) return;
  const all = lines.flatMap((line) => pathsIn(line).map((path) => ({ path, line, mayVanish: REMOVES.test(line) })));
  // A file is often named twice: in short, and with its folder.
  const endings = new Set(all.flatMap(({ path }) => endingsOf(path)));
  const named = all.filter(({ path, line }) => !endings.has(path) || isListed(path, line));
  // Beside a real path, a bare name is rarely a file at the root.
  const rooted = named.filter(({ path }) => path.includes('/') || WELL_KNOWN.test(path));
  const [outputs, allowed] = [new Set<string>(), new Set<string>()];
  for (const { path, mayVanish } of rooted.length > 0 ? rooted : named) {
    const [file, glob] = [normalisePath(fromRoot(path)), normaliseGlob(fromRoot(path))];
    if ('path' in file && !mayVanish) {
      if (isOutput(path)) outputs.add(file.path);
    } else if ('path' in glob && glob.path !== '**') allowed.add(glob.path);
  }
  item.outputs = [...outputs];
  item.allowedPaths = [...allowed];
}

/** `b/c.md` and `c.md`, for `a/b/c.md`. */
function endingsOf(path: string): string[] {
  const segments = path.replace(/^\.\//, '').split('/');
  return segments.slice(1).map((_, index) => segments.slice(index + 1).join('/'));
}

/** As in "README.md and docs/README.md", which are two files. */
function isListed(path: string, line: string): boolean {
  const words = line
    .replace(/[`*]|\.(?=\s|$)/g, '')
    .replaceAll(',', ' and ')
    .replace(/\s+(and\s+)+/g, ' and ')
    .split(/\s+/);
  const isNamesake = (word = ''): boolean => word.endsWith(`/${path}`);
  return words.some(
    (word, at) =>
      word === path && [-1, 1].some((side) => words[at + side] === 'and' && isNamesake(words[at + 2 * side])),
  );
}

function pathsIn(line: string): string[] {
  const spaced = line.replace(/\]\([^)]*\)|\*\*(?!\/)/g, ' ').replace(/(^|[^/\w-])(\p{sc=Han}+)/gu, '$1 $2 ');
  const words = withFolders((spaced.match(WORD) ?? []).filter((word) => word.length < 300).map(trimmed));
  return words.filter((word, index) => {
    const before = words[index - 1] ?? '';
    if (NOT_A_FILE.test(word) || READS.test(before) || word.startsWith('/')) return false;
    if (word.includes('/')) return word.endsWith('/') || word.endsWith('*') || FILE.test(word);
    return WELL_KNOWN.test(word) || (WRITES.test(before) && BARE_FILE.test(word));
  });
}

/** "Dockerfile in backend/" names no file at the root. */
function withFolders(words: string[]): string[] {
  return words.map((word, index) => {
    const [link = '', next = '', afterNext = ''] = words.slice(index + 1, index + 4);
    const folder = next === 'the' ? afterNext : next;
    // Without its last slash, a folder must be told from words such as CI/CD.
    const isFolder = /^[\w.-]+(\/[\w.-]+)*\/$|^(apps|packages|services|crates|src|tools)(\/[\w-]+)+$/.test(folder);
    const isPlaced = WELL_KNOWN.test(word) && /^(in|into|inside|under)$/i.test(link) && isFolder;
    return isPlaced ? `${folder.replace(/\/$/, '')}/${word}` : word;
  });
}

function trimmed(word: string): string {
  return word.replaceAll('\\', '/').replace(/^[([]+|(:\d+(-\d+)?)?[.:)\]]*$/g, '');
}
