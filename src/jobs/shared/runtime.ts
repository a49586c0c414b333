import { join } from 'node:path';
import type { Bus } from '../../bus/bus.js';
import type { AtWork } from '../../common/activity.js';
import { lazily } from '../../common/recent.js';
import type { Reading } from '../../contract/reading.js';
import { repositoryOf } from '../../session/repository.js';
import type { Session } from '../../session/session.js';
import { Memory } from '../../store/memory/memory.js';
import { Notes } from '../../store/memory/notes.js';
import { Plans } from '../../store/plans.js';
import type { Roster } from '../../store/roster.js';
import { TeamSlots } from '../../store/team-slots.js';
import type { Supervisor } from '../../system/process.js';
import { createSupervisor } from '../../system/supervisor.js';
import type { Worktrees } from '../../workspace/lease.js';
import type { Repository } from '../../workspace/workspace.js';
import { AgentKeys } from './agent-keys.js';
import { Ahead } from './ahead.js';
import { HostTokens } from './host-tokens.js';
import { Sandboxes } from './sandboxes.js';
import type { TaskFunction } from './task-function.js';

// With these a worker could write to anyone, would take another's task for its own, or would have a collector's key.
const WITHHELD =
  /^(NATS_(URL|USER|PASSWORD|TOKEN|CREDS|NKEY|CERT|KEY)|TROUPE_(NATS_URL|ROLE|RUN|TASK|OWNER|ATTEMPT|PACK|REPORT|PORT|MCP_\w+)|OTEL_EXPORTER_OTLP_(\w+_)?HEADERS)$/;

/** What a host's jobs work with. The parts for files are made when first needed, as a team may never need them. */
export class Runtime {
  readonly bus: Bus;
  readonly plans: Plans;
  readonly roster: Roster;
  readonly memory: Memory;
  readonly supervisor: Supervisor;
  readonly sandboxes: Sandboxes;
  readonly keys: AgentKeys;
  readonly slots: TeamSlots;
  readonly ahead: Ahead;
  /** What every process that works for the team inherits. */
  readonly env: Record<string, string | undefined>;
  /** By run and task. They cannot be stored, so only the process that was given them can do those tasks. */
  readonly functions = new Map<string, ReadonlyMap<string, TaskFunction>>();
  /** The last thing that each of this host's calls of an agent did. */
  readonly atWork = new Map<object, AtWork>();
  /** The addresses of the remote members whose agents have kept this host waiting for a while. */
  readonly slowRemotes = new Set<string>();
  private readonly tokens: HostTokens;

  /** `dispatch` starts a run of one pack on this host, and resolves with its id. */
  static async open(session: Session, dispatch: (pack: Reading) => Promise<string>): Promise<Runtime> {
    const runtime = new Runtime(session, dispatch);
    await runtime.withholdTokens();
    return runtime;
  }

  private constructor(
    readonly session: Session,
    readonly dispatch: (pack: Reading) => Promise<string>,
  ) {
    const { bus, home, env } = session;
    this.bus = bus;
    this.plans = new Plans(bus.blobs);
    this.roster = session.roster;
    this.memory = new Memory(new Notes(bus.store), home);
    this.supervisor = createSupervisor(join(home.stateDir, 'processes'));
    this.slots = new TeamSlots(bus);
    this.ahead = new Ahead(bus);
    this.env = Object.fromEntries(Object.entries(env).filter(([name]) => !WITHHELD.test(name)));
    this.keys = new AgentKeys({ ...session, env: this.env });
    this.sandboxes = new Sandboxes(session, this.env, this.supervisor);
    this.tokens = new HostTokens(session);
  }

  /** Also before each job that runs commands, since a forge or a remote member may be set up while a host serves. */
  async withholdTokens(): Promise<void> {
    for (const name of await this.tokens.names()) delete this.env[name];
  }

  async repository(): Promise<Repository> {
    return (await this.openFiles()).repository;
  }

  async worktrees(): Promise<Worktrees> {
    return (await this.openFiles()).worktrees;
  }

  private readonly openFiles = lazily(async (): Promise<{ repository: Repository; worktrees: Worktrees }> => {
    const [repository, { createWorktrees }] = await Promise.all([
      repositoryOf(this.session),
      import('../../workspace/pool.js'),
    ]);
    const { stateDir } = this.session.home;
    const { sharedFiles } = this.session;
    const worktrees = createWorktrees({ repository, supervisor: this.supervisor, stateDir, env: this.env });
    return { repository, worktrees: (await sharedFiles?.share(worktrees)) ?? worktrees };
  });
}
