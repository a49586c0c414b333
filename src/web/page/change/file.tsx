// One file of a change. Its lines are loaded when it is opened.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ChangedFile } from '../../../team/watching/change-reader.js';
import { blobsOf, factsOf, isLink, submoduleMove } from '../../../views/file-facts.js';
import { address } from '../requests.js';
import { Exact } from './exact.js';
import { Lines, type Margin } from './lines.js';
import { figure } from './pager.js';

interface Props {
  file: ChangedFile;
  isOpen: boolean;
  setOpen(isOpen: boolean): void;
  /** At the end of its heading. */
  tools?: ComponentChildren;
  margin?: Margin;
  /** Between its heading and its lines. */
  children?: ComponentChildren;
}

export function FileCard({ file, isOpen, setOpen, tools, margin, children }: Props): VNode {
  return (
    <section class="changed" aria-label={file.path}>
      <header>
        <button type="button" class="fold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <code>
            {file.oldPath !== undefined && [<Exact key="old" text={file.oldPath} />, ' → ']}
            <Exact text={file.path} />
          </code>
        </button>
        {[...factsOf(file), ...(file.leaf ? [`by ${file.leaf}`] : [])].map((fact) => (
          <span key={fact} class="tag">
            {fact}
          </span>
        ))}
        <Tally files={[file]} />
        {tools}
      </header>
      {isOpen && children}
      {isOpen && <Content file={file} margin={margin} />}
    </section>
  );
}

export function Tally({ files }: { files: readonly ChangedFile[] }): VNode {
  const sum = (side: 'added' | 'deleted'): string =>
    figure(files.reduce((all, { lines }) => all + (lines?.[side] ?? 0), 0));
  return (
    <span class="tally">
      {files.some(({ lines }) => lines) && (
        <>
          <ins>+{sum('added')}</ins> <del>−{sum('deleted')}</del>
        </>
      )}
    </span>
  );
}

function Content({ file, margin }: Pick<Props, 'file' | 'margin'>): VNode {
  const [isAsText, setAsText] = useState(false);
  const blobs = blobsOf(file);
  const moved = submoduleMove(file);
  const note = (words: ComponentChildren): VNode => (
    <>
      <p class="note">{words}</p>
      {margin?.after(() => false)}
    </>
  );
  if (!blobs.oldId && !blobs.newId) return note(moved);
  if (file.oldId === file.newId) return note('Its content is the same.');
  if (file.lines?.added === 0 && file.lines.deleted === 0) return note('It is empty.');
  if (!file.lines && !isAsText)
    return note(
      <>
        Git takes this file for binary.{' '}
        <button type="button" class="chip" onClick={() => setAsText(true)}>
          Show as text
        </button>{' '}
        <a href={address('api/change/text', { id: blobs.newId ?? blobs.oldId })} download={file.path.split('/').at(-1)}>
          Download
        </a>
      </>,
    );
  return (
    <>
      {moved && <p class="note">{moved}</p>}
      <Lines blobs={blobs} isLink={isLink(file)} margin={margin} />
    </>
  );
}
