// What Troupe asks of a forge. An adapter gives whole lists, oldest first, and throws only ForgeErrors. Times are ISO 8601.
import { TroupeError } from '../common/errors.js';

export interface Person {
  login: string;
  isBot: boolean;
}

/** An issue or a pull request, as a list shows it. */
export interface Item {
  number: number;
  isPull: boolean;
  isOpen: boolean;
  labels: string[];
  /** Differs whenever it has been commented on, reviewed, labelled, pushed to, closed or opened. */
  stamp: string;
}

export interface Issue extends Item {
  url: string;
  title: string;
  body: string;
  author: Person;
}

/** The last time that a label was put on an issue. */
export interface Labelling {
  id: string;
  by: Person;
  at: string;
}

export interface Comment {
  /** Unique among all comments and reviews of the repository. */
  id: string;
  author: Person;
  body: string;
  at: string;
  /** Where a comment on the diff stands. `thread` is the same for it and its replies. */
  place?: { thread: string; path: string; line?: number; hunk?: string };
}

/** One that is submitted, and not dismissed. */
export interface Review extends Omit<Comment, 'place'> {
  verdict: 'approved' | 'changes' | 'comment';
  commit: string;
}

export interface Pull {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  title: string;
  body: string;
  head: string;
  /** The branch that it is to be merged into. */
  base: string;
}

/** A commit status or a check run: the latest under its name. */
export interface Status {
  id: string;
  name: string;
  state: 'pending' | 'green' | 'red';
  url?: string;
}

export const WORST_FIRST: readonly Status['state'][] = ['red', 'pending', 'green'];

/** One repository on one forge. */
export interface Forge {
  defaultBranch(): Promise<string>;
  canWrite(login: string): Promise<boolean>;
  /** Whether the token's account may. Only for a forge that lets a reader begin a push. */
  mayPush?(): Promise<boolean>;

  /**
   * What has changed since the pass that gave `cursor`, and perhaps more; with none, nothing. While nothing changes it
   * is one request, which is conditional where the forge knows that. A change is never missed for being in the same
   * second as a pass: its stamp then differs from any that was given before.
   */
  changes(cursor: string | undefined): Promise<{ items: Item[]; cursor: string }>;
  /** The open issues that have it. */
  labelled(label: string): Promise<Item[]>;

  issue(number: number): Promise<Issue | undefined>;
  labelling(number: number, label: string): Promise<Labelling | undefined>;
  /** False only if its title and body are known to be as they were at that time. */
  mayHaveChanged(issue: Issue, since: string): Promise<boolean>;

  /** The conversation of an issue or a pull request. */
  comments(number: number): Promise<Comment[]>;
  comment(number: number, body: string): Promise<void>;

  pull(number: number): Promise<Pull>;
  /** The newest from that branch of this repository, in any state. */
  pullFrom(branch: string): Promise<Pull | undefined>;
  openPull(pull: { branch: string; base: string; title: string; body: string }): Promise<Pull>;
  editPull(number: number, text: { title?: string; body: string }): Promise<void>;
  /** Merges only if its head is still that commit. */
  merge(number: number, head: string): Promise<void>;

  reviews(number: number): Promise<{ reviews: Review[]; lineComments: Comment[] }>;
  /** Answers in a line comment's thread. */
  reply(number: number, to: Comment, body: string): Promise<void>;

  statuses(commit: string): Promise<Status[]>;
  /** What the forge itself has of a status's output. No other host is asked. */
  log(commit: string, status: Status): Promise<string>;
}

/** `forge-refused` is a no to one act, such as a push to a protected branch. */
export type ForgeFault = 'forge-token' | 'forge-limit' | 'forge-down' | 'forge-refused';

export class ForgeError extends TroupeError {
  constructor(
    override readonly code: ForgeFault,
    message: string,
    /** How long the forge asks to be left alone. */
    readonly waitMs?: number,
  ) {
    super(code, message);
  }
}

/** Forges take no notice of the capitals in a label, a login or a repository's name. */
export function isSameName(name: string | undefined, other: string): boolean {
  return name?.toLowerCase() === other.toLowerCase();
}

export function hasLabel({ labels }: Item, label: string): boolean {
  return labels.some((each) => isSameName(each, label));
}
