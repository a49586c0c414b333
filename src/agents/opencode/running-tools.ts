// opencode's events tell of a tool only once it has ended. Its log says sooner that one was allowed to start.
import type { OnSign } from '../signs.js';

const LOGGED = /^timestamp=\S+ level=INFO .*?\bmessage=(loop|evaluated) /;
const id = 'the tools of this step';

export class RunningTools {
  private hasLog = false;

  constructor(private readonly onSign: OnSign | undefined) {}

  /** Its loop turns once all the tools of a step have ended. */
  readLog(line: string): void {
    const message = LOGGED.exec(line)?.[1];
    if (!message) return;
    this.hasLog ||= message === 'loop';
    this.onSign?.({ kind: message === 'loop' ? 'ended' : 'began', id });
  }

  /** With no log, as when the user's `args` set its level, a tool may be running all through a step. */
  readEvent(type: string): void {
    if (!this.hasLog && (type === 'step_start' || type === 'step_finish'))
      this.onSign?.({ kind: type === 'step_start' ? 'began' : 'ended', id });
  }
}
