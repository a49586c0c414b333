import { createStore, type Store } from '@xstate/store';
import type { Envelope } from '../bus/envelope.js';
import type { RunView } from './run-view.js';

export interface MemberView {
  name: string;
  domain?: string;
  status: 'awake' | 'asleep';
}

export interface TeamView {
  /** The runs that are followed, oldest first. */
  runs: RunView[];
  /** The ids of the runs for which a call in this process is waiting, once for each call. */
  awaited: string[];
  members: MemberView[];
  /** The latest mail, oldest first. */
  messages: Envelope[];
}

type TeamEvents = {
  runChanged: { run: RunView };
  waitBegan: { run: string };
  waitEnded: { run: string };
  membersChanged: { members: (Pick<MemberView, 'name'> & Partial<MemberView>)[] };
  mailCame: { mail: Envelope[] };
};

export type TeamStore = Store<TeamView, TeamEvents, never>;

const MESSAGES_KEPT = 200;

export function createTeamStore(): TeamStore {
  const context: TeamView = { runs: [], awaited: [], members: [], messages: [] };
  return createStore({
    context,
    on: {
      runChanged: (view, { run }: TeamEvents['runChanged']): TeamView => {
        const runs = [...view.runs.filter((other) => other.run !== run.run), run];
        return { ...view, runs: runs.sort((a, b) => a.startedAt.localeCompare(b.startedAt)) };
      },
      waitBegan: (view, { run }: TeamEvents['waitBegan']): TeamView => ({ ...view, awaited: [...view.awaited, run] }),
      waitEnded: (view, { run }: TeamEvents['waitEnded']): TeamView => ({
        ...view,
        awaited: view.awaited.toSpliced(view.awaited.indexOf(run), 1),
      }),
      membersChanged: (view, { members }: TeamEvents['membersChanged']): TeamView => {
        const byName = new Map(view.members.map((member) => [member.name, member]));
        for (const member of members)
          byName.set(member.name, { status: 'asleep', ...byName.get(member.name), ...member });
        return { ...view, members: [...byName.values()] };
      },
      mailCame: (view, { mail }: TeamEvents['mailCame']): TeamView => ({
        ...view,
        messages: [...view.messages, ...mail].slice(-MESSAGES_KEPT),
      }),
    },
  });
}
