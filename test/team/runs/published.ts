// A run that has ended and is worked on further, by a host that serves.
import { onTestFinished } from 'vitest';
import { Notes } from '../../../src/store/memory/notes.js';
import { hostTeam } from '../../../src/team/hosting.js';
import { currentView, drive } from '../../../src/team/runs/drive.js';
import { Team } from '../../../src/team/team.js';
import type { World } from '../../support/world.js';

export async function hosted({ dir, env }: World, serve = true) {
  const hosting = await hostTeam({ dir, env, serve, notify() {} }, () =>
    Promise.reject(new Error('No member dispatches.')),
  );
  onTestFinished(() => hosting.close());
  return { hosting, team: new Team(hosting) };
}

export async function finished(here: World, contract: object | string) {
  const { hosting, team } = await hosted(here);
  const first = await team.run(contract, { solo: true });
  if (first.status !== 'accepted') throw new Error(JSON.stringify(first));
  const { run } = first;
  return {
    hosting,
    team,
    run,
    head: first.head as string,
    notesOf: (member: string) => new Notes(hosting.session.bus.store).of(member),
    view: () => currentView(hosting, run),
    /** The run's report, once it has come to rest. */
    rest: () => drive(hosting, run, {}),
  };
}
