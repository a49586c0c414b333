// Of the hosts that learn of one matter, one tells of it.
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import type { Bus } from '../../bus/bus.js';
import { digest } from '../../common/slug.js';
import { NOTIFIER_TIMEOUT_MS } from './send.js';

const claimSchema = z.object({ by: z.string(), isTold: z.boolean() });
const nothing = z.object({});
const LOOK_AGAIN_MS = 500;
const PING_TIMEOUT_MS = 2000;

export class Claims {
  readonly id: string;
  private stopAnswering: (() => void) | undefined;

  constructor(private readonly bus: Bus) {
    this.id = bus.clock.newId();
  }

  /**
   * Calls `tell` unless another host has, and takes over from one that died at it. Resolves once the matter is told,
   * or with false if `givingUp` aborted while another had it.
   */
  async once(matter: string, givingUp: AbortSignal, tell: () => Promise<void>): Promise<boolean> {
    const { archive } = this.bus;
    const key = `notice.${digest(matter, 24)}`;
    this.answer();
    for (let silentMs = 0; ; ) {
      const { value: claim, revision } = await archive.find(key, claimSchema);
      if (claim?.isTold) return true;
      const silence = claim && (await this.silenceOf(claim.by));
      silentMs = silence ? silentMs + PING_TIMEOUT_MS : 0;
      if (!claim || claim.by === this.id || silence === 'nobody' || silentMs > NOTIFIER_TIMEOUT_MS) {
        if (!(await archive.replace(key, { by: this.id, isTold: false }, revision))) continue;
        await tell();
        await archive.put(key, { by: this.id, isTold: true });
        return true;
      }
      if (await delay(LOOK_AGAIN_MS, false, { signal: givingUp }).catch(() => true)) return false;
    }
  }

  /** From now on the others can tell that a claim under this `id` is alive. */
  answer(): void {
    this.stopAnswering ??= this.bus.services.serve(`${this.id}.notifying`, nothing, () => ({}));
  }

  /** Undefined if the holder of a claim answers. `nobody` means that it is gone. */
  async silenceOf(holder: string): Promise<'nobody' | 'timeout' | undefined> {
    const reply = await this.bus.services.ask(`${holder}.notifying`, {}, nothing, PING_TIMEOUT_MS);
    return 'silence' in reply ? reply.silence : undefined;
  }

  close(): void {
    this.stopAnswering?.();
  }
}
