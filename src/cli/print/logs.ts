import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Envelope } from '../../bus/envelope.js';
import { nameOf } from '../../bus/subjects.js';
import { clip } from '../../common/caps.js';
import { codeOf } from '../../common/errors.js';
import { printable, printableLine } from '../../common/printable.js';
import { taskNamed } from '../../common/task-named.js';
import type { Session } from '../../session/session.js';
import { endOfLog, logFolder } from '../../store/home.js';
import { readRun } from '../../store/journal.js';
import { runWith } from '../../store/runs.js';
import { listSetAside } from '../../store/set-aside.js';
import { runStatus } from '../../team/reading.js';
import { conversation } from '../../team/watching/history.js';
import type { Invocation } from '../invocation.js';
import { describeMail } from './mail.js';

const FOLLOW_EVERY_MS = 250;
// With --json the output is held in memory, so only each log's end is given.
const JSON_TAIL_BYTES = 256 * 1024;

export async function printLogs(invocation: Invocation, session: Session): Promise<void> {
  const [id] = invocation.args;
  const typed = invocation.text('run') ?? (await runWith(session, id));
  // A team with no run still has mail.
  const view = await readRun(session.bus, typed).catch((error: unknown) =>
    codeOf(error) === 'no-run' && id === undefined ? undefined : Promise.reject(error),
  );
  const task = view && id !== undefined ? taskNamed(view.tasks, id) : undefined;
  const folder = view && logFolder(session.home, view.run, task?.id);
  const messages: Envelope[] = [];
  const reading = conversation(session.bus, { view, task }, (envelope) =>
    invocation.json
      ? messages.push(envelope)
      : write(`${printableLine(envelope.at.slice(11, 23))} ${describeMail(envelope)}\n`),
  );
  await reading.caughtUp;

  const shown = new Map<string, number>();
  const fetchLogs = async (): Promise<void> => view && session.sharedFiles?.logs.fetch(view.run);
  const isGoingOn = async (): Promise<boolean> =>
    invocation.flag('follow') && (!view || (await runStatus(session, view.run)).status === 'running');
  while (await isGoingOn()) {
    await fetchLogs();
    if (folder && !invocation.json) await printGrowth(folder, shown);
    await delay(FOLLOW_EVERY_MS);
  }
  reading.stop();
  await fetchLogs();

  const setAside = task ? [] : await listSetAside(session);
  if (invocation.json) {
    const logs = await Promise.all(
      (folder ? logsIn(folder) : []).map(async (file) => ({
        file,
        text: (await endOfLog(file, JSON_TAIL_BYTES)).text,
      })),
    );
    return invocation.print({ run: view?.run ?? null, messages, setAside, logs }, () => '');
  }
  for (const { at, to, reason, excerpt = '' } of setAside)
    write(`${printableLine(`${at} set aside, for ${nameOf(to)}: ${reason} ${clip(excerpt, 200)}`)}\n`);
  if (folder) await printGrowth(folder, shown);
}

/** Prints what each log has gained since the last call. */
async function printGrowth(folder: string, shown: Map<string, number>): Promise<void> {
  for (const file of logsIn(folder)) {
    const [start, size] = [shown.get(file) ?? 0, statSync(file).size];
    if (size <= start) continue;
    if ([...shown.keys()].at(-1) !== file) write(`\n--- ${relative(folder, file)}\n`);
    shown.delete(file);
    shown.set(file, size);
    for await (const text of createReadStream(file, { start, end: size - 1, encoding: 'utf8' })) write(text);
  }
}

function logsIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names
    .filter((name) => name.endsWith('.log'))
    .sort()
    .map((name) => join(folder, name));
}

function write(text: string): void {
  process.stdout.write(printable(text));
}
