// What every importer makes of its tool's file.
import { limits } from '../../common/limits.js';
import type { Diagnostic, Place } from '../diagnostic.js';
import type { Source } from '../source/source.js';
import { tooManyTasks } from '../source/yaml-size.js';

export interface PlanFile {
  file: string;
  text: string;
  /** Where the text is one YAML or JSON value. */
  source?: Source;
  /** Turns a path as the plan writes it into one from the repository's root. */
  fromRoot(path: string): string;
}

/** Gives undefined for a file of another kind. */
export type Importer = (file: PlanFile) => Plan | undefined;

export interface Plan {
  title?: string;
  /** Finished ones too. */
  items: Item[];
  errors: Diagnostic[];
  warnings: Diagnostic[];
  /** Sentences for the summary. */
  notes: string[];
}

export interface Item {
  id: string;
  place: Place;
  /** `held` is open, though the plan's own tool would not start it. `dropped` will never be done. `aside` is no work. */
  state: 'open' | 'held' | 'finished' | 'dropped' | 'aside';
  title: string;
  details: string[];
  /** The phase, story or epic: one member owns all its tasks. */
  group: Group;
  /** The task that it is a step of. */
  parent?: Item;
  /** Ids that the plan names as its dependencies. */
  needs: string[];
  /** Ids that only the plan's layout puts before it. These give way where `needs` say otherwise. */
  follows: string[];
  criteria: string[];
  tests: string[];
  outputs: string[];
  allowedPaths: string[];
  /** It only verifies, so it may rightly change nothing. */
  isCheckpoint: boolean;
  /** What a person is asked to approve, where it is no work but holds work back. */
  gate?: string;
}

export interface Group {
  name: string;
  title: string;
}

export function newPlan(title?: string): Plan {
  return { title, items: [], errors: [], warnings: [], notes: [] };
}

export function newItem(fields: Pick<Item, 'id' | 'place' | 'state' | 'title' | 'group'> & Partial<Item>): Item {
  const lists = { details: [], needs: [], follows: [], criteria: [], tests: [], outputs: [], allowedPaths: [] };
  return { ...lists, isCheckpoint: false, ...fields };
}

export function isOpen({ state }: Item): boolean {
  return state === 'open' || state === 'held';
}

export function isUnfinished(item: Item): boolean {
  return isOpen(item) || item.state === 'aside';
}

/** The steps of each item that has any. */
export function stepsOf(items: Item[]): Map<Item, Item[]> {
  const steps = new Map<Item, Item[]>();
  for (const item of items) {
    if (item.parent && !steps.get(item.parent)?.push(item)) steps.set(item.parent, [item]);
  }
  return steps;
}

/** Nearest first. A file may name parents in a circle. */
export function ancestorsOf(item: Item): Item[] {
  const line = new Set([item]);
  for (const { parent } of line) if (parent && line.size <= DEEPEST) line.add(parent);
  return [...line].slice(1);
}

const DEEPEST = 32;

/** A group named after its heading: "Phase 2: Core API (P1)" gives `core-api`. */
export function groupFrom(title: string): Group {
  const words = title.replace(/^(phase\s+\w[\w.]*|[\d.]+)\s*[:：.-]?\s+(?=\S)/i, '').split(/\s*[(（]| [-–—] /)[0];
  const name = words
    ?.normalize()
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.slice(0, 4)
    .join('-')
    .slice(0, 48)
    .replace(/(-(a|and|for|in|of|the|to|with))+$/, '');
  return { name: name || 'plan', title };
}

export function refuseIfTooMany(open: number, place: Place): void {
  if (open > limits.tasks) throw tooManyTasks(place);
}
