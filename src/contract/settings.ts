import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { joinAccess } from '../common/access.js';
import { TroupeError } from '../common/errors.js';
import { FEWEST_BARE_TOKENS, tokensOrDollars } from './amounts.js';
import { ContractError, type Diagnostic } from './diagnostic.js';
import { fallbackFaults } from './fallbacks.js';
import type { Budget, Settings } from './model.js';
import { agentNameFaults, memberNameFaults } from './names.js';
import { type RemoteMember, remoteNames, remotesIn } from './remote-members.js';
import { type Salvage, salvage } from './schema/fields.js';
import type { ForgeSettings } from './schema/forge.js';
import { type WrittenSettings, writtenSettings } from './schema/settings.js';
import { type Fault, fault, isRecord, placed, quote, refusal, type Source, startOf } from './source/source.js';
import { cleanText, readText } from './source/text.js';
import { yamlSource } from './source/yaml-source.js';
import { WrittenPaths } from './validation/written-paths.js';

export { DEFAULT_FORGE, type ForgeKind, type ForgeSettings } from './schema/forge.js';

export const SETTINGS_FILE = 'troupe.yaml';

export interface SettingsReading {
  settings: Settings;
  errors: Diagnostic[];
  /** False where a fault may have hidden an agent's definition. */
  agentsKnown: boolean;
}

/** With what only `troupe.yaml` says, which is kept out of `settings`, since runs store those. */
export interface SettingsFile extends SettingsReading {
  notify?: string | false;
  forge?: ForgeSettings;
  remotes: RemoteMember[];
  /** It says `sandbox: false`, as against nothing. */
  isSandboxRefused: boolean;
}

export function defaultSettings(): Settings {
  return {
    members: [],
    agents: {},
    checks: [],
    protectedPaths: [SETTINGS_FILE],
    workspace: { copy: [] },
    concurrency: 8,
    budget: {},
    reserveTokens: 50_000,
    missionTimeoutMs: 30 * 60_000,
    threadCap: 8,
  };
}

/** `troupe.yaml` alone, or the defaults. Throws a ContractError. */
export async function readSettings(root: string): Promise<Settings> {
  const { settings, errors } = await readSettingsFile(root);
  if (errors.length > 0) throw new ContractError(errors);
  return settings;
}

/** What to say of a budget that may have been meant in dollars. */
export function doubtAbout(text: string): string | undefined {
  const number = Number(text);
  const isBare = number > 0 && number < FEWEST_BARE_TOKENS;
  return isBare ? `${number} may mean dollars or tokens. Write ${number}usd, or "${number} tokens".` : undefined;
}

/** The value of `--budget`. A bare number is tokens. */
export function parseBudget(text: string): Budget {
  const budget = tokensOrDollars(text);
  if (budget) return budget;
  throw new TroupeError(
    'bad-budget',
    `${quote(text)} is not a budget. Give tokens, such as 500k or 2m, or money, such as 5usd.`,
  );
}

export async function readSettingsFile(root: string | undefined): Promise<SettingsFile> {
  const defaults: SettingsFile = {
    settings: defaultSettings(),
    errors: [],
    agentsKnown: true,
    remotes: [],
    isSandboxRefused: false,
  };
  if (root === undefined) return defaults;
  const file = join(root, SETTINGS_FILE);
  try {
    if (!existsSync(file)) {
      refuseMisnamed(root);
      return defaults;
    }
    const source = yamlSource(cleanText(await readText(file), file), file);
    const written = salvage(writtenSettings, source.value ?? {}, [], 'the settings');
    const reading = overlay(defaults, source, written);
    const { notify, ...settings } = reading.settings;
    const { forge, sandbox } = written.fields;
    return {
      ...reading,
      settings,
      notify,
      forge,
      remotes: remotesIn(written.fields),
      isSandboxRefused: sandbox === false,
    };
  } catch (error) {
    if (error instanceof ContractError) return { ...defaults, errors: error.errors, agentsKnown: false };
    throw error;
  }
}

/** Passed over, it would leave a run without the project's checks, protected paths and budget. */
function refuseMisnamed(root: string): void {
  const file = join(root, 'troupe.yml');
  const advice = `Rename it to ${SETTINGS_FILE}, or to another name if it is a contract.`;
  if (existsSync(file)) throw refusal('schema', 'settings are not read from troupe.yml', advice, startOf(file));
}

/** The written settings win: members and agents by name, `workspace` and `budget` by key, the rest whole. A `sandbox` only adds. */
export function overlay(base: SettingsReading, source: Source, written: Salvage<WrittenSettings>): SettingsReading {
  const faults = [...written.faults];
  const settings = merged(base.settings, written.fields, new WrittenPaths(written.at, faults));
  // Any other key with no value counts as absent. This one would be off, and look on.
  if (isRecord(source.value) && source.value.sandbox === null)
    faults.push(fault('schema', ['sandbox'], '`sandbox` has no value', 'Write `true` or `false` after it.'));
  if (base.settings.sandbox && written.fields.sandbox === false) {
    const advice = `Remove this line. Allow what the work needs, or turn the sandbox off in ${SETTINGS_FILE}.`;
    faults.push(fault('schema', written.at(['sandbox']), 'a contract cannot turn the sandbox off', advice));
  }
  const agentsKnown = base.agentsKnown && !written.broken.has('agents');
  const names = [...memberFaults(written.fields), ...(agentsKnown ? agentFaults(written.fields, settings) : [])];
  for (const found of names) faults.push({ ...found, path: written.at(found.path) });
  return { settings, agentsKnown, errors: [...base.errors, ...source.errors, ...placed(source, faults)] };
}

function merged(base: Settings, written: WrittenSettings, paths: WrittenPaths): Settings {
  const members = (written.members ?? []).map(({ a2a, token_env: _variable, ...member }, index) => ({
    ...member,
    ...(a2a !== undefined && { isRemote: true }),
    paths: paths.globs(member.paths, 'members', index, 'paths'),
  }));
  const named = new Set(members.map(({ name }) => name));
  const { reserve, per_day: perDay = base.perDay, ...budget } = written.budget ?? {};
  const copy = written.workspace?.copy && paths.copies(written.workspace.copy, 'workspace', 'copy');
  const protectedPaths = written.protected_paths && paths.globs(written.protected_paths, 'protected_paths');
  return {
    members: [...members, ...base.members.filter(({ name }) => !named.has(name))],
    agents: { ...base.agents, ...written.agents },
    defaultAgent: written.default_agent ?? base.defaultAgent,
    checks: written.verification ? paths.checks(written.verification) : base.checks,
    sharedPaths: written.shared_paths ? paths.globs(written.shared_paths, 'shared_paths') : base.sharedPaths,
    protectedPaths: protectedPaths ? [...new Set([...protectedPaths, SETTINGS_FILE])] : base.protectedPaths,
    review: written.review ?? base.review,
    startEarly: written.start_early ?? base.startEarly,
    workspace: { ...base.workspace, ...written.workspace, copy: copy ?? base.workspace.copy },
    sandbox: written.sandbox ? joinAccess(base.sandbox, written.sandbox) : base.sandbox,
    concurrency: written.concurrency ?? base.concurrency,
    teamConcurrency: written.team_concurrency ?? base.teamConcurrency,
    perDay,
    budget: { ...base.budget, ...budget },
    reserveTokens: reserve ?? base.reserveTokens,
    notify: written.notify ?? base.notify,
    maxTasks: written.max_tasks ?? base.maxTasks,
    missionTimeoutMs: written.mission_timeout ?? base.missionTimeoutMs,
    threadCap: written.thread_cap ?? base.threadCap,
  };
}

function memberFaults({ members = [] }: WrittenSettings): Fault[] {
  const seen = new Set<string>();
  return members.flatMap(({ name }, index) => {
    const path = ['members', index, 'name'];
    if (seen.has(name))
      return fault('schema', path, `two members are named ${quote(name)}`, 'Merge them, or rename one.');
    seen.add(name);
    return memberNameFaults(name, path);
  });
}

function agentFaults(written: WrittenSettings, settings: Settings): Fault[] {
  const { default_agent, review, members = [] } = written;
  const { agents } = settings;
  const remote = remoteNames(settings.members);
  return [
    ...fallbackFaults(written.agents ?? {}, agents),
    ...agentNameFaults(default_agent, agents, ['default_agent'], remote),
    ...agentNameFaults(typeof review === 'string' ? review : undefined, agents, ['review'], remote),
    ...members.flatMap(({ agent }, index) => agentNameFaults(agent, agents, ['members', index, 'agent'], remote)),
  ];
}
