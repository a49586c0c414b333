import { parse } from 'diff2html/lib-esm/diff-parser.js';
import type { DiffFile } from 'diff2html/lib-esm/types.js';
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';

const OPEN_UP_TO_LINES = 1500;

/** Only the library's parser is used: its output is drawn as text, never as HTML. */
export function Diff({ text }: { text: string }): VNode {
  const files = useMemo(() => parse(text), [text]);
  const cut = /\n\[(The diff is cut here.*)\]\n$/.exec(text)?.[1];
  let lines = 0;
  return (
    <>
      {files.map((file) => {
        lines += file.addedLines + file.deletedLines;
        return <File key={`${file.oldName} ${file.newName}`} file={file} startsOpen={lines <= OPEN_UP_TO_LINES} />;
      })}
      {cut && <p class="muted">{cut}</p>}
    </>
  );
}

function File({ file, startsOpen }: { file: DiffFile; startsOpen: boolean }): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const { oldName, newName, isNew, isDeleted, isRename, isBinary } = file;
  const remarks = [
    isNew && 'new',
    isDeleted && 'deleted',
    isBinary && 'binary',
    file.newMode && `mode ${file.newMode}`,
  ];
  return (
    <details class="file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code class="clip">{isRename ? `${oldName} → ${newName}` : isDeleted ? oldName : newName}</code>
        {remarks.map(
          (remark) =>
            remark && (
              <span key={remark} class="tag">
                {remark}
              </span>
            ),
        )}
        <span class="tally">
          <ins>+{file.addedLines}</ins> <del>−{file.deletedLines}</del>
        </span>
      </summary>
      {isOpen && (
        <table class="diff">
          {file.blocks.map(({ header, lines }) => (
            <tbody key={header}>
              <tr class="hunk">
                <td colSpan={3}>{header}</td>
              </tr>
              {lines.map(({ type, oldNumber, newNumber, content }, index) => (
                <tr key={index} class={type}>
                  <td>{oldNumber}</td>
                  <td>{newNumber}</td>
                  <td>{content}</td>
                </tr>
              ))}
            </tbody>
          ))}
        </table>
      )}
    </details>
  );
}
