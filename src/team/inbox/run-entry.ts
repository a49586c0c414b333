// What the inbox knows of one run.

import type { Presence } from '../../actors/peers.js';
import { clip, LONGEST } from '../../common/caps.js';
import { unlessKnown } from '../../common/errors.js';
import { tokensOf, totalOf } from '../../common/usage.js';
import { describeDay } from '../../machines/limits/context.js';
import { hasEnded } from '../../machines/steering/standing.js';
import type { Session } from '../../session/session.js';
import { spendingState } from '../../store/machine-state.js';
import type { Plans } from '../../store/plans.js';
import { takeWorkOf } from '../../store/runs.js';
import { titleOf } from '../../views/aim.js';
import { isDismissible, mayAwaitReview, needsOf, ofResult } from '../../views/inbox.js';
import { type InboxItem, type InboxRun, itemOf } from '../../views/inbox-list.js';
import type { RunView } from '../../views/run-view.js';
import { describeUsage } from '../../views/spending.js';
import { type RunStatus, statusOf } from '../../views/status.js';
import { deliveryOf } from '../runs/delivery.js';

export interface Listed {
  run: InboxRun;
  items: InboxItem[];
}

/** A run as it stood at one place of its journal. */
export class RunEntry {
  /** With a host at work on it. */
  readonly status: RunStatus;
  /** The commit of the person's against which its result was last held. */
  private heldAgainst: string | undefined;
  private result: 'unknown' | 'waits' | 'applied' = 'unknown';
  private listed: { state: string; listed: Listed } | undefined;

  constructor(
    private readonly session: Session,
    readonly view: RunView,
    readonly place: number,
  ) {
    this.status = statusOf(view, true);
  }

  get hasEnded(): boolean {
    return hasEnded(this.status);
  }

  get hasResultToCheck(): boolean {
    return this.result !== 'applied' && mayAwaitReview(this.view);
  }

  /** Whether it will need nobody unless it changes. */
  get isSettled(): boolean {
    return this.hasEnded && !this.hasResultToCheck && needsOf(this.view, true).length === 0;
  }

  /** Resolves with whether it had to ask git. A result whose commits are not in this clone is another's to review. */
  async checkResult(head: string): Promise<boolean> {
    if (head === this.heldAgainst) return false;
    this.heldAgainst = head;
    const delivery = await deliveryOf(this.session, this.view).catch(unlessKnown);
    this.result = !delivery ? 'unknown' : delivery.isApplied ? 'applied' : 'waits';
    return true;
  }

  /** The same objects for as long as nothing has changed. */
  async list(hosts: readonly Presence[], plans: Plans): Promise<Listed> {
    const { view, place } = this;
    const driven = this.status !== 'running' || takeWorkOf(hosts, view);
    const state = `${driven} ${this.result}`;
    if (this.listed?.state === state) return this.listed.listed;
    const needs = [...needsOf(view, driven), ...(this.result === 'waits' ? [ofResult(view)] : [])];
    const run: InboxRun = {
      run: view.run,
      title: clip(titleOf(view), LONGEST.sentence),
      status: statusOf(view, driven),
      spent: needs.length > 0 ? await this.spent(plans) : undefined,
      mark: isDismissible(view) ? place : undefined,
    };
    this.listed = { state, listed: { run, items: needs.map((need) => itemOf(need, view)) } };
    return this.listed.listed;
  }

  private async spent(plans: Plans): Promise<string | undefined> {
    const { plan, spending, goal } = this.view;
    const total = totalOf(spending);
    if (tokensOf(total) === 0 && !total.usd) return undefined;
    // Until a plan is in force, the budget is the goal's own affair, and its wait says how that stands.
    if (this.status === 'accepted' || goal?.plan === plan) return describeUsage(total);
    const limits = await plans
      .get(plan)
      .then((stored) => spendingState(this.session, stored))
      .catch(unlessKnown);
    return (limits && describeDay(limits.spent, limits.budget)) || describeUsage(total);
  }
}
