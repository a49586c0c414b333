import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';

let readable: string[] | undefined;

/** From now on this thread finds files only in these folders, or with none, anywhere. What it finds goes into evidence. */
export function confineTo(folders: readonly string[] | undefined): void {
  readable = folders?.filter(existsSync).map((folder) => `${realpathSync(folder)}/`);
}

export function isFile(path: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  return readable?.some((folder) => realpathSync(path).startsWith(folder)) ?? true;
}

/** Without a byte order mark, and with plain line ends. */
export function readSource(path: string): string {
  return new TextDecoder().decode(readFileSync(path)).replaceAll('\r\n', '\n');
}
