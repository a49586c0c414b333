// Sends an act so that it happens once, and sees to it that the person learns how it went.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Acted, ActName, ActResult, PageAction } from '../acts/index.js';
import { connection } from './connection.js';
import { keep, kept } from './kept.js';
import { address, NoAnswer, PATIENCE_MS, Refusal, request } from './requests.js';
import { shared, useShared } from './shared.js';

/** What a person is told about an act of theirs. */
export interface Notice {
  /** It was refused, or had no answer. */
  isMishap?: boolean;
  /** What they pressed. */
  label?: string;
  message: string;
  /** What they wrote. */
  text?: string;
}

export interface Acting {
  /** Resolves with nothing if the act was refused or had no answer, and `problem` then says why. */
  send<Name extends ActName>(
    act: PageAction<Name> & { act: Name },
    pressed?: Pick<Notice, 'label' | 'text'>,
    /** Names the field that `pressed.text` is from, if that outlives what the act names. */
    field?: string,
    /** It may take minutes, so the page waits for as long as it is connected. */
    isLong?: boolean,
  ): Promise<Acted<ActResult<Name>> | undefined>;
  isBusy: boolean;
  problem?: string;
  /** The server wants a second thought about the last act. To send that act again is to confirm it. */
  warning?: string;
  dismiss(): void;
}

/** The team's warnings, and the mishaps whose buttons have left the page. */
export const notices = shared<Notice[]>([]);

const ASK_AGAIN_MS = 1000;
const SLOW = 'No answer yet. The server may still be at it.';
const REPEATED = 'It had arrived the first time, and was not done again.';
const UNSENT = 'It needed a confirmation, so nothing was done.';
const UNANSWERED = 'No answer came, so this may or may not have arrived. Send it again: it will not happen twice.';

export function useAct(): Acting {
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const [asked, setAsked] = useState<{ about: string; warnings: string[] }>();
  const state = useRef<{ isBusy?: boolean; isGone?: boolean; mishap?: Notice }>({}).current;
  const show = (mishap?: Notice): void => {
    state.mishap = mishap;
    setProblem(mishap?.message);
    if (mishap && state.isGone) tell({ ...mishap, isMishap: true });
  };
  useLayoutEffect(
    () => () => {
      state.isGone = true;
      show(state.mishap);
    },
    [],
  );
  const send: Acting['send'] = async (act, pressed, field, isLong) => {
    if (state.isBusy) return undefined;
    state.isBusy = true;
    setBusy(true);
    show();
    const slow = setTimeout(() => setProblem(SLOW), PATIENCE_MS.slow);
    const about = JSON.stringify(act);
    const confirmed = asked?.about === about ? asked.warnings : [];
    try {
      const ask = (): Promise<Acted<ActResult<typeof act.act>>> =>
        sendOnce(act, confirmed, field && [field, pressed?.text]);
      const acted = await (isLong ? untilAnswered(ask) : ask());
      setAsked(undefined);
      show();
      if (acted.repeated) tell({ label: pressed?.label, message: REPEATED });
      for (const message of acted.notices) tell({ message });
      return acted;
    } catch (error) {
      const { message } = error as Error;
      const isAsked = error instanceof Refusal && error.code === 'unconfirmed';
      if (!(error instanceof NoAnswer)) setAsked(isAsked ? { about, warnings: [...confirmed, message] } : undefined);
      if (isAsked && !state.isGone) show();
      else show({ ...pressed, message: error instanceof NoAnswer ? UNANSWERED : isAsked ? UNSENT : message });
      return undefined;
    } finally {
      clearTimeout(slow);
      state.isBusy = false;
      setBusy(false);
    }
  };
  const dismiss = (): void => {
    setAsked(undefined);
    show();
  };
  return { send, isBusy, problem, warning: asked?.warnings.at(-1), dismiss };
}

export function tell(notice: Notice): void {
  const others = notices.get().filter(({ message, text }) => message !== notice.message || text !== notice.text);
  notices.set([...others, notice]);
}

/** Whether an act could reach the server, from a page that is up to date. */
export function useCanAct(): boolean {
  return useShared(connection) === 'live';
}

/** An act may outlast any request. Sent again under its id, it only waits for the first one's outcome. */
async function untilAnswered<Result>(ask: () => Promise<Acted<Result>>): Promise<Acted<Result>> {
  for (let isFirst = true; ; isFirst = false) {
    try {
      const acted = await ask();
      return isFirst ? acted : { ...acted, repeated: undefined };
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_MS));
      if (connection.get() !== 'live') throw error;
    }
  }
}

/**
 * Until an answer has come, the same act has the same id, in any tab and after a reload. With `words` it is the same
 * act as long as those are, and goes again as it first went, though the page now shows a later attempt or plan.
 */
async function sendOnce<Result>(act: { act: string }, confirmed: string[], words?: unknown): Promise<Acted<Result>> {
  const sum = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(JSON.stringify(words ?? act)));
  const key = `unanswered ${new Uint32Array(sum).join('-')}`;
  const first = kept(key) || JSON.stringify({ ...(words ? act : {}), id: crypto.randomUUID() });
  keep(key, first);
  const init = { method: 'POST', body: JSON.stringify({ ...act, ...JSON.parse(first), confirmed }) };
  try {
    const acted = await request<Acted<Result>>(address('api/act', { act: act.act }), init);
    keep(key, '');
    return acted;
  } catch (error) {
    // A refused token says nothing of an earlier sending.
    if (error instanceof Refusal && error.status !== 401) keep(key, '');
    throw error;
  }
}
