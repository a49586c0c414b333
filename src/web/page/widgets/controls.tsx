// Buttons and forms that steer the team.
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { PageAction } from '../../acts.js';
import { act } from '../requests.js';
import { Sentence } from './parts.js';

export interface Choice {
  label: string;
  primary?: boolean;
  /** Asked before anything is sent. */
  confirm?: string;
  /** The label of a field for text that goes with it. */
  asks?: string;
  optional?: boolean;
  act(text: string | undefined): PageAction;
}

/** A row of buttons. One that needs text or a second thought opens a form in their place; with `open`, the first does at once. */
export function Choices({ choices, open = false }: { choices: Choice[]; open?: boolean }): VNode {
  const [opened, setOpened] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const [text, setText] = useState('');
  const root = useRef<HTMLDivElement>(null);
  const hasOpened = useRef(false);
  const form = choices.find(({ label }) => label === opened) ?? (open ? choices[0] : undefined);
  useEffect(() => {
    hasOpened.current ||= opened !== undefined;
    if (hasOpened.current) root.current?.querySelector<HTMLElement>('textarea, button')?.focus();
  }, [opened]);

  const send = async (choice: Choice): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    setProblem(undefined);
    await act(choice.act(text.trim() || undefined)).then(close, ({ message }: Error) => setProblem(message));
    setBusy(false);
  };
  const close = (): void => {
    setOpened(undefined);
    setText('');
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape' && opened) {
      event.stopPropagation();
      close();
    }
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || !(event.target instanceof HTMLTextAreaElement))
      return;
    event.preventDefault();
    event.target.form?.requestSubmit();
  };
  const button = (choice: Choice): VNode => (
    <button
      key={choice.label}
      type="button"
      class={choice.primary ? 'primary' : ''}
      onClick={() => (choice.asks || choice.confirm ? setOpened(choice.label) : send(choice))}
    >
      {choice.label}
    </button>
  );

  return (
    <div class="choices" ref={root} aria-busy={isBusy}>
      {form ? (
        <form
          onKeyDown={onKeyDown}
          onSubmit={(event) => {
            event.preventDefault();
            void send(form);
          }}
        >
          {form.confirm && <span>{form.confirm}</span>}
          {form.asks && (
            <textarea
              rows={1}
              aria-label={form.asks}
              placeholder={form.asks}
              required={!form.optional}
              value={text}
              onInput={(event) => setText(event.currentTarget.value)}
            />
          )}
          <button type="submit" class="primary">
            {form.label}
          </button>
          {opened ? (
            <button type="button" onClick={close}>
              Back
            </button>
          ) : (
            choices.slice(1).map(button)
          )}
        </form>
      ) : (
        choices.map(button)
      )}
      {problem && (
        <p class="problem" role="alert">
          <Sentence text={problem} />
        </p>
      )}
    </div>
  );
}
