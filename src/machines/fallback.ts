// Which agent of a chain makes a call. Tasks, goals and members all choose in this way.
import { z } from 'zod';
import { clip, LONGEST } from '../common/caps.js';
import type { Settings } from '../contract/model.js';

/** `why` says what keeps those before it in the chain from working, and is absent for the first. */
export const choiceSchema = z.object({ agent: z.string(), why: z.string().optional() });
export type Choice = z.infer<typeof choiceSchema>;

/** The fallbacks that one piece of work has found to be of no use, each with the reason. */
export const unusableSchema = z.array(z.object({ agent: z.string(), why: z.string() }));
export type Unusable = z.infer<typeof unusableSchema>;

/** A call that goes to another agent than the last one in its role did, or than the settings name first. */
export const agentChangeSchema = z.object({ role: z.string(), from: z.string(), to: z.string(), reason: z.string() });
export type AgentChange = z.infer<typeof agentChangeSchema>;

/** The agent, then each of its fallbacks followed by that one's own, each name once. */
export function chainOf(name: string, { agents }: Pick<Settings, 'agents'>): string[] {
  const chain = new Set<string>();
  const left = [name];
  for (let next = left.pop(); next !== undefined; next = left.pop()) {
    if (chain.has(next)) continue;
    chain.add(next);
    left.push(...(agents[next]?.fallback ?? []).toReversed());
  }
  return [...chain];
}

/** Those who may make `first`'s calls. The named reviewer is the last resort, since it would then judge its own work. */
export function chainFor(first: string, settings: Settings, unusable: Unusable = []): string[] {
  const fallbacks = chainOf(first, settings)
    .slice(1)
    .filter((name) => !unusable.some(({ agent }) => agent === name));
  return [first, ...withLast(fallbacks, typeof settings.review === 'string' ? [settings.review] : [])];
}

/** The same agents, with those of `last` at the end, in that order. */
export function withLast(chain: readonly string[], last: readonly string[]): string[] {
  return [...chain.filter((name) => !last.includes(name)), ...last.filter((name) => chain.includes(name))];
}

/** The first that is not paused, if there is one. `pauseOf` says in a sentence that an agent is, and why. */
export function choose(chain: readonly string[], pauseOf: (agent: string) => string | undefined): Choice | undefined {
  const pauses: string[] = [];
  for (const agent of chain) {
    const pause = pauseOf(agent);
    if (pause === undefined) return pauses.length > 0 ? { agent, why: inOne(pauses) } : { agent };
    pauses.push(pause);
  }
  return undefined;
}

/** What ends a fallback's call for good need not end the work, which the first agent may yet do. */
export function passOver(unusable: Unusable = [], agent: string, reason = ''): Unusable {
  const cause = reason.startsWith(`${agent}: `) ? reason.slice(agent.length + 2) : reason;
  return [...unusable, { agent, why: `${agent} could not take over: ${clip(cause, LONGEST.excerpt)}` }];
}

/** A reason, and after it why each fallback is passed over. */
export function withUnusable(reason: string | undefined, unusable: Unusable = []): string {
  return inOne([...(reason ? [reason] : []), ...unusable.map(({ why }) => why)]);
}

/** Undefined where `next` is the agent that made the `last` call. */
export function changeOf(role: string, last: string, next: Choice, unusable?: Unusable): AgentChange | undefined {
  if (next.agent === last) return undefined;
  return { role, from: last, to: next.agent, reason: withUnusable(next.why, unusable) || 'Its pause has ended.' };
}

/** What a job asks of its host. `jobs/abilities.ts` reads it. */
export function needOf(plan: string, agent: string, standsIn: boolean): string {
  return `${standsIn ? 'fallback' : 'agent'} ${plan} ${agent}`;
}

function inOne(sentences: readonly string[]): string {
  return clip(sentences.join(' '), LONGEST.sentence);
}
