import { existsSync } from 'node:fs';
import { resolveAgent } from '../../agents/choose.js';
import { TroupeError } from '../../common/errors.js';
import type { AgentSettings, Settings } from '../../contract/model.js';
import type { Session } from '../../session/session.js';
import { secretsOf } from '../../system/redact.js';

const WITHHELD = '[not stored]';

/** An agent's stored settings, less the variables whose keys were withheld. */
export function withoutKeys(agent: AgentSettings): AgentSettings {
  return { ...agent, env: Object.fromEntries(Object.entries(agent.env).filter(([, value]) => value !== WITHHELD)) };
}

/** A key that was written under an agent's `env` is never stored. A later process reads it from where it was written. */
export class AgentKeys {
  private readonly given = new Map<string, Settings>();

  constructor(private readonly session: Session) {}

  /** The settings to store for a run. This process remembers the keys. */
  withhold(run: string, settings: Settings): Settings {
    const isStored = Object.values(settings.agents).some(({ env }) => Object.values(env).includes(WITHHELD));
    if (!isStored) this.given.set(run, settings);
    const without = ({ env, ...agent }: AgentSettings): AgentSettings => {
      const isKey = (name: string): boolean => name === agent.apiKeyEnv || secretsOf({ [name]: env[name] }).length > 0;
      return {
        ...agent,
        env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, isKey(name) ? WITHHELD : value])),
      };
    };
    return {
      ...settings,
      agents: Object.fromEntries(Object.entries(settings.agents).map(([name, agent]) => [name, without(agent)])),
    };
  }

  /** An agent's settings, with its keys. */
  async resolve(
    name: string,
    settings: Settings,
    origin: { run?: string; source?: string } = {},
  ): Promise<AgentSettings> {
    const agent = resolveAgent(name, settings);
    const missing = Object.keys(agent.env).filter((variable) => agent.env[variable] === WITHHELD);
    if (missing.length === 0) return agent;
    const written = (this.given.get(origin.run ?? '') ?? (await this.readAgain(origin.source)))?.agents[name]?.env;
    const keys = missing.map((variable) => {
      const key = written?.[variable] ?? this.session.env[variable];
      if (key !== undefined && key !== WITHHELD) return [variable, key];
      throw new TroupeError(
        'no-key',
        `The agent ${name} needs ${variable}, and keys are not stored. Set it in the environment, then retry.`,
      );
    });
    return { ...agent, env: { ...agent.env, ...Object.fromEntries(keys) } };
  }

  private async readAgain(source: string | undefined): Promise<Settings | undefined> {
    const { root } = this.session.home;
    if (!source || !existsSync(source)) return (await import('../../contract/settings.js')).readSettings(root);
    const reading = await (await import('../../contract/read.js')).readContractFile(source, { root, solo: true });
    return reading.ok ? reading.contract.settings : undefined;
  }
}
