/** The forge's git repository. It throws only ForgeErrors, none of which holds the token. */
export interface Remote {
  /** The commits at which those of the branches stand that exist, in one exchange. */
  heads(branches: readonly string[]): Promise<Map<string, string>>;
  /** Brings a branch's commits to this clone, and resolves with its head. It moves no ref of the user's. */
  fetch(branch: string): Promise<string | undefined>;
  /** Never forces. False if the branch has commits that `commit` lacks. */
  push(commit: string, branch: string): Promise<boolean>;
  /** Throws unless the forge would let a push begin. It changes nothing. */
  tryPush(): Promise<void>;
  /** The branch there that the checkout's current one follows, if any. */
  upstream(): Promise<string | undefined>;
}
