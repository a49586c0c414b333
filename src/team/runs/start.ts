import { randomBytes, randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { NEVER_WRITTEN } from '../../bus/store.js';
import { nameSome } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { noUsage } from '../../common/usage.js';
import { ContractError, renderDiagnostic } from '../../contract/diagnostic.js';
import type { Budget } from '../../contract/model.js';
import { pathInside } from '../../contract/paths/inside.js';
import { type Reading, readContractFile, readContractObject } from '../../contract/read.js';
import { SETTINGS_FILE } from '../../contract/settings.js';
import { staff } from '../../jobs/planning/staff.js';
import { startPlan, withLimits } from '../../jobs/shared/start-plan.js';
import type { TaskFunction } from '../../jobs/shared/task-function.js';
import type { Plan, StoredPlan } from '../../machines/plan.js';
import { needsWorktree } from '../../machines/staffing.js';
import { writePlanFiles } from '../../store/plan-files.js';
import type { Hosting } from '../hosting.js';
import { adoptLimits } from '../limits.js';

export interface StartOptions {
  /** Lets a contract have one task. */
  solo?: boolean;
  /** The commit to start from. The default is HEAD. */
  base?: string;
  /** These win over the contract's `default_agent`, `concurrency` and `budget`. */
  agent?: string;
  concurrency?: number;
  budget?: Budget;
}

export type Accepted = Extract<Reading, { ok: true }>;

/** Reads a contract from a file or an object. Throws a ContractError with all its faults. */
export async function readContract(
  { runtime, session }: Hosting,
  contract: string | object,
  solo?: boolean,
): Promise<Accepted> {
  const { root } = session.home;
  const options = { root, solo, roster: await runtime.roster.list() };
  return accept(
    session,
    await (typeof contract === 'string' ? readContractFile(contract, options) : readContractObject(contract, options)),
  );
}

export function accept({ notify }: Hosting['session'], reading: Reading): Accepted {
  if (!reading.ok) throw new ContractError(reading.errors, reading.warnings);
  if (reading.imported) notify(reading.imported.summary);
  for (const warning of reading.warnings) notify(renderDiagnostic(warning, 'warning'));
  return reading;
}

/** Stores a run's plan and hands it to the leader. No work starts until a host drives the run. */
export async function startRun(
  hosting: Hosting,
  reading: Accepted,
  options: StartOptions & { source?: string },
): Promise<Plan> {
  const { runtime, session } = hosting;
  const run = await newRunId(hosting);
  const git = reading.contract.tasks.some(needsWorktree)
    ? await gitOf(hosting, run, options.base, [options.source])
    : null;
  const contract = await staff(runtime, withLimits(reading.contract, options), options.agent);
  if (git) writePlanFiles(session.home.root, reading);
  if (reading.functions.size > 0) runtime.functions.set(run, reading.functions as Map<string, TaskFunction>);
  return startPlan(runtime, {
    id: run,
    run,
    contract,
    git,
    source: options.source && resolve(options.source),
    carried: [],
    spent: noUsage,
  });
}

/** Sorts by time, and reads as one. It is claimed, since a run with the id of another would be given that one's result. */
export async function newRunId({ session, host }: Hosting): Promise<string> {
  // Every kind of run begins here.
  await adoptLimits({ session, host });
  for (;;) {
    const [date = '', time = ''] = new Date().toISOString().split('T');
    const run = `${date.replaceAll('-', '')}-${time.slice(0, 8).replaceAll(':', '')}-${randomBytes(2).toString('hex')}`;
    if (await session.bus.archive.replace(`run.${run}`, { claim: randomUUID() }, NEVER_WRITTEN)) return run;
  }
}

/** `given` are files that Troupe passes on, such as the contract. */
export async function gitOf(
  { runtime, session }: Hosting,
  run: string,
  revision = 'HEAD',
  given: readonly (string | undefined)[] = [],
): Promise<StoredPlan['git']> {
  const repository = await runtime.repository();
  const [base, uncommitted, namesake] = await Promise.all([
    repository.resolve(revision),
    repository.uncommitted(),
    repository.readRef('refs/heads/troupe'),
  ]);
  if (namesake) {
    const message =
      'Results go to branches named troupe/<run>, which git cannot make beside your branch "troupe". Rename it: `git branch -m troupe try-troupe`.';
    throw new TroupeError('branch-taken', message);
  }
  // Troupe reads these from the checkout, so they hold whether committed or not.
  const own = [SETTINGS_FILE, ...given.map((file) => file && pathInside(session.home.root, file))];
  const unseen = uncommitted.filter((path) => !own.includes(path));
  if (unseen.length > 0)
    session.notify(
      `Workers will not see your uncommitted changes (${nameSome(unseen)}): they start from ${base.slice(0, 7)}.`,
    );
  return { base, start: base, ref: `refs/heads/troupe/${run}` };
}
