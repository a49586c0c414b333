/** One path of a diff. A rename is a delete and an add, so that both paths are judged. */
export interface PathChange {
  path: string;
  /** Git's mode, such as `100644`, `120000` or `160000`; null on the side where the path is absent. */
  oldMode: string | null;
  newMode: string | null;
  /** The object that it now is; all zeros where it is absent. */
  newId: string;
}

/** A change, from one commit or tree to another. */
export interface Span {
  from: string;
  to: string;
}

/** The objects that a file was and is. Each is absent on a side where the file is. */
export interface Blobs {
  oldId?: string;
  newId?: string;
}

/** One file of a diff, as a person reads it. */
export interface FileChange extends Blobs, Omit<PathChange, 'newId'> {
  /** Where it was renamed. */
  oldPath?: string;
  /** Null if it is binary. */
  lines: { added: number; deleted: number } | null;
}

export interface Combined {
  /** Conflicted files hold conflict markers. */
  tree: string;
  conflicts: string[];
}

export interface LoggedCommit {
  id: string;
  parents: string[];
  /** In seconds. A rebase or a cherry-pick keeps it. */
  authored: string;
  message: string;
}

/** The user's repository. Commits are named by their full SHA. Only `fastForward` and `mendCheckout` touch the checkout. */
export interface Repository {
  /** The top of the user's checkout. */
  readonly root: string;
  /** The git directory that linked worktrees share. */
  readonly commonDir: string;

  /** The commit that a user's revision names. Throws a TroupeError if there is none, as before the first commit. */
  resolve(revision: string): Promise<string>;
  /** Null on a detached HEAD. */
  currentBranch(): Promise<string | null>;
  /** What the user has begun and not ended, during which HEAD does not stand for their branch. */
  underWay(): Promise<'rebase' | 'am' | 'bisect' | undefined>;
  /** Staged, unstaged and untracked paths, `.task-manifest/` aside. Does not refresh the user's index. */
  uncommitted(): Promise<string[]>;

  treeOf(commit: string): Promise<string>;
  isAncestor(ancestor: string, commit: string): Promise<boolean>;
  mergeBase(a: string, b: string): Promise<string>;
  /** The commits after `from` up to `to`, by first parents, oldest first. With `path`, those that changed it. */
  history(from: string, to: string, path?: string): Promise<string[]>;
  /** All commits that `to` has and `from` lacks, parents first. With `mentioning`, those whose message has that text. */
  log(from: string, to: string, mentioning?: string): Promise<LoggedCommit[]>;
  listFiles(treeish: string): Promise<string[]>;
  /** The stored bytes of a file, or the target of a link. Undefined where the path is not a file. */
  readFile(treeish: string, path: string): Promise<Buffer | undefined>;
  /** The same bytes' sha256, streamed. */
  hashFile(treeish: string, path: string): Promise<string | undefined>;
  changes(from: string, to: string): Promise<PathChange[]>;
  /** The paths that each commit changed against its first parent, at the cost of one process. */
  pathsOf(commits: readonly string[]): Promise<Map<string, string[]>>;
  /** A unified diff, cut at `maxBytes` with a line that says so. */
  patch(from: string, to: string, maxBytes: number): Promise<string>;
  /** The files of that diff, all of them. */
  compare(span: Span): Promise<FileChange[]>;
  /** Changes that were made one after another, as few as can be. The trees that it makes are in this clone only. */
  join(spans: readonly Span[]): Promise<Span[]>;
  /** A file, and the patch between two, by the ids that `compare` gave. Undefined if longer than `maxBytes`. */
  readObject(id: string, maxBytes: number): Promise<Buffer | undefined>;
  diffObjects(blobs: Required<Blobs>, maxBytes: number): Promise<Buffer | undefined>;

  /** The three-way merge of two commits. The dependency lists of a `package.json` are merged entry by entry. */
  combine(ours: string, theirs: string): Promise<Combined>;
  /** The tree of `treeish`, with `paths` as they are in `source` (absent, if absent there). */
  replacePaths(treeish: string, source: string, paths: readonly string[]): Promise<string>;
  /** Runs no hook, signs nothing, and works with no git identity. */
  commit(tree: string, parents: readonly string[], message: string): Promise<string>;
  /** Whether `git commit` would sign here. */
  signsCommits(): Promise<boolean>;
  /** A commit for the user's own branch, in this clone only. Throws a TroupeError if it cannot be signed. */
  commitForUser(tree: string, parent: string, message: string, sign: boolean): Promise<string>;

  /** `ref` is a full name, such as `refs/heads/troupe/x`. */
  readRef(ref: string): Promise<string | undefined>;
  writeRef(ref: string, commit: string): Promise<void>;
  /**
   * Moves `ref` to `to` if it stands at `from` (undefined: is absent) or is there already. Otherwise, or if it is a
   * branch that the user has checked out, changes nothing and says why.
   */
  moveRef(ref: string, from: string | undefined, to: string): Promise<{ moved: true } | { moved: false; why: string }>;
  /**
   * Brings the user's files, index and HEAD to `commit`, or leaves all three as they were and throws: a TroupeError, or
   * the reason of `signal`. With `from`, HEAD must still be there.
   */
  fastForward(commit: string, options?: { from?: string; signal?: AbortSignal }): Promise<void>;
  /** Takes back what a `fastForward` that was killed has written, and resolves with whether there was any. */
  mendCheckout(): Promise<boolean>;

  /** Whether the commit is here, with all its files and history. */
  has(commit: string): Promise<boolean>;
  /** Writes to `file` what a repository that has `knownBases` needs to have `commit`. Unknown bases are passed over. */
  bundle(commit: string, knownBases: readonly string[], file: string): Promise<void>;
  /** Takes in a bundle's objects, and makes no ref. Throws a TroupeError if its commit is still not whole. */
  unbundle(file: string): Promise<void>;
}
