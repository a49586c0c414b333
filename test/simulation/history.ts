// What happened, as the server saw it, in the form that the checker takes.
import { RUNS_JOURNAL } from '../../src/machines/events.js';
import { MEMBERS } from './members.js';
import type { Run } from './run.js';
import { ARCHIVE, HOT, subjects } from './server.js';
import type { World } from './world.js';

export class Recorder {
  private readonly mail = [];
  private readonly journal = [];
  /** How many effects each machine has asked for. */
  private readonly sent = new Map<string, number>();
  private readonly ended = new Set<string>();

  constructor(
    private readonly world: World,
    private readonly runs: Run[],
  ) {
    const { server } = world;
    // What is sent again from a restamped record has the older format.
    const read = (text) => ({ ...JSON.parse(text), ...(world.recipe.olderFormat && { format: undefined }) });
    server.mail.readers.add(({ text }) => {
      const envelope = read(text);
      this.mail.push(envelope);
      world.kinds.add(envelope.body.outcome ?? envelope.type);
    });
    server.journal.readers.add(({ subject, text }) => {
      if (subject === subjects.journal(RUNS_JOURNAL)) return;
      const envelope = read(text);
      this.journal.push(envelope);
      this.runOf(subject)?.fold.add(envelope);
    });
    server.state.readers.add(({ subject, text }) => {
      const key = subject.slice(HOT.length);
      const run = text && this.runOf(key);
      if (run && key.startsWith('actor.')) this.noteTurn(run, key, JSON.parse(text));
      if (run && key.startsWith('job.') && !this.ended.has(key)) this.noteJob(run, key, JSON.parse(text));
    });
  }

  takenBy(name: string): string[] {
    const [text = '{}'] = this.world.server.records(`actor.member.${name}`).values();
    return JSON.parse(text).memory?.snapshot.context.taken ?? [];
  }

  get history() {
    const { trace, crashes, server } = this.world;
    const branchOf = (run: Run) => ({
      base: 'base',
      positions: run.positions.get(run.plan.id) ?? [],
      commits: run
        .lineOf(run.headOf(run.plan.id))
        .map((commit) => ({ commit, tree: commit, ...run.commits.get(commit) })),
    });
    return {
      mail: this.mail,
      journal: this.journal,
      taken: Object.fromEntries(Object.keys(MEMBERS).map((name) => [name, this.takenBy(name)])),
      branches: Object.fromEntries(this.runs.map((run) => [run.plan.run, branchOf(run)])),
      hot: server.state.read().map(({ subject }) => subject.slice(HOT.length)),
      strays: [],
      trace,
      crashes,
    };
  }

  private runOf(name: string) {
    return this.runs.find(({ plan }) => name.includes(plan.run));
  }

  /** A record may be written again, or by a host that is behind. */
  private noteTurn(run: Run, key: string, { identity, sent, outbox, turn, unfenced }) {
    // Its host finds the later one, and acts on nothing of this.
    if (unfenced && JSON.parse(this.world.server.archive.newest(ARCHIVE + key)?.text || '{}').turn >= turn) return;
    if (!outbox || sent - outbox.effects.length !== (this.sent.get(key) ?? 0)) return;
    this.sent.set(key, sent);
    for (const effect of outbox.effects) run.rules.watch(effect, identity);
  }

  private noteJob(run: Run, key: string, job) {
    if (!job.outcome) return;
    this.ended.add(key);
    this.world.note('stopped', key);
    run.rules.ended(job);
  }
}
