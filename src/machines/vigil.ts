// When an agent has stalled, judged from the signs that it gives. Time is one of them, so there is no clock here.
import { describeSpan } from '../common/span.js';
import type { AgentKind } from '../contract/agent-kinds.js';
import type { AgentSettings } from '../contract/model.js';

/** The programs say nothing while their model thinks, or writes one long file. */
const PATIENCE_MS = 15 * 60_000;
const PATIENCE_OF: Partial<Record<AgentKind, number | false>> = {
  // Just past its own wait for a silent server, which ends as an outage.
  'openai-compatible': 21 * 60_000,
  // Nothing says that it prints as it works.
  command: false,
};

const MOST_REPEATS = 10;
export const MOST_RESTARTS = 2;

/** A call of a tool that has ended. Two are the same step if their `digest` is. */
export interface Deed {
  tool: string;
  digest: string;
}

export type Sign =
  | { kind: 'life' }
  | { kind: 'began'; id: string }
  /** It need not have begun. With no `deed`, it is not known what was done. */
  | { kind: 'ended'; id: string; deed?: Deed }
  | { kind: 'passed'; ms: number };

export interface Vigil {
  patienceMs: number;
  silentMs: number;
  /** The tools under way. */
  running: readonly string[];
  last?: Deed;
  repeats: number;
}

/** How long an agent may be silent. With `false` it is not watched at all. */
export function patienceOf({ use, stallTimeoutMs }: Pick<AgentSettings, 'use' | 'stallTimeoutMs'>): number | false {
  return stallTimeoutMs ?? PATIENCE_OF[use] ?? PATIENCE_MS;
}

export function newVigil(patienceMs: number): Vigil {
  return { patienceMs, silentMs: 0, running: [], repeats: 0 };
}

export function after(vigil: Vigil, sign: Sign): Vigil {
  if (sign.kind === 'passed')
    return vigil.running.length > 0 ? vigil : { ...vigil, silentMs: vigil.silentMs + sign.ms };
  const alive = { ...vigil, silentMs: 0 };
  if (sign.kind === 'life') return alive;
  const running = vigil.running.filter((id) => id !== sign.id);
  if (sign.kind === 'began') return { ...alive, running: [...running, sign.id] };
  const { deed } = sign;
  if (!deed) return { ...alive, running };
  return { ...alive, running, last: deed, repeats: deed.digest === vigil.last?.digest ? vigil.repeats + 1 : 1 };
}

/** If it has stalled, what it did, in words that follow its name or "you". */
export function stallIn({ patienceMs, silentMs, last, repeats }: Vigil): string | undefined {
  if (last && repeats >= MOST_REPEATS)
    return `called ${last.tool} ${MOST_REPEATS} times in a row with the same input and the same result`;
  return silentMs >= patienceMs ? `showed no sign of life for ${describeSpan(patienceMs, undefined)}` : undefined;
}

/** What follows the latest of one call's `stalls`. A conversation that stalls twice may itself be the cause. */
export function sequelOf(stalls: number, hasSideEffect: boolean): 'go-on' | 'begin-anew' | 'fail' {
  if (hasSideEffect || stalls > MOST_RESTARTS) return 'fail';
  return stalls === 1 ? 'go-on' : 'begin-anew';
}
