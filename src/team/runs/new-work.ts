// Work that is started from the dashboard, and what a person is shown of it first.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { installedAgents } from '../../agents/choose.js';
import { TroupeError } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { ContractError } from '../../contract/diagnostic.js';
import { readContractFile, readContractText } from '../../contract/read.js';
import { readSettings, SETTINGS_FILE } from '../../contract/settings.js';
import { commandsIn, summarise } from '../../jobs/planning/proposal.js';
import { defaultAgent, requireReady } from '../../jobs/planning/staff.js';
import type { Proposal } from '../../machines/goal/protocol.js';
import { init } from '../../setup/init.js';
import { noteOn } from '../../setup/settings-text.js';
import type { RunReport } from '../../views/run-report.js';
import { pursueIssue } from '../forge/calls.js';
import type { Hosting } from '../hosting.js';
import type { Upload } from './attach.js';
import { drive } from './drive.js';
import { pursueGoal } from './goal.js';
import { type Accepted, accept, type StartOptions, startRun } from './start.js';

/** What new work would start from. */
export interface Project {
  branch: string | null;
  hasSettings: boolean;
  /** `problem` kept the settings from being read, so their commands are not known. */
  isUnread: boolean;
  /** Those that run for any goal. */
  commands: Proposal['commands'];
  agents: string[];
  defaultAgent?: string;
  /** Why a goal cannot be planned. */
  problem?: string;
}

/** A path from the top of the repository, or the contract itself. */
export type WrittenContract = { file: string } | { text: string };

export type NewWork =
  { goal: string; uploads?: Upload[] } | { issue: string } | { contract: WrittenContract; seen: string };

export interface Preview {
  proposal: Proposal;
  /** Stands for the contract as it was read, with the settings under it. */
  seen: string;
}

export async function projectOf({ runtime, session: { home, env } }: Hosting): Promise<Project> {
  const project: Project = {
    branch: null,
    hasSettings: existsSync(join(home.root, SETTINGS_FILE)),
    isUnread: true,
    commands: [],
    agents: await installedAgents(env),
  };
  try {
    project.branch = await (await runtime.repository()).currentBranch();
    const settings = await readSettings(home.root);
    project.isUnread = false;
    project.commands = commandsIn({ tasks: [], settings });
    project.agents = [...new Set([...Object.keys(settings.agents), ...project.agents])];
    project.defaultAgent = await defaultAgent(runtime, settings);
    await requireReady(runtime, project.defaultAgent, settings);
    return project;
  } catch (error) {
    if (!(error instanceof TroupeError)) throw error;
    return { ...project, problem: error.message };
  }
}

/** Throws a ContractError with all its faults. */
export async function preview(hosting: Hosting, written: WrittenContract): Promise<Preview> {
  const { contract, warnings, imported } = await read(hosting, written);
  const said = [...(imported ? [imported.summary] : []), ...warnings.map(({ message }) => message)];
  return { proposal: summarise('', { contract, byPerson: true, warnings: said }), seen: markOf({ contract }) };
}

/** Writes the first troupe.yaml. */
export async function setUp({ session: { home, env, notify } }: Hosting): Promise<void> {
  const { file, checks, unreadable } = await init(home.root, env);
  for (const [path, cause] of unreadable) notify(`warning: ${path} was passed over: ${cause}.`);
  for (const check of checks) if (check.doubt) notify(`\`${check.command}\`, from ${noteOn(check)}`);
  notify(`Wrote ${file}. Look it over and commit it.`);
}

/** Resolves with the run's id once its work has begun here. A `key` that was given before starts nothing. */
export async function startWork(hosting: Hosting, key: string, work: NewWork, options: StartOptions): Promise<string> {
  const { archive } = hosting.session.bus;
  const name = `started.${digest(key, 16)}`;
  const known = (await archive.confirm(name, z.object({ run: z.string() }))).value?.run;
  if (known) return known;
  const { run } = await begin(hosting, work, options);
  await archive.put(name, { run });
  return run;
}

async function begin(hosting: Hosting, work: NewWork, limits: StartOptions): Promise<RunReport> {
  const options = { ...limits, wait: false };
  if ('goal' in work) return pursueGoal(hosting, work.goal, { ...options, uploads: work.uploads });
  if ('issue' in work) return pursueIssue(hosting, work.issue, { ...options, lookAfter: true });
  const reading = await read(hosting, work.contract);
  if (markOf(reading) !== work.seen)
    throw new TroupeError(
      'outdated',
      'The contract or the settings have changed since you read the plan. Read it again.',
    );
  const source = 'file' in work.contract ? resolve(hosting.session.home.root, work.contract.file) : undefined;
  const { run } = await startRun(hosting, accept(hosting.session, reading), { ...limits, source });
  return drive(hosting, run, options);
}

async function read({ runtime, session }: Hosting, written: WrittenContract): Promise<Accepted> {
  const { root } = session.home;
  const options = { root, solo: true, roster: await runtime.roster.list() };
  const reading = await ('file' in written
    ? readContractFile(resolve(root, written.file), options)
    : readContractText(written.text, 'contract.yaml', options));
  if (!reading.ok) throw new ContractError(reading.errors, reading.warnings);
  return reading;
}

function markOf({ contract }: Pick<Accepted, 'contract'>): string {
  return digest(JSON.stringify(contract), 16);
}
