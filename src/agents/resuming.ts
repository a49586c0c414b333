import { tokensOf } from '../common/usage.js';
import type { AgentCall, AgentOutcome, Tell } from './agent.js';
import { isMalformedCall } from './provider-fault.js';

/**
 * Goes on in the call's conversation, if it has one. Programs have no common way to say that one is lost, damaged or
 * too long, so any fault of that kind before the model's first answer leads to a new one, with the whole prompt.
 */
export async function resumeOrBegin(
  call: AgentCall,
  make: (call: AgentCall) => Promise<AgentOutcome>,
): Promise<AgentOutcome> {
  const { keep } = call;
  if (!keep?.resume) return make(call);
  const told: string[] = [];
  let listener: Tell | undefined;
  let hasAnswered = false;
  const tell: Tell = async (text) => {
    const isTaken = (await listener?.(text)) ?? false;
    if (isTaken) told.push(text);
    return isTaken;
  };
  const onListening = (next: Tell): void => {
    const isFirst = !listener;
    listener = next;
    if (isFirst) call.onListening?.(tell);
  };
  const resumed = await make({
    ...call,
    prompt: keep.resume.prompt,
    onListening: call.onListening && onListening,
    onActivity(activity) {
      hasAnswered = true;
      call.onActivity?.(activity);
    },
  });
  const { ending } = resumed;
  // A malformed tool call is an answer too.
  const isLost = ending.kind === 'rejected' || (ending.kind === 'failed' && !isMalformedCall(ending.message));
  if (!isLost || hasAnswered || tokensOf(resumed.usage) > 0) return resumed;
  return make({
    ...call,
    prompt: [call.prompt, ...told].join('\n\n'),
    keep: { ...keep, resume: undefined },
    onListening: call.onListening && onListening,
  });
}

/** From the dollars of a whole conversation. A total below what was counted before has begun again from nothing. */
export function costOfCall(total: number, { keep }: AgentCall): number {
  const counted = keep?.resume?.spent.usd ?? 0;
  return total < counted ? total : total - counted;
}
