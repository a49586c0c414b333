// How a map will run: who takes each item, how many at once, and for how long.
import type { Budget, Settings } from '../../contract/model.js';
import { type Candidate, expectedSeconds, judgeConditions, type Opinion } from './conditions.js';
import { type Condition, IMAGES_AT_ONCE, type Synthesis } from './mode.js';

export interface Item extends Candidate {
  id: string;
  file?: { path: string; name: string };
  isImage?: boolean;
}

export interface Wishes {
  instruction: string;
  synthesis: Synthesis;
  parallel: boolean;
  itemTimeoutMs: number;
  waveTimeoutMs: number;
  opinion?: Opinion;
}

type Channel = 'default' | 'cheap' | 'multimodal';

/** `.task-manifest/decompose-plan.json` */
export interface Decomposition {
  instruction: string;
  items: { task_id: string; task_desc: string; channel: Channel; agent?: string }[];
  /** For reading: an item starts as soon as any slot is free. */
  parallel_groups: string[][];
  synthesis_strategy: Synthesis;
  conditions: Condition[];
  serial: boolean;
  at_once: number;
  expected_seconds: number;
  item_timeout_ms: number;
  time_limit_ms: number;
  needs_approval: boolean;
}

const LIGHT_BYTES = 8 * 1024;
const USD_PER_ITEM = 0.1;
const ITEMS_TO_APPROVE = 4;
const SECONDS_TO_APPROVE = 120;

export function decompose(items: readonly Item[], wishes: Wishes, settings: Settings): Decomposition {
  const conditions = judgeConditions(wishes.instruction, items, wishes.opinion);
  const serial = !wishes.parallel && conditions.filter(({ met }) => !met).length >= 2;
  const atOnce = serial ? 1 : widthOf(items.length, settings);
  const isTight = isTooSmall(settings.budget, items.length, settings.reserveTokens);
  const groups = groupsOf(items, atOnce);
  const expected = groups.reduce((sum, group) => sum + Math.max(...group.map(expectedSeconds)), 0);
  return {
    instruction: wishes.instruction,
    items: items.map((item) => ({
      task_id: item.id,
      task_desc: item.description,
      ...channelOf(item, isTight, settings),
    })),
    parallel_groups: groups.map((group) => group.map(({ id }) => id)),
    synthesis_strategy: wishes.synthesis,
    conditions,
    serial,
    at_once: atOnce,
    expected_seconds: expected,
    item_timeout_ms: wishes.itemTimeoutMs,
    time_limit_ms: groups.length * wishes.waveTimeoutMs,
    needs_approval: items.length >= ITEMS_TO_APPROVE || expected > SECONDS_TO_APPROVE,
  };
}

/** At the start. From then on admission applies the tokens that remain. */
function widthOf(count: number, { budget, reserveTokens, concurrency }: Settings): number {
  const covered = Math.floor((budget.tokens ?? Number.POSITIVE_INFINITY) / reserveTokens);
  return Math.max(1, Math.min(count, covered, concurrency));
}

function isTooSmall({ tokens, usd }: Budget, count: number, reserveTokens: number): boolean {
  return (tokens !== undefined && tokens < count * reserveTokens) || (usd !== undefined && usd < count * USD_PER_ITEM);
}

function channelOf(item: Item, isTight: boolean, { agents }: Settings): { channel: Channel; agent?: string } {
  const agentOn = (channel: Channel): string | undefined =>
    Object.keys(agents).find((name) => agents[name]?.channel === channel);
  if (item.isImage) return { channel: 'multimodal', agent: agentOn('multimodal') };
  const isLight = (item.bytes ?? 0) + Buffer.byteLength(item.description) <= LIGHT_BYTES;
  const cheap = isTight && isLight ? agentOn('cheap') : undefined;
  return cheap ? { channel: 'cheap', agent: cheap } : { channel: 'default' };
}

function groupsOf(items: readonly Item[], width: number): Item[][] {
  const groups: Item[][] = [];
  for (const item of items) {
    const last = groups.at(-1);
    const images = last?.filter(({ isImage }) => isImage).length ?? 0;
    if (last && last.length < width && !(item.isImage && images === IMAGES_AT_ONCE)) last.push(item);
    else groups.push([item]);
  }
  return groups;
}
