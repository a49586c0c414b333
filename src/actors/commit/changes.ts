// What a turn or a job's report changes, as data. Nothing here does I/O: the committer stores it.
import { FORMAT } from '../../bus/stored.js';
import type { Effect } from '../effects.js';
import { type Identity, keyOf } from '../identity.js';
import { type JobRecord, type JobReport, jobKey, outcomeMail } from '../job.js';
import type { Mail } from '../mail.js';
import type { Turn } from '../order.js';
import { authorOf, type Sealed, seal } from '../seal.js';
import type { Row } from '../stored/commit.js';
import type { PackedRecord } from '../stored/record.js';

export interface Changes extends Partial<Sealed> {
  record?: PackedRecord;
  /** Undefined removes a row. */
  jobs?: Map<string, JobRecord | undefined>;
  alarm?: [key: string, alarm: Row<'alarm'> | undefined];
  /** The mail that is dealt with. */
  taken?: readonly Mail[];
}

export interface TurnFacts {
  identity: Identity;
  machine: string;
  before: PackedRecord | undefined;
  /** Repeats included. */
  mail: readonly Mail[];
  seen: Pick<PackedRecord, 'seen' | 'spilled'>;
  now: number;
}

type Jobs = ReadonlyMap<string, JobRecord>;

export function afterTurn({ identity, machine, before, mail, seen, now }: TurnFacts, turn: Turn, jobs: Jobs): Changes {
  const { stamp, version, memory, effects, due, busy } = turn;
  const posted = mail.filter(({ direct }) => direct === undefined);
  const record: PackedRecord = {
    identity,
    machine,
    version,
    turn: (before?.turn ?? 0) + 1,
    stamp,
    memory,
    cursor: posted.at(-1)?.seq ?? before?.cursor ?? 0,
    cursorTime: Math.max(before ? takenUntil(before) : 0, ...posted.map(({ time }) => time)),
    seen: seen.seen,
    spilled: seen.spilled,
    sent: (before?.sent ?? 0) + effects.length,
    at: new Date(now).toISOString(),
    finished: turn.finished || undefined,
  };
  const sealed = seal(authorOf(identity, record.sent, record.at, FORMAT), effects);
  return {
    record,
    mail: sealed.mail,
    events: sealed.events,
    jobs: jobsAfter(identity, effects, jobs),
    alarm: [keyOf(identity), due === undefined && !busy ? undefined : { identity, due, busy }],
    taken: mail,
  };
}

/** For mail that no machine is there to take. */
export function afterDropping(identity: Identity, mail: readonly Mail[]): Changes {
  return { alarm: [keyOf(identity), undefined], taken: mail };
}

/** When the server stored the latest mail that a machine has taken from the stream. Format 1 did not say. */
export function takenUntil({ cursorTime, at }: PackedRecord): number {
  return cursorTime ?? Date.parse(at) + 1;
}

/** The jobs that effects order, cancel or pass word to. */
export function jobsAfter(
  owner: Identity,
  effects: readonly Effect[],
  jobs: Jobs,
  format = FORMAT,
): Map<string, JobRecord> {
  const changed = new Map<string, JobRecord>();
  for (const effect of effects) {
    if (effect.kind !== 'job') continue;
    const key = jobKey(owner, effect.job);
    if (!jobs.has(key)) changed.set(key, { ...effect.job, owner, host: null, claims: 0, formats: { input: format } });
  }
  for (const effect of effects) {
    if (effect.kind !== 'cancel' && effect.kind !== 'word') continue;
    const key = jobKey(owner, effect);
    const job = changed.get(key) ?? jobs.get(key);
    if (!job) continue;
    if (effect.kind === 'cancel') changed.set(key, { ...job, cancelled: true });
    else if (effect.word.n > (job.word?.n ?? 0)) changed.set(key, { ...job, word: effect.word });
  }
  return changed;
}

/** A report counts only while the job is held as its sender believes, so a repeat or a latecomer changes nothing. */
export function afterReport(job: JobRecord | undefined, { key, held, act }: JobReport, now: number): Changes {
  if (!job || job.claims !== held.claims || job.host !== held.host) return {};
  const becomes = (next: JobRecord | undefined): Changes => ({ jobs: new Map([[key, next]]) });
  if (act.kind === 'claim') return becomes({ ...job, host: act.host, claims: job.claims + 1, saves: undefined });
  if (act.kind === 'release') return becomes({ ...job, host: null });
  if (act.kind === 'end') return { ...becomes(undefined), mail: [outcomeMail(key, job, act.outcome, now)] };
  if (act.n <= (job.saves ?? 0)) return {};
  return becomes({ ...job, progress: act.progress, saves: act.n, formats: { ...job.formats, progress: FORMAT } });
}
