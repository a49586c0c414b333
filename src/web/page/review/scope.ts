import type { Comment, Thread } from '../../../views/threads.js';
import type { TaskRow } from '../../protocol.js';
import type { Route } from '../route.js';
import type { Pending, PendingList } from './pending.js';

/** What every part of the review is given. */
export interface Scope {
  run: string;
  head: string;
  route: Route;
  /** The run's own tasks, by id. */
  tasks: ReadonlyMap<string, TaskRow>;
  pending: PendingList;
  canComment: boolean;
  /** The comments under which the change in answer is open at first. */
  showing: ReadonlySet<Comment>;
  reload(): void;
}

/** The threads and the unsent comments at one place. */
export interface Talk {
  threads: Thread[];
  drafts: Pending[];
}
