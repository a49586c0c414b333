import { dirname } from 'node:path';
import type { Environment } from '../../../system/process.js';
import type { Site } from '../../../workspace/ecosystems/ecosystem.js';
import type { ProjectFiles } from '../../project-files.js';
import type { Part } from '../model.js';
import { cargoParts, cmakeParts, goParts } from './compiled.js';
import { jvmParts } from './jvm.js';
import { nodeParts } from './node.js';
import { pythonParts } from './python.js';

const KINDS: ((files: ProjectFiles, site: Site) => Part[])[] = [
  nodeParts,
  pythonParts,
  goParts,
  cargoParts,
  jvmParts,
  cmakeParts,
];

/** Outermost first. */
export function findParts(files: ProjectFiles, env: Environment): Part[] {
  const { root, paths } = files;
  // The checkout is asked what a worktree of it would install. Nothing is copied or built, so no folder is needed.
  const site: Site = {
    root,
    dir: root,
    buildDir: dirname(root),
    files: paths,
    env,
    moves: [],
    signal: new AbortController().signal,
  };
  const depth = ({ dir }: Part): number => (dir === '.' ? 0 : dir.split('/').length);
  return KINDS.flatMap((find) => find(files, site)).sort((a, b) => depth(a) - depth(b));
}
