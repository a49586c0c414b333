import { bullets, paragraphs, quoted } from '../../contract/manifest/markup.js';
import type { Plan } from '../../machines/plan.js';
import { describeAnswers } from './prompts.js';
import type { Runtime } from './runtime.js';

/** What the person asked for, in their own words. Empty for a run of a contract that they wrote themselves. */
export async function describeAim(runtime: Runtime, plan: Plan, _scratch: string): Promise<string> {
  const { mission } = plan.stored;
  const { aim } = (mission ? await runtime.plans.get(mission.plan) : plan).stored;
  if (!aim) return '';
  return paragraphs(
    aim.goal && quoted(aim.goal),
    aim.answers.length > 0 ? `They answered the planner:\n\n${describeAnswers(aim.answers)}` : '',
    aim.changes.length > 0 ? `They then asked for these changes, the latest last:\n\n${bullets(aim.changes)}` : '',
  );
}
