import type { TeamStore, TeamView } from '../../views/team-store.js';
import type { Invocation } from '../invocation.js';
import { frame } from './frame.js';
import { Screen } from './screen.js';

/**
 * Shows the live board of the run that `choose` names, for as long as it names one, until the returned function is
 * called. By default that is the run which this process waits for, so the terminal is free between two such waits.
 */
export function showBoard(
  invocation: Invocation,
  store: TeamStore,
  choose = ({ awaited }: TeamView): string | undefined => awaited.at(-1),
): () => void {
  const screen = new Screen((window) => {
    const team = store.getSnapshot().context;
    const view = team.runs.find(({ run }) => run === choose(team));
    return view ? frame(team, view, window, Date.now()) : [];
  });
  const subscription = store.subscribe(({ context }) => choose(context) === undefined && screen.erase());
  invocation.beforeOutput = () => screen.erase();
  screen.paint();
  return () => {
    invocation.beforeOutput = undefined;
    subscription.unsubscribe();
    screen.close();
  };
}
