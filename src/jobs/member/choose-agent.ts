import { installedAgents } from '../../agents/choose.js';
import type { Settings } from '../../contract/model.js';
import { readSettings } from '../../contract/settings.js';
import type { Plan } from '../../machines/plan.js';
import type { Letter } from '../../machines/talk/letter.js';
import { latestRun, readRun } from '../../store/journal.js';
import type { Runtime } from '../shared/runtime.js';

type Sources = Pick<Runtime, 'session' | 'plans' | 'env'>;

/**
 * A run's settings for a letter that serves it. Otherwise `troupe.yaml`, or if that names no agent, the latest run's
 * agents. With no `member`, the agent of any that names none.
 */
export async function chooseAgent(
  sources: Sources,
  member: string | undefined,
  letter: Pick<Letter, 'agent' | 'serves'>,
): Promise<{ settings: Settings; plan?: Plan; agent?: string }> {
  const { session, plans } = sources;
  let plan = letter.serves && (await plans.get(letter.serves.plan));
  let settings = plan?.settings ?? (await readSettings(session.home.root));
  const own =
    member &&
    (settings.members.find(({ name }) => name === member)?.agent ?? (await session.roster.get(member))?.agent);
  const named = own ?? letter.agent ?? settings.defaultAgent ?? letter.serves?.agent;
  if (!plan && (named === undefined || !Object.hasOwn(settings.agents, named))) {
    plan = await latestPlan(sources);
    const { agents, defaultAgent } = plan?.settings ?? {};
    settings = {
      ...settings,
      agents: { ...agents, ...settings.agents },
      defaultAgent: settings.defaultAgent ?? defaultAgent,
    };
  }
  return { settings, plan, agent: named ?? settings.defaultAgent ?? (await installedAgents(sources.env))[0] };
}

async function latestPlan({ session: { bus }, plans }: Sources): Promise<Plan | undefined> {
  const run = await latestRun(bus);
  return run === undefined ? undefined : plans.get((await readRun(bus, run)).plan);
}
