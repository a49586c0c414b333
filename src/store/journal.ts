import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { type Envelope, envelopeSchema } from '../bus/envelope.js';
import type { Entry } from '../bus/tail.js';
import { parseArgument } from '../common/arguments.js';
import { TroupeError } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import { didYouMean } from '../common/nearest.js';
import { RUNS_JOURNAL, runJournal } from '../machines/events.js';
import { RunFold } from '../views/run-fold.js';
import type { RunView } from '../views/run-view.js';

/** Anyone can publish on a team's subjects, so what is no envelope is passed over. */
export function envelopeIn({ text }: Pick<Entry, 'text'>): Envelope | undefined {
  return envelopeSchema.safeParse(jsonOf(text)).data;
}

/** A journal's events, each once. */
export async function readJournal(bus: Bus, name: string): Promise<Envelope[]> {
  const envelopes = (await bus.scan('journal', { filter: bus.subjects.journal(name) })).flatMap(
    (entry) => envelopeIn(entry) ?? [],
  );
  return [...new Map(envelopes.map((envelope) => [envelope.id, envelope])).values()];
}

/** Oldest first. */
export async function listRuns(bus: Bus): Promise<string[]> {
  return [...new Set((await readJournal(bus, RUNS_JOURNAL)).flatMap((envelope) => runIn(envelope) ?? []))];
}

export async function latestRun(bus: Bus): Promise<string | undefined> {
  const newest = await bus.newest('journal', bus.subjects.journal(RUNS_JOURNAL));
  return newest && (runIn(envelopeIn(newest)) ?? (await listRuns(bus)).at(-1));
}

/** The run that an entry of the journal of runs names. */
export function runIn(envelope: Envelope | undefined): string | undefined {
  return typeof envelope?.body.run === 'string' ? envelope.body.run : undefined;
}

/** The id of the run that a person named, by its id or its branch, or else of the latest. */
export async function findRun(bus: Bus, typed?: string): Promise<string> {
  if (typed === undefined) {
    const run = await latestRun(bus);
    if (run !== undefined) return run;
    throw new TroupeError(
      'no-run',
      'This team has no run yet. Start one with `troupe "your goal"` or `troupe run FILE`.',
    );
  }
  const run = parseArgument('The id of a run', z.string(), typed).replace(/^troupe\//, '');
  if (await bus.newest('journal', bus.subjects.journal(runJournal(run)))) return run;
  const advice = didYouMean(run, await listRuns(bus)) || ' Leave it out to mean the latest.';
  throw new TroupeError('unknown-run', `There is no run ${JSON.stringify(typed)}.${advice}`);
}

export async function readRun(bus: Bus, typed?: string): Promise<RunView> {
  const run = await findRun(bus, typed);
  const fold = new RunFold();
  for (const envelope of await readJournal(bus, runJournal(run))) fold.add(envelope);
  if (!fold.view) throw new TroupeError('unknown-run', `The run ${run} has not started.`);
  return fold.view;
}
