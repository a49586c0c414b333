import { clip, LONGEST } from '../../common/caps.js';
import { agentTask, type Contract, type Settings, type Task } from '../../contract/model.js';
import type { Opinion } from './conditions.js';
import { type Decomposition, decompose, type Item } from './decompose.js';
import type { MapMode, MapWishes, Synthesis } from './mode.js';

export const WAVE_MS = 300_000;

/** As a person gave them, or as the planner cut and judged them. */
export interface Items {
  items: Item[];
  opinion?: Opinion;
  synthesis?: Synthesis;
}

/** A map as a run. */
export function layOut(
  instruction: string,
  { items, opinion, synthesis: advised = 'concat' }: Items,
  { synthesis = advised, commit, repository, ...wishes }: MapWishes,
  settings: Settings,
): { decomposition: Decomposition; contract: Contract; mode: MapMode } {
  const decomposition = decompose(items, { ...wishes, instruction, synthesis, opinion }, settings);
  const { conditions, serial, at_once: atOnce, time_limit_ms: limitMs } = decomposition;
  const tasks = tasksOf(items, decomposition, (item) => (item.file && !repository ? undefined : commit));
  return {
    decomposition,
    contract: { project: 'map', tasks, settings: serial ? { ...settings, concurrency: 1 } : settings },
    mode: {
      name: 'map',
      instruction: clip(instruction, LONGEST.sentence),
      synthesis,
      items: items.length,
      conditions,
      atOnce,
      limitMs,
    },
  };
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
