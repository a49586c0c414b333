import { resolve } from 'node:path';
import { installedAgents, noAgentError, resolveAgent } from '../agents/choose.js';
import { loadAgent } from '../agents/registry.js';
import { Link } from '../bus/link.js';
import { installedServer } from '../bus/server/binary.js';
import { whatItSurvives } from '../bus/server/config.js';
import { nameSome } from '../common/caps.js';
import { messageOf } from '../common/errors.js';
import { programNames } from '../contract/agent-kinds.js';
import type { Settings } from '../contract/model.js';
import { defaultSettings, readSettings, readSettingsFile } from '../contract/settings.js';
import { whyNoSandbox } from '../sandbox/bubblewrap.js';
import { checkTeamFile, findHome } from '../store/home.js';
import type { Environment } from '../system/process.js';
import { requireRecentGit } from '../workspace/locate.js';
import { openRepository } from '../workspace/repository.js';

/** A `problem` stops work. A `note` need not be acted on. The message of either says what to do. */
export interface Finding {
  name: string;
  status: 'ok' | 'note' | 'problem';
  message: string;
}

type Result = Omit<Finding, 'name'>;

/** Looks at the set-up. It starts no server, installs nothing, writes nothing and spends no token. */
export async function examine(
  dir: string,
  env: Environment,
  chosen: { nats?: string; agent?: string },
): Promise<Finding[]> {
  const home = await findHome(dir).catch(() => undefined);
  const root = home?.root ?? resolve(dir);
  const settings = await readSettings(root).catch(defaultSettings);
  const [agents, remotes, ...others] = await Promise.all([
    examineAgents({ ...settings, defaultAgent: chosen.agent ?? settings.defaultAgent }, env),
    examineRemotes(root, env).catch(() => []),
    finding('node', examineNode),
    finding('git', async () => ok(`Version ${await requireRecentGit()}.`)),
    finding('repository', () => examineRepository(root)),
    finding('server', () => examineServer(chosen.nats || env.TROUPE_NATS_URL, env)),
    finding('settings', () => examineSettings(root)),
    finding('sandbox', () => examineSandbox(settings, env)),
  ]);
  try {
    if (home) checkTeamFile(home);
  } catch (error) {
    others.push({ name: 'team', status: 'problem', message: messageOf(error) });
  }
  return [...others, ...agents, ...remotes];
}

async function examineNode(): Promise<Result> {
  const { node } = process.versions;
  if (node.localeCompare('20.12', 'en', { numeric: true }) >= 0) return ok(`Version ${node}.`);
  return { status: 'problem', message: `Node ${node} is too old. Install 20.12 or later.` };
}

async function examineRepository(root: string): Promise<Result> {
  const repository = await openRepository(root);
  const head = await repository.resolve('HEAD');
  const where = `${repository.root} at ${head.slice(0, 7)}.`;
  if ((await repository.uncommitted()).length === 0) return ok(where);
  return { status: 'note', message: `${where} Workers will not see uncommitted changes. Commit what they need.` };
}

async function examineServer(url: string | undefined, env: Environment): Promise<Result> {
  if (url) {
    await (await Link.open({ url, env, notify: () => {} })).close();
    return ok('The server that was named answers, and has JetStream.');
  }
  const server = await installedServer();
  if (server) {
    const { status, message } = whatItSurvives(server.version);
    return { status, message: `${server.path}, version ${server.version}. ${message}` };
  }
  const message = 'No nats-server is installed. The first run fetches one; offline, name one in TROUPE_NATS_SERVER.';
  return { status: 'note', message };
}

async function examineSettings(root: string): Promise<Result> {
  const { checks, members } = await readSettings(root);
  if (checks.length > 0) return ok(`troupe.yaml is sound. Checks: ${checks.length}. Members: ${members.length}.`);
  const advice = '`troupe init` writes a troupe.yaml with them; in one that exists, list them under `verification`.';
  return { status: 'note', message: `The project's checks are not set, so no change is held to them. ${advice}` };
}

async function examineSandbox({ sandbox }: Settings, env: Environment): Promise<Result> {
  const why = await whyNoSandbox(env);
  if (sandbox) return why ? { status: 'problem', message: why } : ok('It is on.');
  const advice = why ? `${why} Then add` : 'It works here: add';
  const message = `It is off, so workers have your rights. ${advice} \`sandbox: true\` to troupe.yaml.`;
  return { status: 'note', message };
}

/** An agent that cannot be used is a problem only if work would go to it. */
async function examineAgents(settings: Settings, env: Environment): Promise<Finding[]> {
  const { agents, members, review } = settings;
  const defaultAgent = settings.defaultAgent ?? (await installedAgents(env))[0];
  const used = [defaultAgent, review, ...members.map(({ agent }) => agent)].filter((name) => typeof name === 'string');
  const probes = [...new Set([...Object.keys(agents), ...programNames, ...used])].map((name) =>
    finding(`agent ${name}`, async () => {
      const agent = resolveAgent(name, settings);
      const readiness = await (await loadAgent(agent.use)).probe(agent, env);
      const covered = Object.keys(agents).filter((other) => agents[other]?.fallback?.includes(name));
      const asFallback = covered.length > 0 ? ` It is a fallback of ${nameSome(covered)}` : '';
      if (!readiness.ready) {
        const message = readiness.problem + (asFallback && `${asFallback}, and will be passed over.`);
        return { status: used.includes(name) ? 'problem' : 'note', message };
      }
      const role = (name === defaultAgent ? ' It is the default.' : '') + (asFallback && `${asFallback}.`);
      if (readiness.warning) return { status: 'note', message: readiness.warning + role };
      return ok(`${readiness.version ? `Version ${readiness.version}` : 'Ready'}.${role}`);
    }),
  );
  const lack: Finding = { name: 'default agent', status: 'problem', message: noAgentError().message };
  return [...(await Promise.all(probes)), ...(defaultAgent ? [] : [lack])];
}

/** Reads each remote member's card, with its token. No message is sent. */
async function examineRemotes(root: string, env: Environment): Promise<Finding[]> {
  const { remotes, errors } = await readSettingsFile(root);
  const looks = (errors.length > 0 ? [] : remotes).map((remote) =>
    finding(`remote agent ${remote.name}`, async () => {
      const { lookAtCard } = await import('../agents/a2a/connect.js');
      const { description = '', problem } = await lookAtCard({ remote, env, signal: new AbortController().signal });
      return problem
        ? { status: 'problem', message: problem }
        : ok(`${remote.url} offers A2A 1.0. ${description}`.trim());
    }),
  );
  return Promise.all(looks);
}

async function finding(name: string, look: () => Promise<Result>): Promise<Finding> {
  return {
    name,
    ...(await look().catch((error: unknown) => ({ status: 'problem' as const, message: messageOf(error) }))),
  };
}

function ok(message: string): Result {
  return { status: 'ok', message };
}
