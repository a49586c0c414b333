import { existsSync, realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { normalisePath } from './normalise.js';

export function pathInside(root: string | undefined, file: string): string | undefined {
  if (root === undefined) return undefined;
  const real = existsSync(file) && existsSync(root) ? realpathSync : resolve;
  const result = normalisePath(relative(real(root), real(file)));
  return 'path' in result ? result.path : undefined;
}
