import type { AnyStateMachine } from 'xstate';
import { z } from 'zod';
import { Host } from '../actors/host.js';
import type { JobHandlers } from '../actors/jobs/jobs.js';
import type { VersionedMachine } from '../actors/registry.js';
import type { Tail } from '../bus/tail.js';
import { parseArgument } from '../common/arguments.js';
import { TroupeError } from '../common/errors.js';
import { isTracing } from '../common/tracing.js';
import type { Reading } from '../contract/reading.js';
import { Abilities } from '../jobs/abilities.js';
import { createJobHandlers } from '../jobs/handlers.js';
import { Runtime } from '../jobs/shared/runtime.js';
import { refuseWorkers } from '../jobs/shared/task-function.js';
import { LOOKOUT_SCOPE } from '../machines/lookout/protocol.js';
import { MEMBERS_SCOPE } from '../machines/talk/letter.js';
import { openSession, type Session, type SessionOptions } from '../session/session.js';
import { serveActivity } from '../store/activity.js';
import { adoptLimits } from './limits.js';
import { createRegistry } from './machines.js';
import { Notifier } from './notices/notifier.js';
import type { Tracer } from './traces/tracer.js';
import { Watcher } from './watching/watcher.js';
import { serveOutsiders } from './wire/outsiders.js';

export interface TeamOptions extends SessionOptions {
  /** Machines that members may be, by name. */
  machines?: Readonly<Record<string, AnyStateMachine | VersionedMachine>>;
  /** Takes the work of every run, interrupted ones too, as `troupe host` does. Otherwise only that of runs started here. */
  serve?: boolean;
  /** Workers at once on this host, over all runs. The default leaves that to each run's `concurrency`. */
  slots?: number;
  /** With `serve`: the plans for labelled issues need no approval. */
  yes?: boolean;
}

/** A team's parts in one process, wired together. */
export interface Hosting {
  session: Session;
  runtime: Runtime;
  host: Host;
  watcher: Watcher;
  /** The version of each of the user's machines, or 0. */
  machines: ReadonlyMap<string, number>;
  approvesPlans: boolean;
  /** Gives an accepted run the comments that were kept for it. */
  takeUpComments?(run: string): Promise<void>;
  close(): Promise<void>;
}

// Not `instanceof`, as the caller may have a copy of XState of their own.
const machineSchema = z.custom<AnyStateMachine>(
  (machine) => machine instanceof Object && 'getInitialSnapshot' in machine,
  'expected a machine, as createMachine returns it',
);
const versionedSchema = z
  .strictObject({
    machine: machineSchema,
    version: z.number().int().min(1).optional(),
    migrate: z.function().optional(),
  })
  .refine(({ version, migrate }) => version !== undefined || !migrate, 'a `migrate` needs a `version`');
const optionsSchema = z.strictObject({
  dir: z.string().optional(),
  env: z.custom((env) => env instanceof Object, 'expected an object, such as process.env').optional(),
  notify: z.function().optional(),
  serve: z.boolean().optional(),
  yes: z.boolean().optional(),
  name: z.string().optional(),
  nats: z.string().optional(),
  slots: z.number().int().min(1).optional(),
  machines: z
    .record(
      z.string(),
      z.preprocess(
        (given) => (given instanceof Object && 'machine' in given ? given : { machine: given }),
        versionedSchema,
      ),
    )
    .optional(),
});

// A server that does not answer must not keep a program from ending. What was not saved is redone at the next start.
const CLOSING_PATIENCE_MS = 7000;

/** `dispatch` starts a run for a member that asks for a leaf. It and `moreJobs` use the calls that need a host. */
export async function hostTeam(
  options: TeamOptions,
  dispatch: (hosting: Hosting, pack: Reading) => Promise<string>,
  moreJobs: (hosting: Promise<Hosting>) => JobHandlers['handlers'] = () => ({}),
): Promise<Hosting> {
  parseArgument('createTeam', optionsSchema, options);
  const { machines = {}, serve: serving = false, slots = Number.POSITIVE_INFINITY } = options;
  refuseWorkers(options.env ?? process.env);
  const session = await openSession(options);
  const { bus, sender } = session;
  // A job that was left over may begin before this function has returned.
  let assembled: (hosting: Hosting) => void = () => {};
  const hosting = new Promise<Hosting>((resolve) => {
    assembled = resolve;
  });
  const runtime = await Runtime.open(session, async (pack) => dispatch(await hosting, pack)).catch(
    async (error: unknown) => {
      await session.close();
      throw error;
    },
  );
  const watcher = new Watcher(session);
  const notifier = new Notifier(session, runtime.plans);
  let host: Host | undefined;
  let nudging: Tail | undefined;
  let tracer: Tracer | undefined;

  let closing: Promise<void> | undefined;
  const closeOnce = async (): Promise<void> => {
    const impatience = setTimeout(
      () => bus.fail(new TroupeError('closed', 'The team was closed.')),
      CLOSING_PATIENCE_MS,
    );
    nudging?.stop();
    const working = Promise.allSettled([runtime.ahead.close(), host?.close()]);
    // The work that is stopped here belongs in the trace.
    await Promise.allSettled([working.then(() => tracer?.close()), notifier.close()]);
    clearTimeout(impatience);
    watcher.stop();
    await runtime.supervisor.close();
    await session.close();
  };
  const close = (): Promise<void> => {
    closing ??= closeOnce();
    return closing;
  };

  try {
    await runtime.supervisor.reapOrphans();
    await session.sharedFiles?.join();
    await notifier.start();
    if (isTracing(session.env)) tracer = await (await import('./traces/tracer.js')).Tracer.start(session);
    const abilities = new Abilities(runtime);
    serveOutsiders(session);
    const work = createJobHandlers(runtime, abilities, slots, moreJobs(hosting));
    // Only a serving host's pass over the forge takes up labelled issues, so no other competes with one.
    const leaves = (scope: string): boolean =>
      scope === LOOKOUT_SCOPE && !serving && host?.peers.all.some((peer) => peer.serving) === true;
    host = await Host.start({
      bus,
      sender,
      serving,
      registry: createRegistry(runtime, machines),
      work: { ...work, offers: (demand, hasRival) => !leaves(demand.scope) && work.offers(demand, hasRival) },
    });
    runtime.slots.join(host.peers);
    abilities.serve(host.peers.self.id);
    serveActivity(bus, host.peers.self.id, runtime.atWork);
    await host.jobs.drive(MEMBERS_SCOPE);
    // With no bus, no result could be stored.
    bus.signal.addEventListener('abort', () => void host?.jobs.close());
    const versions = Object.entries(machines).map(
      ([name, given]) => [name, ('root' in given ? 0 : given.version) ?? 0] as const,
    );
    assembled({
      session,
      runtime,
      host,
      watcher,
      machines: new Map(versions),
      approvesPlans: serving && options.yes === true,
      close,
    });
    if (serving) await adoptLimits({ session, host });
    if (serving)
      nudging = await (await import('./forge/nudges.js')).serveForge(session, (run) => {
        void hosting.then(({ takeUpComments }) => takeUpComments?.(run)).catch(() => {});
      });
    return hosting;
  } catch (error) {
    await close();
    throw error;
  }
}
