import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { digest } from '../../common/slug.js';
import type { Contract } from '../../contract/model.js';
import { withoutEmpty, writeCheck, writeTask } from '../../contract/write.js';
import { DEFAULT_CONTRACT, writeManifest } from '../../store/manifest.js';
import { writePlanFiles } from '../../store/plan-files.js';

export interface Written {
  members?: object[];
  tasks: Record<string, unknown>[];
}

/** A contract as a planner writes one. The rest of its settings are the user's, in `troupe.yaml`. */
export function writtenForm({ project, tasks, settings }: Contract): Written {
  const owners = new Set(tasks.map(({ owner }) => owner));
  const members = settings.members.filter(({ name }) => owners.has(name)).map(withoutEmpty);
  return {
    ...withoutEmpty({ project, members, verification: settings.checks.map(writeCheck) }),
    tasks: tasks.map(writeTask),
  };
}

/** Writes a planner's contract to `.task-manifest/`. One there that a person wrote or edited is kept beside it. */
export function writeDraftFiles(root: string, contract: Contract): void {
  const file = join(root, DEFAULT_CONTRACT);
  const present = existsSync(file) && lstatSync(file).isFile() ? readFileSync(file, 'utf8') : undefined;
  if (present !== undefined && present !== stamped(present.slice(present.indexOf('\n') + 1)))
    writeManifest(root, new Map([[`task-contract.${digest(present, 8)}.yaml`, present]]));
  const yaml = stamped(stringify(writtenForm(contract), { lineWidth: 0, aliasDuplicateObjects: false }));
  writePlanFiles(root, { contract, imported: { yaml } });
}

function stamped(yaml: string): string {
  return `# Planned by Troupe (${digest(yaml, 8)}). An edit takes effect through \`troupe run\` or \`troupe amend FILE\`.\n${yaml}`;
}
