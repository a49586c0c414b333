import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { TroupeError } from '../../common/errors.js';
import { Serial } from '../../common/serial.js';
import { slug } from '../../common/slug.js';
import { logFolder } from '../../store/home.js';
import {
  type LogEntry,
  type LogPage,
  logsIn,
  pathOfLog,
  readPage,
  type Stretch,
  wasCleaned,
} from '../../store/log-pages.js';
import type { Hosting } from '../hosting.js';
import { taskIn } from './task-work.js';

const LONG_ID = 35;

/** Reads the logs of any host, however long they are. */
export class LogReader {
  /** Two fetches of one run would write the same files. */
  private readonly fetching = new Serial();

  constructor(private readonly hosting: Hosting) {}

  /** A task's logs, or with no `id` those of the run as a whole: of its planner, its merges and the project's checks. */
  async list({ run, id, mission }: { run: string; id?: string; mission?: string }): Promise<LogEntry[]> {
    const { home } = this.hosting.session;
    const view = await this.hosting.watcher.view(run);
    const task = id === undefined ? undefined : taskIn(view, id, mission);
    await this.fetch(view.run);
    const logs = await logsIn(home, logFolder(home, view.run, task?.mission ?? task?.id));
    // A mission's folder has its leaves' logs too.
    return task?.mission === undefined ? logs : logs.filter(({ name }) => isOfLeaf(name, task.id));
  }

  /** With `isNoted`, the stretch is one that evidence names. */
  async page(file: string, stretch: Stretch, isNoted = false): Promise<LogPage> {
    const path = await this.find(file);
    if (isNoted && (await wasCleaned(path)))
      throw new TroupeError('no-log', 'The rest is gone: `troupe clean` removed the start of this log.');
    return readPage(path, stretch);
  }

  /** Where a log lies on this machine. */
  async find(file: string): Promise<string> {
    const { home } = this.hosting.session;
    const path = pathOfLog(home, file);
    if (existsSync(path)) return path;
    await this.fetch(file.slice(0, file.indexOf('/')));
    const stem = file.slice(0, -'log'.length);
    const copy = (await logsIn(home, dirname(path))).findLast((each) => !each.isTrail && each.file.startsWith(stem));
    if (!copy) throw new TroupeError('no-log', `The log ${file} is not on this machine, and no host has sent it.`);
    return pathOfLog(home, copy.file);
  }

  private fetch(run: string): Promise<unknown> {
    return this.fetching.run(() => this.hosting.session.sharedFiles?.logs.fetch(run));
  }
}

/** A leaf's log is named for its id and its step. A slug keeps only the start of a long name, and so may lose the step. */
function isOfLeaf(log: string, leaf: string): boolean {
  const readable = slug(`${leaf}.`).replace(/-\w+$/, '');
  const stepFollows = (id: string): boolean => log.startsWith(id) && /^-\d{2,}-/.test(log.slice(id.length));
  return stepFollows(leaf) || stepFollows(readable) || (readable.length > LONG_ID && log.startsWith(readable));
}
