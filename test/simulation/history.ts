// What happened, as the server saw it, in the form that the checker takes.
import { RUNS_JOURNAL } from '../../src/machines/events.js';
import { MEMBERS } from './members.js';
import type { Run } from './run.js';
import { HOT, subjects } from './server.js';
import type { World } from './world.js';

export class Recorder {
  private readonly mail = [];
  private readonly journal = [];
  private readonly jobs = new Map();

  constructor(
    private readonly world: World,
    private readonly runs: Run[],
  ) {
    const { server } = world;
    // What is sent again after a restamp has the older format.
    const read = (text) => ({
      ...JSON.parse(text),
      ...(world.recipe.olderFormat && { format: undefined }),
    });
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
    world.commits.listeners.add((lines) => this.noteCommit(lines));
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

  /** What a commit's turns asked for. Its jobs begin only after all that it says. */
  private noteCommit(lines: string[][]) {
    for (const [, subject, text] of lines.filter(([kind, key]) => kind === 'message' && !key.includes('.journal.'))) {
      const { id, type, body, order } = JSON.parse(text);
      const [job, part] = [this.jobs.get(id), order?.sender.split('/')[1]];
      const kind = subject.endsWith('.inbox') ? 'mail' : 'event';
      if (part) this.runOf(part)?.rules.watch({ kind, type, body }, { part });
      if (!job) continue;
      this.world.note('stopped', id);
      this.runOf(id)?.rules.ended({ ...job, outcome: { ...body, type } });
    }
    for (const [, key, text] of lines.filter(([kind, , text]) => kind === 'job' && text)) {
      const [job, before] = [JSON.parse(text), this.jobs.get(key)];
      const rules = this.runOf(key)?.rules;
      this.jobs.set(key, job);
      if (!before) rules?.watch({ kind: 'job', job }, job.owner);
      if (job.cancelled && !before?.cancelled) rules?.watch({ ...job, kind: 'cancel' }, job.owner);
    }
  }
}
