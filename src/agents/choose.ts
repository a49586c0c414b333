import { TroupeError } from '../common/errors.js';
import { didYouMean } from '../common/nearest.js';
import { isProgramName, programNames, programs } from '../contract/agent-kinds.js';
import type { AgentSettings, Settings } from '../contract/model.js';
import type { Environment } from '../system/process.js';
import { isInstalled } from './programs/find-program.js';

export function resolveAgent(name: string, settings: Settings): AgentSettings {
  const configured = Object.hasOwn(settings.agents, name) ? settings.agents[name] : undefined;
  if (configured) return configured;
  if (isProgramName(name)) return { use: name, args: [], env: {} };
  const known = new Set([...Object.keys(settings.agents), ...programNames]);
  throw new TroupeError(
    'unknown-agent',
    `There is no agent named ${JSON.stringify(name)}.${didYouMean(name, known)} ` +
      `Use one of ${[...known].join(', ')}, or add it under \`agents\` in troupe.yaml.`,
  );
}

/** The agents that work by name and are on the PATH, in the order of preference. */
export async function installedAgents(env: Environment): Promise<string[]> {
  const installed = await Promise.all(programNames.map((name) => isInstalled(name, env)));
  return programNames.filter((_, index) => installed[index]);
}

export function noAgentError(work = 'This work'): TroupeError {
  return new TroupeError(
    'no-agent',
    [
      `${work} needs a coding agent, and none is on the PATH. Install one and log in to it:`,
      ...programNames.map((name) => `  npm install -g ${programs[name].package}`),
      'Or describe another agent under `agents` in troupe.yaml, and name it as `default_agent`.',
    ].join('\n'),
  );
}
