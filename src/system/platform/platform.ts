/** A living process. Zombies are left out everywhere. */
export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** When it started, in the system's own unit. */
  startTime: number;
  sleeping: boolean;
}

export interface ListedProcess extends ProcessEntry {
  /** Text that contains the environment with which it started: empty while it changes programs, absent if hidden. */
  environment(): string | undefined;
}

/** All that Troupe does in one way on Linux and in another on macOS. */
export interface Platform {
  /** Tells one boot's start times from another's. */
  boot(): string;
  findProcess(pid: number): ProcessEntry | undefined;
  listProcesses(): Promise<ListedProcess[]>;
  /** For a process that is ending and cannot wait. */
  listProcessesNow(): ListedProcess[];
  /**
   * Makes the new folder `to` a clone of `from`, where Node's own copy of a file would not be one. False if it did
   * not, and then a part of it may be left.
   */
  cloneFolder(from: string, to: string, signal: AbortSignal): Promise<boolean>;
}
