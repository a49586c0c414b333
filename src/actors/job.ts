import type { AnyEventObject } from 'xstate';
import { z } from 'zod';
import type { Envelope } from '../bus/envelope.js';
import { FORMAT } from '../bus/stored.js';
import { token } from '../bus/subjects.js';
import { digest } from '../common/slug.js';
import { jobOrderSchema, wordSchema } from './effects.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import { envelopeFor } from './mail.js';

/** Long work that a machine asked for, as the one who does it sees it. */
export interface Job<Input> {
  name: string;
  type: string;
  owner: Identity;
  input: Input;
  /** Aborts with a `JobStopped`. A cancelled job still gives an outcome; one stopped for another cause should throw. */
  signal: AbortSignal;
  /** Whether a host had it before, and was stopped or died. */
  resumed: boolean;
  /** What was last given to `remember`, by whichever host. */
  progress: unknown;
  /** The formats in which `input` and `progress` were stored. */
  formats: { input: number; progress?: number };
  /** Stores how far it has come. Throws if the job is no longer this host's, so call it before what must not be done twice. */
  remember(progress: object): Promise<void>;
  /** Sends word to the machine that asked. */
  tell(event: AnyEventObject): Promise<void>;
  /** The latest that the machine has said to it since it was ordered, on whichever host. */
  word(): unknown;
  /** Calls the listener whenever that changes, until what it returns is called. */
  onWord(listener: () => void): () => void;
}

export type JobHandler = (job: Job<unknown>) => Promise<object>;

export class JobStopped extends Error {
  constructor(readonly why: 'cancelled' | 'interrupted' | 'replaced') {
    super(`The work was ${why}.`);
  }
}

export function wasCancelled({ reason }: AbortSignal): boolean {
  return reason instanceof JobStopped && reason.why === 'cancelled';
}

export const jobRecordSchema = jobOrderSchema.extend({
  owner: identitySchema,
  /** The host that has claimed it, and how many claims there have been. Only the latest claim may write. */
  host: z.string().nullable(),
  claims: z.number(),
  cancelled: z.boolean().optional(),
  word: wordSchema.optional(),
  progress: z.unknown().optional(),
  /** How often the latest claim has stored its progress. */
  saves: z.number().optional(),
  /** Hosts of different formats may have written its parts. One that is missing has the first. */
  formats: z.object({ input: z.number(), progress: z.number().optional() }).default({ input: 1 }),
});
export type JobRecord = z.infer<typeof jobRecordSchema>;

/** What a host tells the router of a job, with who it believes holds that. */
export const jobReportSchema = z.object({
  key: z.string(),
  held: jobRecordSchema.pick({ host: true, claims: true }),
  act: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('claim'), host: z.string() }),
    z.object({ kind: z.literal('save'), n: z.number(), progress: z.unknown() }),
    z.object({ kind: z.literal('release') }),
    z.object({ kind: z.literal('end'), outcome: z.looseObject({ type: z.string() }) }),
  ]),
});
export type JobReport = z.infer<typeof jobReportSchema>;

export function jobKey(owner: Identity, { scope, name }: { scope: string; name: string }): string {
  return `job.${token(scope)}.${digest(`${keyOf(owner)} ${name}`, 24)}`;
}

/** A job's outcome is mail whose id is the job's key. */
export function isJobKey(id: string, scope?: string): boolean {
  return /^job\.[-=\w]+\.[0-9a-f]{24}$/.test(id) && (scope === undefined || id.startsWith(`job.${token(scope)}.`));
}

export function outcomeMail(
  key: string,
  job: JobRecord,
  outcome: AnyEventObject,
  time: number,
  format = FORMAT,
): Envelope {
  return envelopeFor(job.as ?? job.owner.address, job.owner, outcome, { id: key, time, format });
}
