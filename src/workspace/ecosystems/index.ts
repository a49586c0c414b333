import { cargoProjects, goProjects, gradleProjects } from './compiled.js';
import type { Ecosystem } from './ecosystem.js';
import { nodeProjects } from './node.js';
import { pythonProjects } from './python.js';

export const ecosystems: readonly Ecosystem[] = [
  nodeProjects,
  pythonProjects,
  goProjects,
  cargoProjects,
  gradleProjects,
];
