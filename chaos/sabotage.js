// Safeguards that a test can take out of the source, to show that it would miss them.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

const believeRefusals = ['bus/store.ts', 'if (!mayBeStored && !streams.clustered)', 'if (!mayBeStored)'];
const believeReads = ['bus/store.ts', 'if (!streams.clustered) return revision;', 'return revision;'];

/** Each is a list of [file in src, text, what takes its place]. Safeguards that cover each other go together. */
export const sabotages = {
  /** Every write succeeds, whatever was written since the writer read. */
  fencing: [['bus/store.ts', '{ expected, rollsUp }', '{ rollsUp: options.rollsUp }']],
  /** A receiver takes every message for a new one. */
  deduplication: [['actors/resident.ts', 'seen.admit(each)', '(seen.admit(each), true)']],
  /** Mail for a machine whose state has no place in its code is used up. */
  'waiting-for-code': [
    ['actors/resident.ts', 'error instanceof Halt) return', 'false) return'],
    [
      'actors/resident.ts',
      'if (!(error instanceof WriteConflict)) throw',
      'if (error instanceof Halt) return this.refuse(mail, error.message); $&',
    ],
  ],
  /** No state is migrated. */
  migration: [['actors/fit.ts', 'migrate(structuredClone(snapshot) as StoredState, version)', 'snapshot']],
  /** Mail that lacks a field is set aside, though a run waits for it. */
  'awaited-mail': [['team/machines.ts', 'mustTake:', 'unused:']],
  /** A stored timer is left as it is when the code's `after` has changed. */
  'fitted-timers': [['actors/fit.ts', 'this.fitTimers(', 'void (']],
  /** So is an invocation that the code has renamed. */
  'fitted-invocations': [
    ['actors/fit.ts', 'this.fitChildren(machine, snapshot, path, invocations)', 'snapshot.children'],
  ],
  /** A false refusal and a stale read make a host let go of its job. The store doubts each, and jobs are reconciled. */
  'doubting-a-lost-claim': [believeRefusals, believeReads, ['actors/jobs.ts', 'this.reconcile(key)', 'undefined']],
  /** A stale read says that a sender was never heard from. */
  'fresh-senders': [['actors/seen.ts', 'this.store.confirm(', 'this.store.find(']],
  /** A job believes a stale read of another machine's state. */
  'fresh-state': [['store/machine-state.ts', 'readRecord(bus, identity, true)', 'readRecord(bus, identity)']],
  /** A stale read says that there is no job to cancel. */
  'fresh-cancel': [
    [
      'actors/jobs.ts',
      'await this.bus.store.update(jobKey(owner, order)',
      'if (await this.bus.store.get(jobKey(owner, order), jobRecordSchema)) $&',
    ],
  ],
  /** A stale read says that a new member does not exist. */
  'fresh-roster': [['bus/store.ts', 'return value ?? (', 'return value; (']],
  /** A router that was replaced has the last word on which machines are halted. */
  'rechecked-halts': [['actors/halts.ts', 'wake(bus, [halt.value])', 'Promise.resolve(this.known.delete(key))']],
  /** A lease that is damaged while it is held ends its holder. */
  'mending-the-lease': [['actors/routing.ts', 'term.lease).catch(unlessDamaged)', 'term.lease)']],
  /** A flush that is repeated clears an alarm that a later turn has set. */
  'repeatable-flush': [['actors/alarms.ts', 'old && old.turn <= turn', 'old']],
  /** The router reads on from its old place in a mail stream that has lost its end. */
  'rewinding-the-router': [['actors/routing.ts', 'await afterRewind(bus, held)', 'held']],
  /** A receiver goes by its old place there. */
  'rewinding-receivers': [['actors/resident.ts', '|| time > takenUntil', '']],
  /** A damaged record ends the host that reads it. */
  'contained-damage': [['actors/resident.ts', 'isDamage || ', '']],
  /** A message that throws takes the turn with it, and those before it are applied again. */
  'contained-throws': [['actors/resident.ts', '!activation.isIntact || ', 'true || ']],
  /** A host that stalled acts on a turn of a machine that has since been archived. */
  'archived-turns': [['actors/resident.ts', 'await isSuperseded(bus, record)', 'false']],
  /** A job that such a host orders again is done again. */
  'archived-jobs': [['actors/claim.ts', 'await this.isOver()', 'false']],
};

/** The text of each file that a sabotage changes, by its path from the root. */
export function editsOf(name) {
  const edited = new Map();
  for (const [file, text, replacement] of sabotages[name]) {
    const path = `src/${file}`;
    const source = edited.get(path) ?? readFileSync(join(root, path), 'utf8');
    if (!source.includes(text)) throw new Error(`${path} lacks \`${text}\`. Bring chaos/sabotage.js up to date.`);
    edited.set(path, source.replace(text, replacement));
  }
  return edited;
}

/** Builds the package in a new folder under `parent`, with one safeguard taken out. Returns its `dist`. */
export function sabotagedBuild(name, parent) {
  const copy = mkdtempSync(join(parent, `troupe-without-${name}-`));
  for (const entry of ['src', 'scripts', 'package.json'])
    cpSync(join(root, entry), join(copy, entry), { recursive: true });
  for (const entry of ['node_modules', 'prompts']) symlinkSync(join(root, entry), join(copy, entry));
  for (const [path, text] of editsOf(name)) writeFileSync(join(copy, path), text);
  execFileSync(process.execPath, [join(copy, 'scripts/build.js')]);
  return join(copy, 'dist');
}
