// Buttons and forms that steer the team.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { PageAction } from '../../acts/index.js';
import { tell, useAct, useCanAct } from '../acting.js';
import { draftAt, useDraft } from '../drafts.js';
import { Advice } from './parts.js';
import { isAimed, keepSteady } from './steady.js';

export interface Choice {
  label: string;
  primary?: boolean;
  /** What cannot be undone about it, said before anything is sent. It may depend on the text. */
  confirm?: string | ((text: string | undefined) => string | undefined);
  /** The label of a field for text that goes with it. */
  asks?: string;
  optional?: boolean;
  /** The key of that text's draft. By default it belongs to this very act, and so to the wait that the act names. */
  draft?: string;
  /** Said until the answer comes, for an act that may take minutes. */
  meanwhile?: string;
  /** It is also called with no text, to tell one choice from another. */
  act(text: string | undefined): PageAction;
  /** Gets the act's result, once it was taken. */
  onDone?(result: unknown): void;
}

const GONE = 'What you were writing to is no longer here, so nothing was sent.';

interface ChoicesProps {
  choices: Choice[];
  /** The first one's field is open from the start. */
  open?: boolean;
}

/** A row of buttons. One that needs text or a second thought opens a form in their place. */
export function Choices({ choices, open = false }: ChoicesProps): VNode {
  const { send, isBusy, problem, dismiss, warning: serversWarning } = useAct();
  const canAct = useCanAct();
  const [opened, setOpened] = useState(() => choices.slice(open ? 1 : 0).find(hasDraft));
  const [confirming, setConfirming] = useState<string>();
  const root = useRef<HTMLDivElement>(null);
  const focusNext = useRef<string>(undefined);
  // A form does not outlive the thing that it was opened for.
  const sent = useRef<Choice>(undefined);
  const inHand = opened ?? (serversWarning ? sent.current : undefined);
  const picked = inHand && choices.find((choice) => draftKeyOf(choice) === draftKeyOf(inHand));
  const form = picked ?? (open ? choices[0] : undefined);
  const key = form ? draftKeyOf(form) : '';
  const [draft, setDraft] = useDraft(key);
  const text = (form?.asks && draft.trim()) || undefined;
  const ownWarning = form && (!form.asks || confirming === meaningOf(form)) ? warningOf(form, text) : undefined;
  const warning = (picked && serversWarning) ?? ownWarning;
  useLayoutEffect(() => {
    if (serversWarning) focusNext.current = '.back';
  }, [serversWarning]);
  useLayoutEffect(() => {
    if (focusNext.current) root.current?.querySelector<HTMLElement>(focusNext.current)?.focus();
    focusNext.current = undefined;
  });

  // The matter may be decided elsewhere while a person writes.
  const typed = useRef<{ text: string; hash: string }>(undefined);
  useLayoutEffect(
    () => () => {
      const { text, hash } = typed.current ?? {};
      if (text?.trim() && hash === location.hash) tell({ label: form?.label, message: GONE, text });
      typed.current = undefined;
    },
    [key],
  );

  const show = (choice: Choice | undefined, focus: string): void => {
    typed.current = undefined;
    setOpened(choice);
    setConfirming(undefined);
    focusNext.current = focus;
  };
  const perform = async (choice: Choice, text?: string): Promise<void> => {
    sent.current = choice;
    typed.current = undefined;
    const isLong = choice.meanwhile !== undefined;
    const acted = await send(choice.act(text), { label: choice.label, text }, text && choice.draft, isLong);
    if (!acted) return;
    // What was typed while it was on its way has not been sent.
    if (text && draftAt(draftKeyOf(choice)).trim() === text) setDraft('');
    setOpened(undefined);
    setConfirming(undefined);
    choice.onDone?.(acted.result);
  };
  const pick = (choice: Choice): void => {
    dismiss();
    // A second press of Enter must not be the confirmation.
    if (choice.asks || warningOf(choice, undefined)) show(choice, choice.asks ? 'textarea' : '.back');
    else void perform(choice);
  };
  const submit = (): void => {
    if (!form || !canAct) return;
    if (form.asks && !form.optional && !text) root.current?.querySelector('textarea')?.focus();
    else if (warning || !warningOf(form, text)) void perform(form, text);
    else {
      setConfirming(meaningOf(form));
      focusNext.current = '.back';
    }
  };
  const back = (): void => {
    dismiss();
    if (warning && form?.asks) show(opened, 'textarea');
    else show(undefined, open ? 'textarea' : `button:nth-of-type(${picked ? choices.indexOf(picked) + 1 : 1})`);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape' && (picked || warning)) {
      event.stopPropagation();
      back();
    }
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    const isInField = event.target instanceof HTMLTextAreaElement;
    if (isInField || event.repeat) event.preventDefault();
    if (isInField && !event.repeat && !warning) submit();
  };
  const button = (choice: Choice): VNode => (
    <ActButton key={meaningOf(choice)} primary={choice.primary} onPress={() => pick(choice)}>
      {choice.label}
    </ActButton>
  );

  return (
    <div class="choices" ref={root} aria-busy={isBusy}>
      {form ? (
        <form key={key} onKeyDown={onKeyDown}>
          {form.asks && (
            <textarea
              rows={1}
              aria-label={form.asks}
              placeholder={form.asks}
              aria-required={!form.optional}
              value={draft}
              onInput={(event) => {
                typed.current = { text: event.currentTarget.value, hash: location.hash };
                setDraft(event.currentTarget.value);
                setConfirming(undefined);
                if (serversWarning) dismiss();
              }}
            />
          )}
          {warning && (
            <span class="warning" role="alert">
              <Advice text={warning} />
            </span>
          )}
          <ActButton key={`${meaningOf(form)} ${warning}`} primary onPress={submit}>
            {form.label}
          </ActButton>
          {picked || warning ? (
            <button type="button" class="back" onClick={(event) => event.detail < 2 && back()}>
              Back
            </button>
          ) : (
            choices.slice(1).map(button)
          )}
        </form>
      ) : (
        choices.map(button)
      )}
      {isBusy && sent.current?.meanwhile ? (
        <p class="muted prose" aria-live="polite">
          {sent.current.meanwhile}
        </p>
      ) : (
        <Problem text={problem} />
      )}
    </div>
  );
}

interface ActButtonProps {
  primary?: boolean;
  disabled?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

/** A button that acts. Give it a `key` that names what it acts on, so that it is a new button when that is replaced. */
export function ActButton({ primary, disabled, onPress, children }: ActButtonProps): VNode {
  const canAct = useCanAct();
  const button = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => (button.current ? keepSteady(button.current) : undefined), []);
  return (
    <button
      ref={button}
      type="button"
      class={primary ? 'acts primary' : 'acts'}
      disabled={disabled || !canAct}
      title={canAct ? undefined : 'The page is not connected.'}
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
      onClick={(event) => isAimed(event) && onPress()}
    >
      {children}
    </button>
  );
}

export function Problem({ text }: { text: string | undefined }): VNode | null {
  return text ? (
    <p class="problem" role="alert">
      <Advice text={text} />
    </p>
  ) : null;
}

function meaningOf(choice: Choice): string {
  return `${choice.label} ${JSON.stringify(choice.act(undefined))}`;
}

function draftKeyOf(choice: Choice): string {
  return choice.draft ?? meaningOf(choice);
}

function hasDraft(choice: Choice): boolean {
  return choice.asks !== undefined && draftAt(draftKeyOf(choice)) !== '';
}

function warningOf({ confirm }: Choice, text: string | undefined): string | undefined {
  return typeof confirm === 'function' ? confirm(text) : confirm;
}
