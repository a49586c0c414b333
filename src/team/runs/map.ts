import { z } from 'zod';
import { parseArgument } from '../../common/arguments.js';
import { TroupeError } from '../../common/errors.js';
import { noUsage, type Usage } from '../../common/usage.js';
import type { Settings } from '../../contract/model.js';
import { readSettings } from '../../contract/settings.js';
import { cutAtOnce, storedCut } from '../../jobs/planning/cut-map.js';
import { defaultAgent, requireReady, staff } from '../../jobs/planning/staff.js';
import { JobWorkspace } from '../../jobs/shared/job-workspace.js';
import { Meter } from '../../jobs/shared/meter.js';
import { startPlan } from '../../jobs/shared/start-plan.js';
import { announce } from '../../machines/events.js';
import { refusalOf } from '../../machines/map/conditions.js';
import type { Decomposition } from '../../machines/map/decompose.js';
import { type Items, layOut, WAVE_MS } from '../../machines/map/lay-out.js';
import { type MapWishes, type Synthesis, syntheses } from '../../machines/map/mode.js';
import { parts } from '../../machines/plan.js';
import { logFile } from '../../store/home.js';
import { writeManifest } from '../../store/manifest.js';
import type { Hosting } from '../hosting.js';
import { viewAfter, type WaitOptions } from './drive.js';
import { tellGoal } from './drive-goal.js';
import { storeGoal } from './goal.js';
import { readItems } from './map-items.js';
import { post } from './post.js';
import { newRunId, type StartOptions } from './start.js';

export interface MapOptions extends Pick<StartOptions, 'agent' | 'concurrency' | 'budget'> {
  /** The default is `concat`. */
  synthesis?: Synthesis;
  /** Runs items at once even if two or more of the conditions are unmet. */
  parallel?: boolean;
  /** Where items' paths start. The default is the team's root. */
  cwd?: string;
  /** No item is a file, whatever it looks like. */
  text?: boolean;
  /** Puts the repository, at HEAD, around each file. Items that are text always have it. */
  repository?: boolean;
  itemTimeoutMs?: number;
  /** The default grows with `itemTimeoutMs`. */
  waveTimeoutMs?: number;
}

/** A map that is planned, and not yet started. */
export interface MapPlan {
  decomposition: Decomposition;
  /** Resolves with the run's id. Unless it is approved, or too small to need that, the run waits for `approve`. */
  submit(approved: boolean): Promise<string>;
}

/** Given by a caller who is sure to submit the map. */
export type ToRun = Pick<WaitOptions, 'onEvent'> & { yes?: boolean };

interface Request {
  run: string;
  instruction: string;
  wishes: MapWishes;
  settings: Settings;
}

const ITEM_MS = 120_000;
const LONGEST_INSTRUCTION = 100_000;

export async function planMap(
  hosting: Hosting,
  instruction: string,
  typed: readonly string[],
  options: MapOptions,
  toRun?: ToRun,
): Promise<MapPlan> {
  parseArgument('map', z.object({ instruction: z.string(), items: z.array(z.string()) }), {
    instruction,
    items: typed,
  });
  requireFit(instruction, options);
  const { runtime, session } = hosting;
  const { root } = session.home;
  const settings = withLimits(await readSettings(root), options);
  const items = await readItems(instruction, typed, { root, cwd: options.cwd ?? root, text: options.text });
  const {
    synthesis,
    repository,
    parallel = false,
    itemTimeoutMs = ITEM_MS,
    waveTimeoutMs = Math.max(WAVE_MS, itemTimeoutMs * (WAVE_MS / ITEM_MS)),
  } = options;
  const needsRepository = repository || items.length === 0 || items.some(({ file }) => !file);
  const commit = needsRepository ? await headOf(hosting, options) : undefined;
  const wishes = { synthesis, parallel, itemTimeoutMs, waveTimeoutMs, commit, repository, yes: toRun?.yes };
  const request = { run: await newRunId(hosting), instruction, wishes, settings };
  if (items.length > 0) return planned(hosting, request, { items });

  const meter = new Meter();
  meter.holdTo(settings);
  const agent = await defaultAgent(runtime, settings);
  await requireReady(runtime, agent, settings);
  const staffed = { ...request, settings: { ...settings, defaultAgent: agent } };
  return toRun ? cutInRun(hosting, staffed, toRun) : cutForPlan(hosting, staffed, meter);
}

/** `spent` is what the cut cost, if there was one. */
function planned(
  { runtime, session }: Hosting,
  request: Request,
  items: Items,
  spent?: { agent: string; usage: Usage },
): MapPlan {
  const { run, instruction, wishes, settings } = request;
  const { decomposition, contract: written, mode } = layOut(instruction, items, wishes, settings);
  writeManifest(session.home.root, new Map([['decompose-plan.json', `${JSON.stringify(decomposition, null, 2)}\n`]]));
  const submit = async (approved: boolean): Promise<string> => {
    const contract = await staff(runtime, written);
    const unapproved = decomposition.needs_approval && !approved;
    await startPlan(runtime, {
      id: run,
      run,
      contract,
      git: null,
      mode,
      unapproved,
      carried: [],
      spent: spent?.usage ?? noUsage,
    });
    if (!spent) return run;
    const spender = { member: 'leader', role: 'planner' };
    const counted = announce({ type: 'usage.counted', run, launch: `${run}/cut`, ...spender, ...spent });
    await session.sender.perform({ address: 'leader' }, counted);
    return run;
  };
  return { decomposition, submit };
}

/** Whoever only asks for a plan starts no run, so there is none to hold this call or to resume. */
async function cutForPlan(hosting: Hosting, request: Request, meter: Meter): Promise<MapPlan> {
  const { runtime, session } = hosting;
  const { run, instruction, wishes, settings } = request;
  const { signal } = session.bus;
  const { cut, agent } = await JobWorkspace.lend(
    runtime,
    settings,
    logFile(session.home, run, 'planner'),
    signal,
    (workspace) =>
      cutAtOnce(runtime, { run, request: instruction, commit: wishes.commit, settings }, { workspace, meter, signal }),
  );
  return planned(hosting, request, cut, { agent, usage: meter.total });
}

/** The run begins as a goal, which starts the map. Its items wait for a host to drive the run, and for any approval. */
async function cutInRun(hosting: Hosting, request: Request, { onEvent }: ToRun): Promise<MapPlan> {
  const { runtime, host, watcher } = hosting;
  const { run, instruction: text, wishes: map, settings } = request;
  const contract = await staff(runtime, { project: 'map', tasks: [], settings });
  const yields = `${run}-1`;
  const { id: plan } = await storeGoal(hosting, { run, contract, git: null, spent: noUsage }, { text, yields, map });
  const follower = watcher.follow(run);
  await follower.current();
  if (onEvent) follower.on('event', onEvent);
  const view = await tellGoal(hosting, { plan, yields }, { type: 'goal.start', yes: true })
    .then(() => host.jobs.drive(yields))
    .then(() => viewAfter(hosting, run, ({ goal }) => goal?.state !== 'planning' && goal?.state !== 'launching'))
    .finally(() => onEvent && follower.off('event', onEvent));
  await host.jobs.stopDriving(yields);

  const { decomposition } = planned(hosting, request, await storedCut(runtime, plan, view));
  const submit = async (approved: boolean): Promise<string> => {
    if (approved && view.waitsFor === 'approval')
      await post(hosting, run, [[parts.run(yields), { type: 'run.approve' }]]);
    return run;
  };
  return { decomposition, submit };
}

function requireFit(instruction: string, { synthesis = 'concat' }: MapOptions): void {
  if (instruction.trim() === '' || instruction.length > LONGEST_INSTRUCTION)
    throw new TroupeError(
      'usage',
      `Give an instruction of 1 to ${LONGEST_INSTRUCTION} characters, such as "Summarise {}".`,
    );
  if (!syntheses.includes(synthesis))
    throw new TroupeError('usage', `There is no synthesis ${JSON.stringify(synthesis)}. Use ${syntheses.join(', ')}.`);
  const refusal = refusalOf(instruction);
  if (refusal) throw new TroupeError('not-a-map', refusal);
}

function withLimits(settings: Settings, options: MapOptions): Settings {
  const { agent: defaultAgent = settings.defaultAgent, concurrency = settings.concurrency, budget } = options;
  return { ...settings, defaultAgent, concurrency, budget: { ...settings.budget, ...budget }, review: false };
}

/** Undefined with no repository, or before its first commit, unless the repository was asked for. */
async function headOf({ runtime }: Hosting, { repository: isRequired }: MapOptions): Promise<string | undefined> {
  try {
    return await (await runtime.repository()).resolve('HEAD');
  } catch (error) {
    if (isRequired || !(error instanceof TroupeError)) throw error;
    return undefined;
  }
}
