import { beads } from './beads.js';
import { kiro } from './kiro.js';
import { openspec } from './openspec.js';
import type { Importer } from './plan.js';
import { speckit } from './speckit.js';
import { taskmaster } from './taskmaster.js';

/** Tried in order. JSON comes first, because its prose may hold Markdown. */
export const importers: { kind: string; name: string; file: string; read: Importer }[] = [
  { kind: 'taskmaster', name: 'Task Master', file: 'tasks.json', read: taskmaster },
  { kind: 'beads', name: 'beads', file: 'issues.jsonl', read: beads },
  { kind: 'speckit', name: 'Spec Kit', file: 'tasks.md', read: speckit },
  { kind: 'openspec', name: 'OpenSpec', file: 'tasks.md', read: openspec },
  { kind: 'kiro', name: 'Kiro', file: 'tasks.md', read: kiro },
];
