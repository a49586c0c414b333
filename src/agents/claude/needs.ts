import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { type Access, joinAccess } from '../../common/access.js';
import { homeOf } from '../../system/folders.js';
import type { Environment } from '../../system/process.js';
import type { NeedsOf } from '../agent.js';
import { azure, bedrock, vertex } from '../sandboxed/clouds.js';
import { given, isOn, obeyedIn, settingsAt, settingsOf, valuesOf, variablesLike } from '../sandboxed/needs.js';

const API = 'api.anthropic.com';
const REFRESHES_LOGINS = 'platform.claude.com';
const LOGIN = '.credentials.json';
const MANAGED_SETTINGS = '/etc/claude-code/managed-settings.json';
const OWN_VARIABLE =
  /^(ANTHROPIC_(?!ADMIN)|CLAUDE_|DISABLE_|MAX_\w+_TOKENS$|API_TIMEOUT_MS$|BASH_\w+_(MS|LENGTH)$|USE_BUILTIN_)/;

const settingsSchema = z.object({ env: z.record(z.string(), z.coerce.string()) });
const loginSchema = z.object({ claudeAiOauth: z.object({ refreshToken: z.string().min(1) }) });
/** It may hold a key. Its projects' history and its MCP servers are left out. */
const stateSchema = z.looseObject({}).transform(({ projects: _projects, mcpServers: _servers, ...rest }) => rest);

export function claudeFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(homeOf(env), '.claude');
}

export function canRefresh(env: Environment): boolean {
  return settingsAt(loginSchema, join(claudeFolder(env), LOGIN)) !== undefined;
}

export const needs: NeedsOf = (settings, { env, checkouts }) => {
  const path = claudeFolder(env);
  const ofProject = checkouts.flatMap((dir) =>
    ['json', 'local.json'].map((end) => join(dir, `.claude/settings.${end}`)),
  );
  const layers = [
    ...[join(path, 'settings.json'), ...ofProject.slice(0, 2)].map((file) => settingsAt(settingsSchema, file)),
    ...valuesOf(settings, '--settings').map((each) =>
      (isAbsolute(each) ? settingsAt : settingsOf)(settingsSchema, each),
    ),
    settingsAt(settingsSchema, MANAGED_SETTINGS),
  ];
  const chosen: Environment = Object.assign({}, env, ...layers.map((layer) => layer?.env));
  const cloud = cloudOf(chosen);
  const hasLogin = !cloud && existsSync(join(path, LOGIN));
  const state = settingsAt(stateSchema, join(env.CLAUDE_CONFIG_DIR || homeOf(env), '.claude.json'));
  return {
    access: joinAccess(cloud, {
      read: [
        ...obeyedIn(path, /^(settings(\.local)?\.json|output-styles|local)$/),
        ...valuesOf(settings, '--settings').filter((each) => isAbsolute(each)),
      ],
      env: variablesLike(env, OWN_VARIABLE),
      network: given(
        ...variablesLike(chosen, /^ANTHROPIC_\w*BASE_URL$/).map((name) => chosen[name]),
        (hasLogin || !(cloud || chosen.ANTHROPIC_BASE_URL)) && API,
        hasLogin && REFRESHES_LOGINS,
      ),
    }),
    // With its folder named, it keeps .claude.json in there too.
    env: { CLAUDE_CONFIG_DIR: path, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    needlessHosts: [API],
    folder: {
      path,
      copies: state && { '.claude.json': JSON.stringify(state) },
      login: hasLogin ? { name: LOGIN, entries: ['claudeAiOauth'] } : undefined,
      conversations: 'projects',
    },
  };
};

function cloudOf(env: Environment): Access | undefined {
  if (isOn(env.CLAUDE_CODE_USE_BEDROCK) || isOn(env.CLAUDE_CODE_USE_MANTLE)) return bedrock(env);
  if (isOn(env.CLAUDE_CODE_USE_FOUNDRY)) return azure(env, env.ANTHROPIC_FOUNDRY_RESOURCE);
  const regions = variablesLike(env, /^VERTEX_REGION_/).map((name) => env[name]);
  return isOn(env.CLAUDE_CODE_USE_VERTEX) ? vertex(env, env.CLOUD_ML_REGION || 'us-east5', ...regions) : undefined;
}
