import { pathToFileURL } from 'node:url';

/**
 * Files a conversation under `cwd`. A worker can write its own record, and `codex resume --last` takes the latest that
 * names the present folder, with the permissions that it remembers.
 */
export function movedTo(cwd: string, record: string): string {
  return record.replace(/[^\n]+\n?/g, (line) => {
    let isMoved = false;
    try {
      const entry: unknown = JSON.parse(line, (key, value: unknown) => {
        if (key !== 'cwd' || typeof value !== 'string' || value === cwd) return value;
        isMoved = true;
        return value.startsWith('file:') ? pathToFileURL(cwd).href : cwd;
      });
      return isMoved ? `${JSON.stringify(entry)}\n` : line;
    } catch {
      return '';
    }
  });
}
