// The settings that hold for every run at once.
import type { AgentSettings, Budget, Settings } from './model.js';
import type { WrittenSettings } from './schema/settings.js';
import { type Fault, fault } from './source/source.js';

/** A contract is one run's, and must not change what the others may do. */
export function teamKeyFaults({ team_concurrency: workers, budget, forge }: WrittenSettings): Fault[] {
  const refuse = (path: string[], own?: string): Fault =>
    fault(
      'schema',
      path,
      `\`${path.join('.')}\` holds for the whole team, so a contract cannot set it`,
      `Move it to troupe.yaml.${own ? ` To limit this run alone, use ${own}.` : ''}`,
    );
  return [
    ...(workers === undefined ? [] : [refuse(['team_concurrency'], '`concurrency`')]),
    ...(budget?.per_day ? [refuse(['budget', 'per_day'], '`budget.tokens` or `budget.usd`')] : []),
    ...(forge ? [refuse(['forge'])] : []),
  ];
}

/** Why an agent's calls do not count against the day's budget. */
export function uncounted(agent: string, unit: keyof Budget, perDay: Budget): string {
  const fact = `${agent} reports no ${unit === 'usd' ? 'cost in dollars' : 'tokens'}, so \`budget.per_day.${unit}\` does not count its calls.`;
  return perDay.tokens === undefined ? `${fact} Set \`budget.per_day.tokens\` too.` : fact;
}

/** The programs that never say what a call cost. Any other agent may or may not. */
const UNPRICED: readonly AgentSettings['use'][] = ['codex', 'gemini'];

/** What can be told before an agent is called. */
export function warnOfPrice(name: string, { use }: AgentSettings, { perDay }: Settings): string | undefined {
  if (perDay?.usd === undefined || perDay.tokens !== undefined || use === 'claude') return undefined;
  if (UNPRICED.includes(use)) return uncounted(name, 'usd', perDay);
  return `${name} counts against \`budget.per_day\` only if it reports its cost in dollars. To be sure of a limit, set \`budget.per_day.tokens\` too.`;
}
