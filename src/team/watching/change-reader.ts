// A change as a list of files, and each of those as lines. A file is named by its objects, so what is read never shifts.
import { TroupeError } from '../../common/errors.js';
import { lazily, Recent } from '../../common/recent.js';
import { repositoryOf } from '../../session/repository.js';
import type { Session } from '../../session/session.js';
import {
  countLines,
  type DiffPage,
  PAGE_ROWS,
  pageOf,
  placeOf,
  type RawRow,
  rowsOfFile,
  rowsOfPatch,
} from '../../views/diff-lines.js';
import type { RunView } from '../../views/run-view.js';
import type { Blobs, FileChange, Repository } from '../../workspace/workspace.js';
import { type ChangeOptions, partsOf } from './task-work.js';

export interface ChangedFile extends FileChange {
  /** Unique in its change, where a path may come twice. */
  key: string;
  /** Whose it is, in a mission's change. */
  leaf?: string;
}

const LARGEST_MB = 128;
const LARGEST_BYTES = LARGEST_MB * 2 ** 20;

export class ChangeReader {
  readonly repository = lazily((): Promise<Repository> => repositoryOf(this.session));
  /** So that turning a page does not compare again. */
  private readonly recent = new Recent<() => Iterable<RawRow>>(3);

  constructor(private readonly session: Session) {}

  async files(view: RunView, id: string | undefined, options: ChangeOptions): Promise<ChangedFile[]> {
    const files: ChangedFile[][] = [];
    for (const [place, part] of (await partsOf(this.session, view, id, options)).entries())
      files.push(await this.between(part.from, part.to, place, part.leaf));
    return files.flat();
  }

  async between(from: string, to: string, place = 0, leaf?: string): Promise<ChangedFile[]> {
    const files = await (await this.repository()).compare({ from, to });
    return files.map((file) => ({ ...file, key: `${leaf ?? ''} ${place} ${file.path}`, leaf }));
  }

  /** The page that begins at a row, or that has a line of the new side, or failing that of the old. */
  async page(blobs: Blobs, at: { start?: number; line?: number }): Promise<DiffPage> {
    const rows = await this.rows(blobs);
    const place = at.line ? placeOf(rows(), blobs.newId ? 'new' : 'old', at.line) : (at.start ?? 0);
    const pageWith = (row: number): DiffPage => pageOf(rows(), row - (row % PAGE_ROWS));
    const page = pageWith(place);
    // The reader may have come from a longer version of the file.
    return page.rows.length > 0 || page.total === 0 ? page : pageWith(page.total - 1);
  }

  /** Lines of one file, from the line `first` on. */
  async lines(id: string, first: number, count: number): Promise<DiffPage> {
    return pageOf(rowsOfFile(await this.read(id), 'same'), first - 1, Math.min(count, PAGE_ROWS));
  }

  /** A whole file, or one line of it. */
  async text(id: string, line?: number): Promise<Buffer> {
    const source = await this.read(id);
    if (line === undefined) return source;
    for (const row of rowsOfFile(source, 'same')) if (row.new === line) return source.subarray(row.from, row.to);
    throw new TroupeError('bad-argument', `That file has no line ${line}.`);
  }

  rows({ oldId, newId }: Blobs): Promise<() => Iterable<RawRow>> {
    return this.recent.get(`${oldId} ${newId}`, async () => {
      const id = newId ?? oldId;
      if (!id) return () => [];
      if (!oldId || !newId) {
        const source = await this.read(id);
        return () => rowsOfFile(source, newId ? 'added' : 'deleted');
      }
      // What is returned is kept, and so must not hold the file beside its patch.
      const length = countLines(await this.read(id));
      const patch = fitting(await (await this.repository()).diffObjects({ oldId, newId }, LARGEST_BYTES), id);
      return () => rowsOfPatch(patch, length);
    });
  }

  private async read(id: string): Promise<Buffer> {
    return fitting(await (await this.repository()).readObject(id, LARGEST_BYTES), id);
  }
}

function fitting(bytes: Buffer | undefined, id: string): Buffer {
  if (bytes) return bytes;
  throw new TroupeError('too-large', `This is over ${LARGEST_MB} MB. \`git show ${id.slice(0, 12)}\` prints the file.`);
}
