import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { OpenQuestion } from '../../machines/talk/questions.js';
import type { MailMoment, Moment } from '../../views/history.js';
import type { MemberView } from '../../views/team-store.js';
import type { Change, RunHead, TaskRow } from '../protocol.js';
import { type Connection, connection as shown } from './connection.js';
import { followFeed } from './feed-line.js';
import { type InboxCopy, inboxAfter, NO_INBOX } from './inbox/copy.js';

/** The page's copy of the team. */
export interface Live {
  connection: Connection;
  /** Why the run in the address cannot be shown. `run` is then the latest. */
  unknownRun?: string;
  team: string;
  /** Undefined until the server has spoken. */
  run?: RunHead | null;
  /** The same array for as long as the graph keeps its shape. */
  keys: string[];
  tasks: ReadonlyMap<string, TaskRow>;
  members: ReadonlyMap<string, MemberView>;
  doing: ReadonlyMap<string, string>;
  moments: Moment[];
  mail: MailMoment[];
  setAside: number;
  questions: OpenQuestion[];
  inbox: InboxCopy;
}

const NOTHING: Live = {
  connection: 'connecting',
  team: '',
  keys: [],
  tasks: new Map(),
  members: new Map(),
  doing: new Map(),
  moments: [],
  mail: [],
  setAside: 0,
  questions: [],
  inbox: NO_INBOX,
};
const MAIL_KEPT = 500;

export function useLive(run: string | undefined): Live {
  const [live, setLive] = useState(NOTHING);
  useEffect(() => {
    // What is on show stays until the new feed speaks, unless it is another run's.
    setLive((old) => (run === undefined || run === old.run?.run ? old : { ...old, run: undefined }));
    return followFeed(run, {
      onChange: (change, unknownRun) => setLive((old) => ({ ...changed(old, change), unknownRun })),
      onDown: (connection) => setLive((old) => ({ ...old, connection })),
    });
  }, [run]);
  useLayoutEffect(() => shown.set(live.connection), [live.connection]);
  return live;
}

function changed(before: Live, { tasks, members, doing, moments, mail, ...replaced }: Change): Live {
  let old = replaced.team === undefined ? before : NOTHING;
  if (replaced.run && replaced.run.run !== old.run?.run) old = { ...old, keys: [], tasks: new Map(), moments: [] };
  const all = tasks?.length ? new Map([...old.tasks, ...tasks.map((task) => [task.key, task] as const)]) : old.tasks;
  const kept = replaced.keys && new Set(replaced.keys);
  return {
    ...old,
    ...replaced,
    inbox: inboxAfter(old.inbox, replaced.inbox),
    connection: 'live',
    tasks: kept ? new Map([...all].filter(([key]) => kept.has(key))) : all,
    members: members ? new Map([...old.members, ...members.map((each) => [each.name, each] as const)]) : old.members,
    doing: doing ? new Map(Object.entries(doing)) : old.doing,
    moments: moments ? old.moments.concat(moments) : old.moments,
    mail: mail?.length
      ? [...old.mail, ...mail].sort((a, b) => Date.parse(a.at) - Date.parse(b.at)).slice(-MAIL_KEPT)
      : old.mail,
  };
}
