import type { SteerOptions } from '../../team/runs/steer.js';
import type { Team } from '../../team/team.js';
import type { RunReport } from '../../views/run-report.js';
import type { GoalView } from '../../views/run-view.js';
import { EXIT } from '../command.js';
import type { Invocation } from '../invocation.js';
import { goOn } from './go-on.js';

type GoalCall = (team: Team, options: SteerOptions) => Promise<RunReport>;

/**
 * As `goOn`, but on a terminal it asks for what a goal waits for, and goes on with that. While a person thinks,
 * nothing is hosted but a check of the base that is under way. With `planOnly`, a plan that waits for approval is the end.
 */
export function converse(invocation: Invocation, first: GoalCall, planOnly = false): Promise<number> {
  return takeTurns(invocation, first, planOnly).finally(() => invocation.keptTeam.close());
}

async function takeTurns(invocation: Invocation, first: GoalCall, planOnly: boolean): Promise<number> {
  const mayAsk = process.stdin.isTTY && process.stdout.isTTY && !invocation.json;
  let last: RunReport | undefined;
  for (let act = first; ; ) {
    const code = await goOn(invocation, async (team, options) => {
      const shown = last && { run: last.run, waitId: last.goal?.waitId };
      last = await act(team, { ...options, ...shown, yes: !planOnly && invocation.flag('yes') });
      if (mayAsk && last.goal?.state === 'waiting') {
        // If it is approved from elsewhere meanwhile, the work is not this command's.
        await team.hosting.host.jobs.stopDriving(last.run);
        invocation.keptTeam.until(team.hosting.runtime.ahead.endOf(last.run));
      }
      return last;
    });
    const goal = code === EXIT.waiting && last?.goal?.state === 'waiting' ? last.goal : undefined;
    if (planOnly && goal?.waitsFor === 'approval') return EXIT.done;
    if (!goal || !mayAsk || goal.waitsFor === 'budget') return code;
    const next = await ask(goal, invocation.signal);
    if (!next) return EXIT.SIGINT;
    act = next;
  }
}

/** Undefined on Ctrl-C, which leaves the goal waiting. */
async function ask({ waitsFor, amends, proposal }: GoalView, signal: AbortSignal): Promise<GoalCall | undefined> {
  const { isCancel, select, text } = await import('@clack/prompts');
  const say = async (message: string): Promise<GoalCall | undefined> => {
    const words = await text({
      message,
      signal,
      validate: (typed) => (typed?.trim() ? undefined : 'Type a sentence.'),
    });
    return isCancel(words) ? undefined : (team, options) => team.answer(words, options);
  };
  if (waitsFor === 'answer') return say('Your answer');
  const choice = await select<'approve' | 'change' | 'reject'>({
    message: amends ? 'Amend the run?' : 'Run this plan?',
    signal,
    options: [
      { value: 'approve', label: 'Approve' },
      { value: 'change', label: 'Say what to change', disabled: proposal?.byPerson },
      { value: 'reject', label: 'Reject' },
    ],
  });
  if (isCancel(choice)) return undefined;
  return choice === 'change' ? say('What should change?') : (team, options) => team[choice](undefined, options);
}
