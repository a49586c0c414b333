import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { OpenQuestion } from '../../machines/talk/questions.js';
import type { MailMoment, Moment } from '../../views/history.js';
import type { MemberView } from '../../views/team-store.js';
import type { Change, RunHead, TaskRow } from '../protocol.js';
import { connection as shown } from './connection.js';
import { address } from './requests.js';

/** The page's copy of the team. */
export interface Live {
  connection: 'connecting' | 'live' | 'lost' | 'refused';
  team: string;
  /** Undefined until the server has spoken. */
  run?: RunHead | null;
  /** The same array for as long as the graph keeps its shape. */
  keys: string[];
  tasks: ReadonlyMap<string, TaskRow>;
  members: ReadonlyMap<string, MemberView>;
  moments: Moment[];
  mail: MailMoment[];
  setAside: number;
  questions: OpenQuestion[];
}

const NOTHING: Live = {
  connection: 'connecting',
  team: '',
  keys: [],
  tasks: new Map(),
  members: new Map(),
  moments: [],
  mail: [],
  setAside: 0,
  questions: [],
};
const RETRY_MS = 1000;
// The server speaks every two seconds, if only to say that nothing has changed.
const SILENCE_MS = 15_000;
const MAIL_KEPT = 500;

export function useLive(run: string | undefined): Live {
  const [live, setLive] = useState(NOTHING);
  useEffect(() => {
    let source: EventSource;
    let timer: number;
    const lose = (): void => {
      // A browser closes the source itself only when the server has answered, and not with a feed.
      const connection = source.readyState === EventSource.CLOSED ? 'refused' : 'lost';
      stop();
      setLive((old) => ({ ...old, connection }));
      if (connection === 'lost') timer = window.setTimeout(connect, RETRY_MS);
    };
    const connect = (): void => {
      source = new EventSource(address('api/feed', { run }));
      source.onerror = lose;
      source.onmessage = ({ data }): void => {
        clearTimeout(timer);
        timer = window.setTimeout(lose, SILENCE_MS);
        if (data !== '{}') setLive((old) => changed(old, JSON.parse(data)));
      };
    };
    const stop = (): void => {
      clearTimeout(timer);
      source.close();
    };
    setLive((old) => ({ ...NOTHING, team: old.team }));
    connect();
    return stop;
  }, [run]);
  useLayoutEffect(() => shown.set(live.connection), [live.connection]);
  return live;
}

function changed(before: Live, { tasks, members, moments, mail, ...replaced }: Change): Live {
  let old = replaced.team === undefined ? before : NOTHING;
  if (replaced.run && replaced.run.run !== old.run?.run) old = { ...old, keys: [], tasks: new Map(), moments: [] };
  const all = tasks?.length ? new Map([...old.tasks, ...tasks.map((task) => [task.key, task] as const)]) : old.tasks;
  const kept = replaced.keys && new Set(replaced.keys);
  return {
    ...old,
    ...replaced,
    connection: 'live',
    tasks: kept ? new Map([...all].filter(([key]) => kept.has(key))) : all,
    members: members ? new Map([...old.members, ...members.map((each) => [each.name, each] as const)]) : old.members,
    moments: moments ? old.moments.concat(moments) : old.moments,
    mail: mail?.length
      ? [...old.mail, ...mail].sort((a, b) => Date.parse(a.at) - Date.parse(b.at)).slice(-MAIL_KEPT)
      : old.mail,
  };
}
