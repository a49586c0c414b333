// A plan for a project in a subfolder, such as apps/web, names its paths from that folder.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pathInside } from '../paths/inside.js';
import { MANIFESTS } from '../paths/manifest.js';

const TOOL_FOLDERS = ['.specify', '.kiro', 'openspec', '.taskmaster', '.beads'];

/** The nearest project around the plan, or else around the current folder. Empty for the root. */
export function projectFolder(root: string | undefined, file: string): string {
  if (root === undefined) return '';
  const nearest = (path: string | undefined): string => {
    for (let dir = path ?? '.'; dir !== '.'; dir = posix.dirname(dir)) {
      if ([...TOOL_FOLDERS, ...MANIFESTS].some((name) => existsSync(join(root, dir, name)))) return dir;
    }
    return '';
  };
  const own = pathInside(root, file);
  const [top = ''] = own?.split('/') ?? [];
  // The tool was set up for the whole repository, so the plan means the same wherever Troupe is started.
  if (TOOL_FOLDERS.includes(top) || (top === 'specs' && existsSync(join(root, '.specify')))) return '';
  return nearest(own && posix.dirname(own)) || nearest(pathInside(root, '.'));
}

/** A path that plainly starts at the root, as `apps/web/src/a.js` does, stays as it is. */
export function pathFromRoot(root: string | undefined, folder: string, written: string): string {
  if (root === undefined || folder === '' || written.startsWith('~')) return written;
  const segments = written.split('/');
  const existing = (dir: string): number => {
    const missing = segments.findIndex((_, index) => !existsSync(join(dir, ...segments.slice(0, index + 1))));
    return missing < 0 ? segments.filter(Boolean).length : missing;
  };
  const [atRoot, inFolder] = [existing(root), existing(join(root, folder))];
  // Roots and projects share names such as `src` and README.md, so one that is found proves nothing.
  const isProof = atRoot >= 2 || (segments.length > 1 && segments[0] === folder.split('/')[0]);
  return isProof && atRoot > inFolder && !/^\.\.?\//.test(written) ? written : `${folder}/${written}`;
}
