import { installedAgents } from '../../agents/choose.js';
import type { Settings } from '../../contract/model.js';
import { readSettings } from '../../contract/settings.js';
import type { Plan } from '../../machines/plan.js';
import type { Letter } from '../../machines/talk/letter.js';
import { listRuns, readRun } from '../../store/journal.js';
import type { Runtime } from '../shared/runtime.js';

/** What a member thinks with. */
export interface Mind {
  settings: Settings;
  /** Undefined where none is named or installed. */
  agent?: string;
  /** The plan that its settings come from, if any do. */
  plan?: Plan;
}

/** A run's settings for a letter that serves it. Otherwise `troupe.yaml`, or if that names no agent, the latest run's agents. */
export async function mindOf(runtime: Runtime, member: string, letter: Letter): Promise<Mind> {
  const { session, plans, roster } = runtime;
  let plan = letter.serves && (await plans.get(letter.serves.plan));
  let settings = plan?.settings ?? (await readSettings(session.home.root));
  const own = settings.members.find(({ name }) => name === member)?.agent ?? (await roster.get(member))?.agent;
  const named = own ?? letter.agent ?? settings.defaultAgent ?? letter.serves?.agent;
  if (!plan && (named === undefined || !Object.hasOwn(settings.agents, named))) {
    plan = await latestPlan(runtime);
    const { agents, defaultAgent } = plan?.settings ?? {};
    settings = {
      ...settings,
      agents: { ...agents, ...settings.agents },
      defaultAgent: settings.defaultAgent ?? defaultAgent,
    };
  }
  return { settings, plan, agent: named ?? settings.defaultAgent ?? (await installedAgents(runtime.env))[0] };
}

async function latestPlan({ session: { bus }, plans }: Runtime): Promise<Plan | undefined> {
  const run = (await listRuns(bus)).at(-1);
  return run === undefined ? undefined : plans.get((await readRun(bus, run)).plan);
}
