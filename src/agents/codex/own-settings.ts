import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import type { Environment } from '../../system/process.js';
import type { AgentCall } from '../agent.js';

const settingsSchema = z.object({
  default_permissions: z.string().optional(),
  sandbox_workspace_write: z.object({ writable_roots: z.array(z.string()).optional() }).optional(),
  projects: z.record(z.string(), z.object({ trust_level: z.string().optional() })).optional(),
});

export interface OwnSettings {
  /** Codex follows a project's rules and settings only in a folder that the user has trusted, by its path. */
  trust?: string;
  /** Whether the user has chosen a permission profile of their own. Any `sandbox_mode` would put it out of force. */
  hasProfile: boolean;
  /** The other folders in which the user lets its sandbox write. */
  writable: string[];
}

export async function ownSettings({ cwd, checkouts, env }: AgentCall): Promise<OwnSettings> {
  const user = await settingsIn(settingsFile(env));
  const trust = checkouts.map((dir) => user.projects?.[dir]?.trust_level).find(Boolean);
  const project = trust === 'trusted' ? await settingsIn(join(cwd, '.codex', 'config.toml')) : {};
  const profile = project.default_permissions ?? user.default_permissions;
  const writable =
    project.sandbox_workspace_write?.writable_roots ?? user.sandbox_workspace_write?.writable_roots ?? [];
  return { trust, hasProfile: profile !== undefined && !profile.startsWith(':'), writable };
}

export function settingsFile(env: Environment): string {
  return join(env.CODEX_HOME || join(env.HOME || homedir(), '.codex'), 'config.toml');
}

/** Codex itself refuses a faulty file, and says why. */
function settingsIn(file: string): Promise<z.infer<typeof settingsSchema>> {
  return readFile(file)
    .then((bytes) => settingsSchema.parse(parse(new TextDecoder().decode(bytes))))
    .catch(() => ({}));
}
