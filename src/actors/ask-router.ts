// What may be asked of the host that routes the team's mail and commits its turns.
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import type { Envelope } from '../bus/envelope.js';
import { unlessDamaged } from '../bus/stored.js';
import { sleep } from '../common/clock.js';
import { identitySchema } from './identity.js';
import { jobRecordSchema, jobReportSchema } from './job.js';
import { wake } from './mail.js';
import { LEASE_KEY, leaseSchema } from './stored/lease.js';

/** How long the router waits for something before it says that it is not done. */
export const PATIENCE_MS = 1000;
const RETRY_MS = 50;

export const requestSchema = z.union([
  /** `after` is the place of the last mail that the job's host has sent, which the outcome must not overtake. */
  z.object({ report: jobReportSchema, after: z.number() }),
  z.object({ read: identitySchema, sure: z.boolean() }),
  /** Something that this machine invoked has changed it. */
  z.object({ changed: identitySchema }),
  z.object({ until: z.union([z.literal('idle'), z.number()]) }),
  z.object({ address: z.string(), stopped: z.boolean() }),
  /** Offers the halted their mail again. */
  z.object({ unpark: z.literal(true) }),
  z.object({ cancel: z.string() }),
  z.object({ retire: identitySchema }),
]);
export type RouterRequest = z.infer<typeof requestSchema>;

const replySchema = z.object({
  /** After a report: who holds the job, unless it has ended. After a claim, all of it too. */
  held: jobRecordSchema.pick({ host: true, claims: true }).optional(),
  job: jobRecordSchema.optional(),
  /** As JSON, or null if there is none. It is left out if it must be read from the store. */
  record: z.string().nullable().optional(),
});
export type Reply = z.infer<typeof replySchema>;
const answerSchema = z.object({ reply: replySchema.optional() });

/** The router, for its own process. Each call resolves with undefined if it could not be done, for now or for good. */
export interface NearRouter {
  answer(request: RouterRequest): Promise<Reply | undefined>;
  /** Commits mail as direct mail. */
  hand(mail: readonly Envelope[], after: number): Promise<Reply | undefined>;
}

/** For the bus of each host: its router, while it has the lease. */
export const hosts = new WeakMap<Bus, { near: NearRouter | undefined }>();

/** If so there is a router, or soon will be. */
export function isHosting(bus: Bus): boolean {
  return hosts.has(bus);
}

/** Asks whichever host routes the team's mail, until it is done. */
export async function askRouter(bus: Bus, request: RouterRequest): Promise<Reply> {
  for (;;) {
    const reply = await askRouterOnce(bus, request);
    if (reply) return reply;
  }
}

/** Resolves with the reply if it was done within a second or so. */
export async function askRouterOnce(bus: Bus, request: RouterRequest): Promise<Reply | undefined> {
  bus.signal.throwIfAborted();
  const reply = await (hosts.get(bus)?.near?.answer(request) ?? askFar(bus, request));
  if (!reply) await sleep(bus.clock, RETRY_MS);
  return reply;
}

/** As `askRouterOnce`, for one who can do without an answer. It resolves at once if no host is there. */
export async function askRouterIfAny(bus: Bus, request: RouterRequest): Promise<Reply | undefined> {
  const lease = await bus.store.get(LEASE_KEY, leaseSchema).catch(unlessDamaged);
  return askHost(bus, lease?.value.host, request);
}

async function askFar(bus: Bus, request: RouterRequest): Promise<Reply | undefined> {
  const lease = await bus.store.find(LEASE_KEY, leaseSchema).catch(unlessDamaged);
  // Mail makes the router store its progress, and so mend the lease.
  if (!lease) await wake(bus, [{ address: 'leader' }]);
  return askHost(bus, lease?.value?.host, request);
}

async function askHost(bus: Bus, host: string | undefined, request: RouterRequest): Promise<Reply | undefined> {
  const reply = host && (await bus.services.ask(`${host}.router`, request, answerSchema, PATIENCE_MS * 3));
  return reply && 'answer' in reply ? reply.answer.reply : undefined;
}
