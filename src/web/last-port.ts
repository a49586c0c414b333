// A browser keeps drafts by port, and open tabs look for the server there, so a team's dashboard keeps its port.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { slug } from '../common/slug.js';
import type { Team } from '../team/team.js';

export async function lastPort(team: Team): Promise<number | undefined> {
  const port = Number(await readFile(fileOf(team), 'utf8').catch(() => ''));
  return Number.isInteger(port) && port > 0 && port < 2 ** 16 ? port : undefined;
}

/** It is only a convenience, so a failure is passed over. */
export function notePort(team: Team, port: number): Promise<void> {
  return writeFile(fileOf(team), String(port)).catch(() => {});
}

function fileOf({ hosting, name }: Team): string {
  return join(hosting.session.home.stateDir, `dashboard-${slug(name)}.port`);
}
