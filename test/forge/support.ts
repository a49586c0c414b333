// What a test asks of a forge that it started. Nothing behind it shares code with `src`.
import type { TestContext } from 'vitest';
import type { ForgeProxy } from './proxy.js';

/** Each is also the login, but for a bot. `maintainer` and `troupe` may write, and `stranger` may only read. */
export type Who = 'maintainer' | 'troupe' | 'stranger' | 'bot';

export interface TestForge {
  use: 'github' | 'gitea';
  /** The web address to give Troupe, which is the proxy's. What people do goes past the proxy, and is not counted. */
  url: string;
  proxy: ForgeProxy;
  /** Whether `bot` can act. It may write. */
  hasBot: boolean;
  tokens: Record<Exclude<Who, 'bot'>, string>;
  /** A new one, with the branches of a local repository. Its default branch is `main`. */
  repository(local: string): Promise<TestRepository>;
  /** Rejects if a request broke the forge's published description. */
  stop(): Promise<void>;
}

/** Each server's file exports one of these: `github` and `gitea`. */
export interface TestServer {
  /** Skips the test if the forge's tools are missing, as `needs` does. */
  needs(context: Pick<TestContext, 'skip'>): void;
  /** The caller stops it. It may serve many tests. */
  start(): Promise<TestForge>;
}

export interface TestRepository {
  /** As `owner/name`. */
  name: string;
  /** Through the proxy, with no token in it: for Troupe's remote. */
  cloneUrl: string;
  as(who: Who): Actor;

  /** All of them, oldest first, as are the other lists. */
  issues(): Promise<SeenIssue[]>;
  pulls(): Promise<SeenPull[]>;
  comments(number: number): Promise<SeenComment[]>;
  lineComments(number: number): Promise<(SeenComment & { path: string })[]>;
  /** The commit at which a branch stands. */
  head(branch: string): Promise<string | undefined>;
}

/** Each act rejects if the forge refuses it. */
export interface Actor {
  login: string;
  /** Past the proxy, with this person's token in it. */
  gitUrl: string;

  /** Labels given here are put on as a template does it: in the author's name, whoever that is. */
  openIssue(issue: { title: string; body?: string; labels?: string[] }): Promise<number>;
  editIssue(number: number, text: { title?: string; body?: string }): Promise<void>;
  /** Makes the label if the repository lacks it. */
  label(number: number, label: string): Promise<void>;
  unlabel(number: number, label: string): Promise<void>;
  /** An issue or a pull request. */
  close(number: number): Promise<void>;
  comment(number: number, body: string): Promise<void>;

  /** Into `main`, unless told. With `fromFork`, the branch is first copied to a fork of this person's. */
  openPull(pull: { branch: string; title: string; base?: string; fromFork?: boolean }): Promise<number>;
  /** Of the present head. `pending` leaves it unsubmitted. Resolves with its id. */
  review(number: number, review: TestReview): Promise<number>;
  dismiss(number: number, review: number): Promise<void>;
  /** With a merge commit. */
  merge(number: number): Promise<void>;

  /** `log` is put where the forge keeps output: a job's log on GitHub, the description on Gitea. */
  status(
    commit: string,
    status: { name: string; state: 'pending' | 'success' | 'failure'; log?: string },
  ): Promise<void>;
  /** Nobody may push to it. With `approvals`, a merge into it needs so many. */
  protect(branch: string, rules?: { approvals?: number }): Promise<void>;
}

export interface TestReview {
  verdict: 'approve' | 'changes' | 'comment' | 'pending';
  body?: string;
  comments?: { path: string; line: number; body: string }[];
}

export interface SeenIssue {
  number: number;
  title: string;
  body: string;
  isOpen: boolean;
  labels: string[];
}

export interface SeenPull {
  number: number;
  title: string;
  body: string;
  state: 'open' | 'merged' | 'closed';
  branch: string;
  head: string;
  base: string;
}

export interface SeenComment {
  author: string;
  body: string;
}
