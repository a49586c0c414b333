import type { Tool } from '../../agents/agent.js';
import { type OnSign, ToolCalls } from '../../agents/signs.js';
import { messageOf } from '../../common/errors.js';
import type { AgentSettings } from '../../contract/model.js';
import { after, newVigil, patienceOf, stallIn } from '../../machines/vigil.js';

const TICK_MS = 1000;

export interface StallWatch {
  /** Absent for an agent that is not watched. */
  onSign?: OnSign;
  /** The same Troupe tool, whose calls count as life for as long as they take. */
  watched(tool: Tool): Tool;
  stop(): void;
}

/** Watches one start of an agent, and calls `onStall` at most once. */
export function watchForStall(agent: AgentSettings, onStall: (what: string) => void): StallWatch {
  const patienceMs = patienceOf(agent);
  if (patienceMs === false) return { watched: (tool) => tool, stop() {} };
  let vigil = newVigil(patienceMs);
  let isOver = false;
  const stop = (): void => {
    isOver = true;
    clearInterval(timer);
  };
  const onSign: OnSign = (sign) => {
    if (isOver) return;
    vigil = after(vigil, sign);
    const what = stallIn(vigil);
    if (!what) return;
    stop();
    onStall(what);
  };
  // A tick counts the same however late it comes, so the time for which the machine slept is no silence.
  const ms = Math.min(TICK_MS, patienceMs / 10);
  const timer = setInterval(() => onSign({ kind: 'passed', ms }), ms).unref();

  // Any agent but a command tells of these calls itself, and each must count as one step.
  const calls = new ToolCalls((sign) =>
    onSign(sign.kind === 'ended' && agent.use !== 'command' ? { ...sign, deed: undefined } : sign),
  );
  let count = 0;
  const watched = (tool: Tool): Tool => ({
    ...tool,
    async call(input) {
      const id = `troupe ${++count}`;
      calls.began(id, tool.name, input);
      const result = tool.call(input);
      calls.ended(id, await result.catch(messageOf));
      return result;
    },
  });
  return { onSign, watched, stop };
}
