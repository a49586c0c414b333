import { manifestFiles } from '../contract/manifest/manifest.js';
import type { Contract } from '../contract/model.js';
import { writeManifest } from './manifest.js';

/** Writes the topology and the prompts, and the contract itself if Troupe made it. Returns the paths written. */
export function writePlanFiles(
  root: string,
  { contract, imported }: { contract: Contract; imported?: { yaml: string } },
): string[] {
  const files = manifestFiles(contract);
  if (imported) files.set('task-contract.yaml', imported.yaml);
  writeManifest(root, files, ['prompts', 'topology.md', '任务拓扑.md']);
  return [...files.keys()];
}
