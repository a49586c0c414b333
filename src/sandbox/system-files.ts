// What every sandbox may read of the system. Nothing of /run, /var, /home or /tmp, where sockets and users' files are.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Mount, statOf } from './mounts.js';

const FOLDERS = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt', '/sys', '/var/cache/fontconfig'],
  ...['/nix/store', '/gnu/store', '/run/current-system', '/home/linuxbrew/.linuxbrew'],
];
const READ_BY_ALL = 0o004;

let known: Mount[] | undefined;

export function systemMounts(): Mount[] {
  // Root owns the system's keys, and reads them even without its privileges.
  known ??= [
    ...FOLDERS.map((path): Mount => ({ kind: 'read', path })),
    ...(process.getuid?.() === 0 ? privateIn('/etc') : []).map((path): Mount => ({ kind: 'hide', path })),
  ];
  return known;
}

function privateIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    const stats = entry.isSymbolicLink() ? undefined : statOf(path);
    if (stats && !(stats.mode & READ_BY_ALL)) return [path];
    return stats?.isDirectory() ? privateIn(path) : [];
  });
}
