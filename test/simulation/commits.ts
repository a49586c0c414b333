// The commit log as the server has it, read with no help from Troupe.
import { COMMITS, type Server } from './server.js';

export class Commits {
  readonly jobs = new Map<string, string>();
  readonly alarms = new Map<string, string>();
  readonly waiting = new Map<string, string>();
  /** The latest record of each machine, and every message, that a commit has held. */
  readonly records = new Map<string, string>();
  readonly messages: [subject: string, text: string][] = [];
  readonly listeners = new Set<(lines: [kind: string, key: string, text: string][]) => void>();
  isSettled = true;

  constructor(server: Server) {
    let texts = [];
    server.archive.readers.add(({ subject, text }) => {
      if (subject !== COMMITS) return;
      const end = text.indexOf('\n');
      const head = JSON.parse(text.slice(0, end));
      texts = [...(head.part > 0 ? texts : []), text.slice(end + 1)];
      if (texts.length === head.parts) this.take(head, texts.join(''));
    });
  }

  forget() {
    for (const each of [this.jobs, this.alarms, this.waiting, this.records]) each.clear();
    this.messages.length = 0;
  }

  private take({ whole, settled }, text: string) {
    const lines = [...text.matchAll(/^(\S+) (\S+) ([^\n]*)/gm)].map(([, ...line]) => line as [string, string, string]);
    const tables = { job: this.jobs, alarm: this.alarms, waiting: this.waiting, record: this.records };
    if (whole) for (const table of [this.jobs, this.alarms, this.waiting]) table.clear();
    for (const [kind, key, json] of lines) {
      if (kind === 'message') this.messages.push([key, json]);
      else if (json) tables[kind].set(key, json);
      else tables[kind].delete(key);
    }
    this.isSettled = settled;
    for (const listener of this.listeners) listener(lines);
  }
}
