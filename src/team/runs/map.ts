import { z } from 'zod';
import { parseArgument } from '../../common/arguments.js';
import { TroupeError } from '../../common/errors.js';
import { noUsage } from '../../common/usage.js';
import { agentTask, type Settings, type Task } from '../../contract/model.js';
import { readSettings } from '../../contract/settings.js';
import { type Cut, cutRequest } from '../../jobs/planning/cut-map.js';
import { staff } from '../../jobs/planning/staff.js';
import { startPlan } from '../../jobs/shared/start-plan.js';
import { announce } from '../../machines/events.js';
import { refusalOf } from '../../machines/map/conditions.js';
import { type Decomposition, decompose, type Item } from '../../machines/map/decompose.js';
import { type MapMode, type Synthesis, syntheses } from '../../machines/map/mode.js';
import { writeManifest } from '../../store/manifest.js';
import type { Hosting } from '../hosting.js';
import { readItems } from './map-items.js';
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

const ITEM_MS = 120_000;
const WAVE_MS = 300_000;
const LONGEST_INSTRUCTION = 100_000;

export async function planMap(
  hosting: Hosting,
  instruction: string,
  typed: readonly string[],
  options: MapOptions,
): Promise<MapPlan> {
  parseArgument('map', z.object({ instruction: z.string(), items: z.array(z.string()) }), {
    instruction,
    items: typed,
  });
  requireFit(instruction, options);
  const { runtime, session } = hosting;
  const { root } = session.home;
  const run = newRunId();
  const settings = withLimits(await readSettings(root), options);
  const given = await readItems(instruction, typed, { root, cwd: options.cwd ?? root, text: options.text });
  const needsRepository = options.repository || given.length === 0 || given.some(({ file }) => !file);
  const commit = needsRepository ? await headOf(hosting, options) : undefined;
  const cut =
    given.length === 0 ? await cutRequest(runtime, { run, request: instruction, commit }, settings) : undefined;
  const items = cut?.items ?? given;

  const {
    parallel = false,
    itemTimeoutMs = ITEM_MS,
    waveTimeoutMs = Math.max(WAVE_MS, itemTimeoutMs * (WAVE_MS / ITEM_MS)),
  } = options;
  const synthesis = options.synthesis ?? cut?.synthesis ?? 'concat';
  const wishes = { instruction, synthesis, parallel, itemTimeoutMs, waveTimeoutMs, opinion: cut?.opinion };
  const decomposition = decompose(items, wishes, settings);
  writeManifest(root, new Map([['decompose-plan.json', `${JSON.stringify(decomposition, null, 2)}\n`]]));
  const tasks = tasksOf(items, decomposition, (item) => (item.file && !options.repository ? undefined : commit));
  return {
    decomposition,
    submit: (approved) => submit(hosting, { run, decomposition, tasks, settings, cut }, approved),
  };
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

function tasksOf(items: readonly Item[], plan: Decomposition, commitFor: (item: Item) => string | undefined): Task[] {
  const { synthesis_strategy: synthesis, instruction } = plan;
  const shared = { owner: 'leader', timeoutMs: plan.item_timeout_ms };
  const tasks = items.map((item, index) => {
    const { id, description, file, isImage } = item;
    const reads = { commit: commitFor(item), item: file, isImage };
    const values = { item: file?.name ?? '', synthesis };
    const errand = { prompts: ['map-item'], values, reads, results: [] };
    return agentTask({ ...shared, id, description, agent: plan.items[index]?.agent, errand });
  });
  if (synthesis !== 'summarize') return tasks;
  const dependsOn = items.map(({ id }) => id);
  let id = 'summary';
  while (dependsOn.includes(id)) id += '+';
  const errand = { prompts: ['map-summary'], values: {}, reads: {}, results: [], gathers: true };
  return [
    ...tasks,
    agentTask({
      ...shared,
      timeoutMs: Math.max(WAVE_MS, shared.timeoutMs),
      id,
      description: instruction,
      dependsOn,
      errand,
    }),
  ];
}

async function submit(
  hosting: Hosting,
  map: { run: string; decomposition: Decomposition; tasks: Task[]; settings: Settings; cut?: Cut },
  approved: boolean,
): Promise<string> {
  const { run, decomposition: plan, tasks, cut } = map;
  const settings = { ...map.settings, concurrency: plan.serial ? 1 : map.settings.concurrency };
  const contract = await staff(hosting.runtime, { project: 'map', tasks, settings }, cut?.agent);
  const mode: MapMode = {
    name: 'map',
    synthesis: plan.synthesis_strategy,
    items: plan.items.length,
    conditions: plan.conditions,
    atOnce: plan.at_once,
    limitMs: plan.time_limit_ms,
  };
  const unapproved = plan.needs_approval && !approved;
  await startPlan(hosting.runtime, {
    id: run,
    run,
    contract,
    git: null,
    mode,
    unapproved,
    carried: [],
    spent: cut?.usage ?? noUsage,
  });
  if (cut) {
    const counted = {
      run,
      launch: `${run}/cut`,
      member: 'leader',
      role: 'planner',
      agent: cut.agent,
      usage: cut.usage,
    };
    await hosting.session.sender.perform({ address: 'leader' }, announce({ type: 'usage.counted', ...counted }));
  }
  return run;
}
