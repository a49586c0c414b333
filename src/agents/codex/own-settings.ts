import { join } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { homeOf } from '../../system/folders.js';
import type { Environment } from '../../system/process.js';
import { textAt } from '../../workspace/files.js';
import type { AgentCall } from '../agent.js';
import { textLeftIn } from '../sandboxed/left-files.js';

const settingsSchema = z.object({
  sandbox_mode: z.string().optional(),
  approval_policy: z.string().optional().catch(undefined),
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

export function ownSettings({ cwd, checkouts, env }: AgentCall): OwnSettings {
  const user = settingsIn(textAt(settingsFile(env)));
  const trust = checkouts.map((dir) => user.projects?.[dir]?.trust_level).find(Boolean);
  const project = trust === 'trusted' ? settingsIn(textLeftIn(cwd, '.codex/config.toml')) : {};
  const profile = project.default_permissions ?? user.default_permissions;
  const writable =
    project.sandbox_workspace_write?.writable_roots ?? user.sandbox_workspace_write?.writable_roots ?? [];
  return { trust, hasProfile: profile !== undefined && !profile.startsWith(':'), writable };
}

/** What a conversation that the user began would have. */
export function usersPermissions(env: Environment): Record<string, string> {
  const {
    default_permissions,
    sandbox_mode = 'workspace-write',
    approval_policy = 'on-request',
  } = settingsIn(textAt(settingsFile(env)));
  return { approval_policy, ...(default_permissions ? { default_permissions } : { sandbox_mode }) };
}

export function settingsFile(env: Environment): string {
  return join(env.CODEX_HOME || join(homeOf(env), '.codex'), 'config.toml');
}

function settingsIn(text = ''): z.infer<typeof settingsSchema> {
  return tomlOf(settingsSchema, text) ?? {};
}

/** Undefined for what is faulty. Codex itself refuses such a file, and says why. */
export function tomlOf<T>(schema: z.ZodType<T>, text: string): T | undefined {
  try {
    return schema.parse(parse(text.replace(/^\uFEFF/, '')));
  } catch {
    return undefined;
  }
}
