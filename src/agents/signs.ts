import { clip } from '../common/caps.js';
import { printableLine } from '../common/printable.js';
import { digest } from '../common/slug.js';
import { isRecord } from '../contract/source/source.js';
import type { Sign } from '../machines/vigil.js';

const LONGEST_NAME = 80;

export type OnSign = (sign: Sign) => void;

/** Turns what an agent tells of its tools into signs. Most name a call's input only as it begins. */
export class ToolCalls {
  private readonly open = new Map<string, { tool: string; input: unknown }>();

  constructor(private readonly onSign: OnSign | undefined) {}

  isOpen(id: string): boolean {
    return this.open.has(id);
  }

  began(id: string, tool: string, input: unknown): void {
    this.open.set(id, { tool, input });
    this.onSign?.({ kind: 'began', id });
  }

  ended(id: string, result: unknown): void {
    const call = this.open.get(id);
    if (!call) return;
    this.open.delete(id);
    const tool = clip(printableLine(call.tool), LONGEST_NAME);
    const deed = { tool, digest: digest(JSON.stringify([call.tool, withoutCaption(call.input), result])) };
    this.onSign?.({ kind: 'ended', id, deed });
  }

  /** For the end of a turn, which may leave calls with no result. */
  abandon(): void {
    for (const id of this.open.keys()) this.onSign?.({ kind: 'ended', id });
    this.open.clear();
  }
}

/** A model words a command's caption anew each time. */
function withoutCaption(input: unknown): unknown {
  return isRecord(input) && 'command' in input ? { ...input, description: undefined } : input;
}
