// Safeguards that a test can take out of the source, to show that it would miss them.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

/** Each is a list of [file in src, text, what takes its place]. Safeguards that cover each other go together. */
export const sabotages = {
  /** Every commit is stored, whoever has committed since its router's last. */
  fencing: [['bus/commit-log.ts', 'text, { expected }', 'text, {}']],
  /** Mail for a machine whose state has no place in its code is used up. */
  'waiting-for-code': [
    ['actors/router/turns.ts', 'if (!turn || ', 'if (turn?.halted) return this.drop(identity, all, turn.halted); $&'],
  ],
  /** The copy of direct mail is taken as mail. */
  'known-copies': [['actors/router/intake.ts', 'isCopy(text) ? undefined : ', '']],
  /** Direct mail overtakes what its process has put in the stream. */
  'ordered-direct-mail': [['actors/router/term.ts', 'this.committer.comeAfter(after);', '']],
  /** The router believes a stale read of a machine's record. */
  'fresh-records': [
    ['actors/commit/record-cache.ts', 'readStored(this.bus, identity, true', 'readStored(this.bus, identity, false'],
  ],
  /** A new router leaves the records that are in the log alone where they are. */
  'recovered-records': [['actors/router/term.ts', 'records.committed(start.records);', '']],
  /** It does not publish what the last one had not. */
  'recovered-messages': [['actors/router/term.ts', 'committer.publish(start.messages)', 'committer.publish([])']],
  /** Mail counts as handled before its turn is committed. */
  'committed-progress': [
    [
      'actors/router/term.ts',
      'this.committer.stored().then(() => progress, unlessDeposed)',
      'this.isOpen ? progress : $&',
    ],
  ],
  /** A host that stalled writes out a record over a later one. */
  'later-records': [['actors/stored/places.ts', 'turnIn(found.value) >= record.turn', 'false']],
  /** A job's report counts whoever sends it. */
  'fenced-claims': [['actors/commit/changes.ts', ' || job.claims !== held.claims || job.host !== held.host', '']],
  /** A receiver takes every message for a new one. */
  deduplication: [['actors/router/turns.ts', 'seen.admit(each)', '(seen.admit(each), true)']],
  /** No state is migrated. */
  migration: [['actors/turn/fit.ts', 'migrate(structuredClone(snapshot) as StoredState, version)', 'snapshot']],
  /** Mail that lacks a field is set aside, though a run waits for it. */
  'awaited-mail': [['team/machines.ts', 'mustTake:', 'unused:']],
  /** A stored timer is left as it is when the code's `after` has changed. */
  'fitted-timers': [['actors/turn/fit.ts', 'this.fitTimers(', 'void (']],
  /** So is an invocation that the code has renamed. */
  'fitted-invocations': [
    ['actors/turn/fit.ts', 'this.fitChildren(machine, snapshot, path, invocations)', 'snapshot.children'],
  ],
  /** A stale read says that a sender was never heard from. */
  'fresh-senders': [['actors/router/seen.ts', 'this.store.confirm(', 'this.store.find(']],
  /** A stale read says that a new member does not exist. */
  'fresh-roster': [['bus/store.ts', 'return value ?? (', 'return value; (']],
  /** A router that was replaced has the last word on which machines are halted. */
  'rechecked-halts': [
    ['actors/halts.ts', 'wake(bus, [halt.value.identity])', 'Promise.resolve(this.known.delete(key))'],
  ],
  /** A lease that is damaged while it is held ends its holder. */
  'mending-the-lease': [['actors/router/election.ts', 'office.lease).catch(unlessDamaged)', 'office.lease)']],
  /** The router reads on from its old place in a mail stream that has lost its end. */
  'rewinding-the-router': [['actors/router/election.ts', 'await afterRewind(bus, held)', 'held']],
  /** A receiver goes by its old place there. */
  'rewinding-receivers': [['actors/router/turns.ts', '|| time > takenUntil(record)', '']],
  /** A damaged record ends the host that reads it. */
  'contained-damage': [
    ['actors/router/turns.ts', '...haltedBy(error)', '...(haltedBy(error), this.parts.bus.fail(error))'],
  ],
  /** A message that throws takes the turn with it, and those before it are applied again. */
  'contained-throws': [['actors/turn/resident.ts', '!activation.isIntact || ', 'true || ']],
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
