// The one way in which the page shows a change.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';
import type { ChangedFile } from '../../../team/watching/change-reader.js';
import { useLoaded } from '../requests.js';
import { Await, Empty, Search } from '../widgets/parts.js';
import { FileCard, Tally } from './file.js';
import { Pager } from './pager.js';

/** With no `id`, all that the run has landed, or its planner's own edits while the plan waits. */
export interface ChangeOf {
  run: string;
  id?: string;
  mission?: string;
  attempt?: number | string;
}

export const FILES_A_PAGE = 100;
const OPEN_AT_FIRST = { files: 25, lines: 1500 };
const FILTER_FROM = 10;

/**
 * The list of files is loaded again when `version` changes. A file's lines are, only if that file has changed.
 * If the path `first` is among them, only that file is open at first.
 */
export function ChangeView({ of, version, first }: { of: ChangeOf; version?: unknown; first?: string }): VNode {
  const { run, id, mission, attempt } = of;
  const loaded = useLoaded<ChangedFile[]>('change', { run, id, mission, attempt }, version);
  return (
    <Await loaded={loaded}>
      {(files) =>
        files.length > 0 ? (
          <Files key={`${run} ${id} ${mission} ${attempt}`} files={files} first={first} />
        ) : (
          <Empty title="No change">No file has been changed{attempt === undefined && ' so far'}.</Empty>
        )
      }
    </Await>
  );
}

function Files({ files, first }: { files: ChangedFile[]; first?: string }): VNode {
  const [filter, setFilter] = useState('');
  const [turned, setStart] = useState(0);
  const found = matching(files, filter);
  const start = turned < found.length ? turned : 0;
  const shown = found.slice(start, start + FILES_A_PAGE);
  const hasFirst = shown.some(({ path }) => path === first);
  const { isOpen, setOpen } = useOpenFiles(shown, ({ path }) => (hasFirst ? path === first : undefined));
  return (
    <div class="change">
      <div class="change-sum">
        <span>{counted(new Set(files.map(({ path }) => path)).size, 'file')}</span>
        {(files.length > FILTER_FROM || filter) && <FileFilter value={filter} set={setFilter} />}
        <Tally files={files} />
      </div>
      {shown.map((file) => (
        <FileCard key={file.key} file={file} isOpen={isOpen(file)} setOpen={(open) => setOpen(file, open)} />
      ))}
      {found.length === 0 && <p class="none">No file has that in its name.</p>}
      <Pager what="Files" start={start} size={FILES_A_PAGE} total={found.length} go={setStart} />
    </div>
  );
}

export function FileFilter({ value, set }: { value: string; set(value: string): void }): VNode {
  return <Search label="Find a file" value={value} set={set} />;
}

export function matching<File extends ChangedFile>(files: File[], filter: string): File[] {
  const wanted = filter.trim().toLowerCase();
  return files.filter(({ path, oldPath = '' }) => `${path}\n${oldPath}`.toLowerCase().includes(wanted));
}

/** The first files are open, as far as that is cheap and `startsOpen` has no say. One that was open stays so when the change grows. */
export function useOpenFiles(
  shown: readonly ChangedFile[],
  startsOpen: (file: ChangedFile) => boolean | undefined,
): {
  isOpen(file: ChangedFile): boolean;
  setOpen(file: ChangedFile, isOpen: boolean): void;
} {
  const [{ open }, setState] = useState({ open: new Map<string, boolean>() });
  const room = { ...OPEN_AT_FIRST };
  for (const file of shown) {
    const { key, lines } = file;
    const length = lines ? lines.added + lines.deleted : 0;
    if (!open.has(key)) open.set(key, startsOpen(file) ?? (room.files > 0 && length <= room.lines));
    if (open.get(key)) [room.files, room.lines] = [room.files - 1, room.lines - length];
  }
  return {
    isOpen: ({ key }) => open.get(key) === true,
    setOpen: ({ key }, isOpen) => setState({ open: open.set(key, isOpen) }),
  };
}
