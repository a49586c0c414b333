// What is said of a changed file beside its lines.
import type { Blobs, FileChange } from '../workspace/workspace.js';

export const SIGNS = { same: ' ', added: '+', deleted: '-' };

const LINK = '120000';
const SUBMODULE = '160000';
const KINDS: Record<string, string> = { [LINK]: 'link', [SUBMODULE]: 'submodule', '100755': 'executable' };

export function factsOf({ oldPath, oldMode, newMode, lines }: FileChange): string[] {
  const [before, after] = [oldMode, newMode].map((mode) => KINDS[mode ?? '']);
  const isRetyped = oldMode && newMode && oldMode !== newMode;
  return [
    !oldMode && 'new',
    !newMode && 'deleted',
    oldPath !== undefined && 'renamed',
    isRetyped ? `${before ?? 'plain file'} → ${after ?? 'plain file'}` : (after ?? before),
    !lines && 'binary',
  ].flatMap((fact) => fact || []);
}

export function isLink({ oldMode, newMode }: FileChange): boolean {
  return (oldMode ?? LINK) === LINK && (newMode ?? LINK) === LINK;
}

/** A submodule's commit is not in this repository, and has no lines. */
export function blobsOf({ oldMode, newMode, oldId, newId }: FileChange): Blobs {
  return { oldId: oldMode === SUBMODULE ? undefined : oldId, newId: newMode === SUBMODULE ? undefined : newId };
}

export function submoduleMove({ oldMode, newMode, oldId, newId }: FileChange): string | undefined {
  const ends = [oldMode === SUBMODULE && `was at ${oldId}`, newMode === SUBMODULE && `is at ${newId}`].filter(Boolean);
  return ends.length > 0 ? `The submodule ${ends.join(', and ')}.` : undefined;
}
