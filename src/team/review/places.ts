// The line that a comment is on: what its writer saw there, and where it has gone since.
import { TroupeError } from '../../common/errors.js';
import { Recent } from '../../common/recent.js';
import { runSpan } from '../../session/changes.js';
import { type DiffLine, pageOf, placeOf, type RawRow } from '../../views/diff-lines.js';
import { blobsOf, SIGNS } from '../../views/file-facts.js';
import type { RunView } from '../../views/run-view.js';
import type { Place } from '../../views/threads.js';
import type { FileChange, Span } from '../../workspace/workspace.js';
import type { ChangeReader } from '../watching/change-reader.js';

const LINES_QUOTED = 4;

/** What it finds depends on commits alone, so it is kept. */
export class Places {
  private readonly spans = new Recent<Span | undefined>(200);
  private readonly lists = new Recent<FileChange[]>(20);
  private readonly moves = new Recent<Place>(2000);

  constructor(private readonly changes: ChangeReader) {}

  /** The end of the diff down to the line, as the run's change was at `head`. Throws if that had no such place. */
  async hunkAt(view: RunView, head: string, { path, side = 'new', line }: Place): Promise<string | undefined> {
    if (path === undefined) return undefined;
    const span = await this.spanAt(view, head);
    const file = span && (await this.between(span.from, span.to)).find((each) => each.path === path);
    if (!file)
      throw new TroupeError(
        'bad-argument',
        `The run has not changed ${JSON.stringify(path)}. Give a changed file's path from the top of the repository, or comment on the whole.`,
      );
    if (line === undefined) return undefined;
    const blobs = blobsOf(file);
    const rows = await this.changes.rows(blobs);
    const end = placeOf(rows(), side, line) + 1;
    const start = Math.max(0, end - LINES_QUOTED);
    const found = pageOf(rows(), start, end - start).rows;
    const gap = found.at(-1)?.kind === 'gap' && side === 'new' ? blobs.newId : undefined;
    const first = Math.max(found.at(-1)?.new ?? 1, line - LINES_QUOTED + 1);
    const shown = gap ? (await this.changes.lines(gap, first, line - first + 1)).rows : found;
    const lines = shown.slice(shown.findLastIndex(({ kind }) => kind === 'gap') + 1) as DiffLine[];
    const last = lines.at(-1);
    if (last?.[side] === line && (side === 'new' || last.kind === 'deleted'))
      return lines.map(({ kind, text }) => SIGNS[kind] + text).join('\n');
    throw new TroupeError('bad-argument', `${path} has no ${side === 'old' ? 'deleted ' : ''}line ${line}.`);
  }

  /** Where a place of the change at `head` is now. With `text`, only if that is what its line read then. */
  follow(view: RunView, head: string, place: Place, text?: string): Promise<Place> {
    const { path, side = 'new', line } = place;
    return this.moves.get(JSON.stringify([view.run, head, view.head, place, text]), async () => {
      const repository = await this.changes.repository();
      if (path === undefined || !view.head) return place;
      const [then, now] = await Promise.all([this.spanAt(view, head), this.spanAt(view, view.head)]);
      if (!then || !now) return { path };
      const fileIn = async (from: string, to: string): Promise<FileChange | undefined> =>
        (await this.between(from, to)).find((file) => (file.oldPath ?? file.path) === path);
      const later = await fileIn(then.to, now.to);
      const file = { path: later?.path ?? path };
      if (line === undefined) return file;
      const read =
        text === undefined ? text : (await repository.readFile(head, path))?.toString().split('\n')[line - 1];
      if (read?.trim() !== text?.trim()) return file;
      const change = side === 'new' ? later : await fileIn(then.from, now.from);
      const isSame = !change || change.oldId === change.newId;
      const number = isSame ? line : lineAfter((await this.changes.rows(blobsOf(change)))(), line);
      return number === undefined ? file : { ...file, side, line: number };
    });
  }

  /** The paths that differ between two heads. */
  async changedSince(head: string, now: string): Promise<string[]> {
    return (await this.between(head, now)).flatMap(({ path, oldPath = path }) => [path, oldPath]);
  }

  private spanAt(view: RunView, head: string): Promise<Span | undefined> {
    return this.spans.get(
      `${view.run} ${view.base} ${head}`,
      async () => (await runSpan(await this.changes.repository(), { ...view, head }))[0],
    );
  }

  private between(from: string, to: string): Promise<FileChange[]> {
    return this.lists.get(`${from} ${to}`, async () => (from === to ? [] : this.changes.between(from, to)));
  }
}

function lineAfter(rows: Iterable<RawRow>, line: number): number | undefined {
  for (const row of rows) {
    if (row.kind === 'gap' && line >= row.old && line < row.old + row.count) return row.new + line - row.old;
    if (row.old === line) return row.new;
  }
  return undefined;
}
