// How one call of an agent keeps to the team's limits: it looks before it begins, and says what it spent and met.
import { askRouterOnce } from '../../actors/ask-router.js';
import type { Ending } from '../../agents/agent.js';
import { resolveAgent } from '../../agents/choose.js';
import { addUsage, noUsage, tokensOf, type Usage } from '../../common/usage.js';
import type { AgentSettings, Budget, Settings } from '../../contract/model.js';
import { uncounted } from '../../contract/team-limits.js';
import type { Stop } from '../../machines/leaf.js';
import { holdOf } from '../../machines/limits/context.js';
import { LIMITS, type LimitsMail } from '../../machines/limits/protocol.js';
import { coversOwnLogin, providerOf } from '../../machines/limits/provider.js';
import type { Session } from '../../session/session.js';
import { limitsState } from '../../store/machine-state.js';

type Verdict = NonNullable<Stop['verdict']>;

/** The warnings that each process has given. */
const warned = new WeakMap<Session, Set<string>>();

export function warnOnce(session: Session, warning: string): void {
  const given = warned.get(session) ?? new Set();
  if (!given.has(warning)) session.notify(`warning: ${warning}`);
  warned.set(session, given.add(warning));
}

export class LimitedCall {
  readonly provider: string;
  private readonly stopping = new AbortController();
  private perDay: Budget | undefined;
  private latest = noUsage;
  private told = noUsage;
  private telling: Promise<unknown> = Promise.resolve();
  private cutShort: Verdict | undefined;

  constructor(
    private readonly session: Session,
    private readonly name: string,
    agent: AgentSettings,
    settings: Settings,
  ) {
    this.provider = providerOf(agent, coversOwnLogin(name, resolveAgent(name, settings), settings));
  }

  /** Aborts once the day's budget is spent. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Why the call may not begin. */
  async heldBack(): Promise<Verdict | undefined> {
    const limits = await limitsState(this.session);
    this.perDay = limits.perDay;
    const hold = holdOf(limits, this.provider, this.session.bus.clock.now());
    const provider = hold?.waitsFor === 'provider' ? this.provider : undefined;
    return hold && { outcome: 'paused', reason: hold.reason, provider };
  }

  /** Takes the call's total so far. An agent that counts only at its end is never stopped, as that would lose its count. */
  note(usage: Usage): void {
    this.latest = usage;
    if (!this.perDay) return;
    this.telling = this.telling
      .then(async () => {
        if (this.latest === this.told) return;
        const limits = await limitsState(this.session);
        const untold = this.takeUntold();
        const hold = holdOf(limits, undefined, this.session.bus.clock.now(), untold);
        const told = this.tell({ type: 'call.spending', usage: untold });
        if (hold) this.cutShort = { outcome: 'paused', reason: hold.reason };
        if (hold) this.stopping.abort();
        await told;
      })
      // If the server is lost, the job's signal says so.
      .catch(() => {});
  }

  /** Resolves with a verdict if the day's budget is what ended the call. */
  async close({ ending, usage }: { ending: Ending; usage: Usage }, verdict?: Verdict): Promise<Verdict | undefined> {
    const { name: agent, provider, session } = this;
    await this.telling;
    this.latest = usage;
    const isFault = ending.kind === 'limited' || ending.kind === 'outage';
    const fault = isFault ? { reason: verdict?.reason ?? '', ms: ending.retryAfterMs } : undefined;
    const served = ending.kind === 'finished' || ending.kind === 'failed';
    const lacking: (keyof Budget)[] = [];
    if (ending.kind === 'finished' && tokensOf(usage) === 0) lacking.push('tokens');
    if (usage.usd === null && (ending.kind === 'finished' || tokensOf(usage) > 0)) lacking.push('usd');
    for (const unit of lacking) this.warn(unit);
    const ended = { agent, provider, fault, served, uncounted: lacking };
    const place = await this.tell({ type: 'call.ended', usage: this.takeUntold(), ...ended });
    // So that the next call, which may begin at once, finds it counted.
    if (fault || this.perDay) await askRouterOnce(session.bus, { until: place });
    return ending.kind === 'aborted' ? this.cutShort : undefined;
  }

  private takeUntold(): Usage {
    const { inputTokens, outputTokens, usd } = this.told;
    this.told = this.latest;
    return addUsage(this.latest, { inputTokens: -inputTokens, outputTokens: -outputTokens, usd: usd && -usd });
  }

  private tell(mail: LimitsMail): Promise<number> {
    return this.session.sender.send(LIMITS, mail);
  }

  private warn(unit: keyof Budget): void {
    const { session, perDay } = this;
    if (perDay?.[unit] !== undefined) warnOnce(session, uncounted(this.name, unit, perDay));
  }
}
