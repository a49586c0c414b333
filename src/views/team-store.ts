import { createStore, type Store } from '@xstate/store';
import type { Envelope } from '../bus/envelope.js';
import type { AtWork } from '../common/activity.js';
import type { OpenQuestion } from '../machines/talk/questions.js';
import type { Moment } from './history.js';
import type { RunView } from './run-view.js';
import type { SetAside } from './set-aside.js';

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
  /** What each agent at work last did. */
  activity: AtWork[];
  /** The latest mail, oldest first. */
  messages: Envelope[];
  /** The latest, oldest first. */
  setAside: SetAside[];
  /** Members' latest replies to people, who have no inbox. */
  replies: Envelope[];
  /** What the members and the leader have asked a person, and nobody has answered. */
  questions: OpenQuestion[];
  /** Sleep, leaves and mail, by run, for the runs whose history is watched. A list only grows, and is not sorted. */
  history: Record<string, Moment[]>;
}

type TeamEvents = {
  runChanged: { run: RunView };
  waitBegan: { run: string };
  waitEnded: { run: string };
  membersChanged: { members: (Pick<MemberView, 'name'> & Partial<MemberView>)[] };
  activityChanged: { activity: AtWork[] };
  mailCame: { mail: Envelope[] };
  mailSetAside: { mail: SetAside };
  replyCame: { reply: Envelope };
  questionsChanged: { questions: OpenQuestion[] };
  historyGrew: { run: string; moments: Moment[] };
};

export type TeamStore = Store<TeamView, TeamEvents, never>;

const MESSAGES_KEPT = 200;

export function createTeamStore(): TeamStore {
  const context: TeamView = {
    runs: [],
    awaited: [],
    members: [],
    activity: [],
    messages: [],
    setAside: [],
    replies: [],
    questions: [],
    history: {},
  };
  return createStore<TeamView, TeamEvents, never>({
    context,
    on: {
      runChanged: (view, { run }) => {
        const runs = [...view.runs.filter((other) => other.run !== run.run), run];
        return { ...view, runs: runs.sort((a, b) => a.startedAt.localeCompare(b.startedAt)) };
      },
      waitBegan: (view, { run }) => ({ ...view, awaited: [...view.awaited, run] }),
      waitEnded: (view, { run }) => ({
        ...view,
        awaited: view.awaited.toSpliced(view.awaited.indexOf(run), 1),
      }),
      membersChanged: (view, { members }) => {
        const byName = new Map(view.members.map((member) => [member.name, member]));
        for (const member of members)
          byName.set(member.name, { status: 'asleep', ...byName.get(member.name), ...member });
        return { ...view, members: [...byName.values()] };
      },
      activityChanged: (view, { activity }) => ({ ...view, activity }),
      mailSetAside: (view, { mail }) => ({ ...view, setAside: [...view.setAside, mail].slice(-MESSAGES_KEPT) }),
      replyCame: (view, { reply }) => ({
        ...view,
        replies: [...view.replies.filter(({ id }) => id !== reply.id), reply].slice(-MESSAGES_KEPT),
      }),
      questionsChanged: (view, { questions }) => ({ ...view, questions }),
      historyGrew: (view, { run, moments }) => ({
        ...view,
        history: { ...view.history, [run]: (view.history[run] ?? []).concat(moments) },
      }),
      mailCame: (view, { mail }) => ({
        ...view,
        messages: [...view.messages, ...mail].slice(-MESSAGES_KEPT),
      }),
    },
  });
}
