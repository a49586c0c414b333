import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { NoteReport } from '../../../store/memory/marks.js';
import { type Choice, Choices } from '../widgets/controls.js';
import { Folded } from '../widgets/folded.js';
import { Badge, Search } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';

const SEARCHED_FROM = 8;

interface Props {
  member: string;
  onEdit(): void;
}

export function Notes({ member, notes, onEdit }: Props & { notes: NoteReport[] }): VNode {
  const [search, setSearch] = useState('');
  const words = search.toLowerCase().split(/\s+/);
  const found = notes.filter(({ id, text, source }) => {
    const all = `${id} ${text} ${source}`.toLowerCase();
    return words.every((word) => all.includes(word));
  });
  const add: Choice = {
    label: 'Add note',
    asks: `What ${member} should remember`,
    act: (text = '') => ({ act: 'remember', member, text }),
    onDone() {
      setSearch('');
      onEdit();
    },
  };
  return (
    <>
      <Choices choices={[add]} open />
      {(notes.length >= SEARCHED_FROM || search !== '') && (
        <Search label="Find a note" value={search} set={setSearch} />
      )}
      {found.length === 0 ? (
        <p class="none">
          {notes.length > 0 ? 'No note has those words.' : 'None yet. A member keeps what it and its leaves learn.'}
        </p>
      ) : (
        <ul class="cards notes" aria-label="Notes">
          <Some all={found.toReversed()} as="li">
            {(note) => <Note key={note.id} note={note} member={member} onEdit={onEdit} />}
          </Some>
        </ul>
      )}
    </>
  );
}

function Note({ note, member, onEdit }: Props & { note: NoteReport }): VNode {
  const { id, text, source, commit, unapplied, changed, contradicts = [] } = note;
  const remove: Choice = {
    label: 'Remove',
    confirm: 'The note is then gone for good.',
    act: () => ({ act: 'forget', member, note: id }),
    onDone: onEdit,
  };
  return (
    <li>
      <p class="prose">
        <Folded text={text} />
      </p>
      {unapplied && <Badge state="pending">from work that was never applied</Badge>}
      {changed.length > 0 && (
        <p class="doubt small prose">
          <Folded text={`${changed.join(', ')} changed since`} />
        </p>
      )}
      {contradicts.map((other) => (
        <p key={other.id} class="doubt small prose">
          May contradict: <Folded text={other.text} />
        </p>
      ))}
      <footer>
        <p class="muted small prose">
          {source} · note <code>{id}</code>
          {commit && (
            <>
              {' '}
              · at <code>{commit.slice(0, 7)}</code>
            </>
          )}
        </p>
        <Choices choices={[remove]} />
      </footer>
    </li>
  );
}
