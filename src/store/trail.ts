import type { Activity } from '../common/activity.js';
import { OutputLog } from '../system/output-log.js';
import { type Deed, objectOf, trailLine } from '../views/activity.js';

const QUIET_MS = 500;

/** The log of what the agents did whose output is in `log`. */
export function trailOf(log: string): string {
  return log.replace(/\.log$/, '.activity.log');
}

/** Another host's copy has that host's mark before `.log`. */
export function isTrail(log: string): boolean {
  return /\.activity(\.\w+)?\.log$/.test(log);
}

/** Writes down what one call of an agent does. It is a log like any other, so it is limited, shared and cleaned as those are. */
export class Trail {
  private readonly log: OutputLog;
  /** Some agents tell a message again with each word that it gains, so what is new of it is written at a pause. */
  private saying: Deed | undefined;
  private written = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(file: string, opening: string) {
    this.log = new OutputLog(file);
    this.log.write(trailLine({ at: new Date().toISOString(), kind: 'note', text: opening }));
  }

  add(doing: Activity): void {
    const deed = { at: new Date().toISOString(), kind: doing.kind, text: objectOf(doing) };
    if (deed.kind !== 'says' || !deed.text.startsWith(this.saying?.text ?? '')) {
      this.flush();
      [this.saying, this.written] = [undefined, 0];
    }
    clearTimeout(this.timer);
    if (deed.kind === 'says') [this.saying, this.timer] = [deed, setTimeout(() => this.flush(), QUIET_MS)];
    else this.log.write(trailLine(deed));
  }

  close(): void {
    this.flush();
    this.log.close();
  }

  private flush(): void {
    clearTimeout(this.timer);
    if (!this.saying) return;
    const text = this.saying.text.slice(this.written).trim();
    if (text) this.log.write(trailLine({ ...this.saying, text }));
    this.written = this.saying.text.length;
  }
}
