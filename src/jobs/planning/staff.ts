import { z } from 'zod';
import { liveHosts } from '../../actors/peers.js';
import { installedAgents, noAgentError, resolveAgent } from '../../agents/choose.js';
import { loadAgent } from '../../agents/registry.js';
import { TroupeError } from '../../common/errors.js';
import { isProgramName } from '../../contract/agent-kinds.js';
import type { Contract, MemberSettings, Settings } from '../../contract/model.js';
import { afterMoves, type Moves } from '../../contract/paths/holders.js';
import { onlyAsked, remoteNames } from '../../contract/remote-members.js';
import { warnOfPrice } from '../../contract/team-limits.js';
import { chainOf } from '../../machines/fallback.js';
import { ownerAgent, reviewerAgent, workerAgent } from '../../machines/staffing.js';
import { enrolRemotes, lookAtCards } from '../../session/remote-members.js';
import type { Runtime } from '../shared/runtime.js';
import { warnOnce } from '../shared/team-limits.js';

const ANSWER_TIMEOUT_MS = 35_000;
const agentAnswerSchema = z.object({ name: z.string().optional() });

/** Fills in the team's members and the default agent, and makes sure before any work that each agent can be used. */
export async function staff(runtime: Runtime, contract: Contract, agent?: string): Promise<Contract> {
  await runtime.sandboxes.require(contract.settings);
  // No work waits for a card. What it says is there for the next plan.
  void lookAtCards(runtime.session, await enrolRemotes(runtime.session));
  const members = withRoster(contract.settings.members, await runtime.roster.list());
  let settings: Settings = { ...contract.settings, members, defaultAgent: agent ?? contract.settings.defaultAgent };
  refuseRemotes(contract, settings, agent);
  if (agent !== undefined) resolveAgent(agent, settings);
  const work = unstaffed(contract, settings);
  if (work) settings = { ...settings, defaultAgent: await defaultAgent(runtime, settings, work) };

  const names = contract.tasks.flatMap((task) => {
    const writers = [workerAgent(task, settings), ownerAgent(task, settings)];
    return [...writers, reviewerAgent(task, settings, writers.some(Boolean))];
  });
  await Promise.all([...new Set(names)].map((name) => name && requireReady(runtime, name, settings)));
  // A contract with no tasks is a goal's, which the default agent is to plan.
  const used = new Set(contract.tasks.length > 0 ? names : [settings.defaultAgent]);
  const fallbacks = new Set([...used].flatMap((name) => (name ? chainOf(name, settings) : [])));
  await Promise.all([...fallbacks].map((name) => used.has(name) || warnIfUnready(runtime, name, settings)));
  return { ...contract, settings };
}

/** For work that no contract's reading has seen, such as a delegation's. */
function refuseRemotes({ tasks }: Contract, { members, agents }: Settings, agent = ''): void {
  const remote = remoteNames(members);
  const isAgent = Object.hasOwn(agents, agent) || isProgramName(agent);
  const name = [...tasks.map(({ owner }) => owner), ...(isAgent ? [] : [agent])].find((each) => remote.has(each));
  if (name !== undefined)
    throw new TroupeError('bad-argument', `${onlyAsked(name)}. Give the work to another, or use \`troupe ask\`.`);
}

/** Work can do without a fallback, by waiting. */
async function warnIfUnready(runtime: Runtime, name: string, settings: Settings): Promise<void> {
  const problem = await problemOf(runtime, name, settings);
  if (problem)
    runtime.session.notify(`warning: The fallback ${name} cannot be used, and will be passed over. ${problem}`);
}

/** The first work that needs an agent and is given none, in words. */
function unstaffed({ tasks }: Contract, settings: Settings): string | undefined {
  const task = tasks.find((each) => each.worker.type === 'agent' && !workerAgent(each, settings));
  if (task) return `The task ${task.id}`;
  return settings.review === true && tasks.some((each) => !reviewerAgent(each, settings, true)) ? 'Review' : undefined;
}

/** The one that the settings name, or else the first that is installed. */
export async function defaultAgent(runtime: Runtime, settings: Settings, work?: string): Promise<string> {
  const { env, session } = runtime;
  if (settings.defaultAgent) return settings.defaultAgent;
  const installed = (await installedAgents(env))[0] ?? (await agentElsewhere(runtime, settings));
  if (!installed) throw noAgentError(work);
  session.notify(
    `Using ${installed}, the first agent that is installed. To choose another, set default_agent or pass --agent.`,
  );
  return installed;
}

export async function requireReady(runtime: Runtime, name: string, settings: Settings): Promise<void> {
  const problem = await problemOf(runtime, name, settings);
  if (problem) throw new TroupeError('agent-not-ready', `The agent ${name} cannot be used. ${problem}`);
}

/** Why no host can call it. Anything less is said as a warning. */
async function problemOf(runtime: Runtime, name: string, settings: Settings): Promise<string | undefined> {
  const { env, session } = runtime;
  const agent = resolveAgent(name, settings);
  const readiness = await (await loadAgent(agent.use)).probe(agent, env);
  const unpriced = warnOfPrice(name, agent, settings);
  if (unpriced) warnOnce(session, unpriced);
  if (!readiness.ready) return (await agentElsewhere(runtime, settings, name)) ? undefined : readiness.problem;
  if (readiness.warning) session.notify(readiness.warning);
  return undefined;
}

/** What the settings say of a member wins; what they leave out, the roster fills in. */
export function withRoster(named: MemberSettings[], roster: (MemberSettings & Moves)[]): MemberSettings[] {
  const moves = new Map(roster.map((entry) => [entry.name, entry]));
  const members = new Map<string, MemberSettings>();
  for (const { name, domain, paths, agent, isRemote } of [...roster, ...named]) {
    const known = members.get(name);
    members.set(name, {
      name,
      domain: domain ?? known?.domain,
      paths: afterMoves(paths.length > 0 ? paths : (known?.paths ?? []), moves.get(name)),
      agent: agent ?? known?.agent,
      ...(isRemote && { isRemote }),
    });
  }
  const isNamed = new Set(named.map(({ name }) => name));
  return [...members.values()].filter(
    ({ name, paths, agent, isRemote }) => isNamed.has(name) || isRemote || paths.length > 0 || agent !== undefined,
  );
}

/** The agent's name, if a serving host can call it. With no name, the first agent that such a host has installed. */
async function agentElsewhere(runtime: Runtime, settings: Settings, name?: string): Promise<string | undefined> {
  const { bus } = runtime.session;
  const question = { name, settings: runtime.keys.withhold('question', settings) };
  const replies = await Promise.all(
    (await liveHosts(bus))
      .filter(({ serving }) => serving)
      .map(({ id }) => bus.services.ask(`${id}.agent`, question, agentAnswerSchema, ANSWER_TIMEOUT_MS)),
  );
  return replies.flatMap((reply) => ('answer' in reply && reply.answer.name) || [])[0];
}
