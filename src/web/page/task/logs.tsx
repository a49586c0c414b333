import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { LogEntry } from '../../../store/log-pages.js';
import { type Loaded, useLoaded } from '../requests.js';
import { useNow } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import { inKilobytes, StoredLog } from '../widgets/stored-log.js';

/** With no `id`, the run as a whole. */
export type LogsOf = { run: string; id?: string; mission?: string };

const FOLLOW_MS = 1000;
const LISTED_AT_FIRST = 20;

/** The newest first. `version` tells of a change that ends the following. */
export function useLogs(of: LogsOf, isGrowing: boolean, version?: string): Loaded<LogEntry[]> {
  const { value, problem } = useLoaded<LogEntry[]>('logs', of, `${useNow(isGrowing, FOLLOW_MS)} ${version}`);
  return { value: value?.toReversed(), problem };
}

/** What agents did, or where there is no word of that, the latest output. */
export function workIn(logs: LogEntry[]): LogEntry[] {
  const trails = logs.filter(({ isTrail }) => isTrail);
  return trails.length > 0 ? trails : logs.slice(0, 1);
}

/** The first `open` of them are open, and so is any that comes later. */
export function LogFiles({ logs, open = 3 }: { logs: LogEntry[]; open?: number }): VNode {
  return (
    <div class="log-files">
      <Some all={logs} first={LISTED_AT_FIRST}>
        {(log, index) => <LogFile key={log.file} log={log} startsOpen={index < open} />}
      </Some>
    </div>
  );
}

/** Those of its planner, its merges and the project's checks. */
export function RunLogs({ run, isGrowing }: { run: string; isGrowing: boolean }): VNode | null {
  const { value = [] } = useLogs({ run }, isGrowing, String(isGrowing));
  if (value.length === 0) return null;
  return (
    <>
      <h2>Logs of the run</h2>
      <LogFiles logs={value} open={0} />
    </>
  );
}

function LogFile({ log: { file, name, size, isTrail }, startsOpen }: { log: LogEntry; startsOpen: boolean }): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code class="clip" title={name}>
          {name}
        </code>
        {!isTrail && <span class="muted small size">{inKilobytes(size)}</span>}
      </summary>
      {isOpen && <StoredLog file={file} label={name} size={size} isTrail={isTrail} />}
    </details>
  );
}
