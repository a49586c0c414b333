import { clip } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import type { RunEvent } from '../../machines/events.js';
import { AMENDED } from '../../machines/goal/words.js';
import { describeFate } from '../../machines/steering/words.js';
import { describeSteer } from '../../views/evidence-sections.js';
import { describeAgentChange, describeClaim } from '../../views/run-view.js';
import type { Invocation } from '../invocation.js';
import { describeCheck } from './checking.js';
import { describeProposal } from './goal.js';

// The live board shows how things stand. These are worth keeping above it when it has moved on.
const KEPT = new Set<RunEvent['type']>([
  'agent.stalled',
  'attempt.failed',
  'agent.changed',
  'path.claimed',
  'steer.noted',
  'run.overdue',
  'goal.planning',
  'goal.launching',
]);

export function sayProgress(invocation: Invocation, event: RunEvent): void {
  const { isLive, say } = invocation;
  if (event.type === 'goal.launching' && event.proposal && invocation.flag('yes'))
    say(`${describeProposal(event.proposal)}\n`);
  const line = !isLive || KEPT.has(event.type) ? progressLine(event) : undefined;
  if (line) say(line);
}

/** One line for an event that a person would want to hear of. */
export function progressLine(event: RunEvent): string | undefined {
  const line = lineFor(event);
  return line && clip(printableLine(line), 700);
}

function lineFor(event: RunEvent): string | undefined {
  switch (event.type) {
    case 'run.started':
      return `Run ${event.run}${event.branch ? ` on ${event.branch}` : ''}`;
    case 'goal.planning':
      return `leader: planning. ${event.reason ?? ''}`.trim();
    case 'goal.launching':
      return `leader: the plan is approved${event.warning ? `. Warning: ${event.warning}` : ''}`;
    case 'task.running':
      return `${event.owner}: ${event.task} ${event.waitsFor === 'leaves' ? 'has its leaves' : `started${event.attempts > 1 ? `, attempt ${event.attempts}` : ''}`}`;
    case 'task.pending':
      return event.reason && `${event.owner}: ${event.task} waits. ${event.reason}`;
    case 'attempt.failed':
      return `${event.owner}: ${event.task} was not accepted. ${event.reason}`;
    case 'agent.changed':
      return `${event.owner}: ${describeAgentChange(event, event.task)}`;
    case 'agent.stalled':
      return `${event.member}: ${event.task ?? `the ${event.role}`} stalled. ${event.reason}`;
    case 'task.accepted':
      return `${event.owner}: ${event.task} accepted${event.commit ? ` as ${event.commit.slice(0, 7)}` : ''}`;
    case 'task.waiting':
      return `${event.owner}: ${event.task} waits for you. ${event.reason}`;
    case 'task.failed':
    case 'task.blocked':
    case 'task.cancelled':
      // One that had not begun loses nothing by that.
      if (event.reason === AMENDED && !event.attempts) return undefined;
      return `${event.owner}: ${event.task} ${event.type.slice('task.'.length)}. ${event.reason}`;
    case 'steer.noted':
      // What comes of one that is on its way follows in a moment.
      if (event.fate === 'sent' || event.fate === 'recalled' || event.steer.rejection) return undefined;
      return `${event.owner}: ${describeFate(event.task, event.fate)} ${describeSteer(event.steer)}`;
    case 'path.claimed':
      return `${event.owner}: ${describeClaim(event)}`;
    case 'forge.noted':
      return event.forge.state === 'working' && event.forge.head && event.pullRequest
        ? `leader: ${event.forge.head.slice(0, 7)} is at ${event.pullRequest.url}`
        : undefined;
    case 'run.overdue':
      return `leader: still missing: ${event.missing.join(', ')}`;
    case 'check.started':
      return describeCheck(event);
    case 'run.checked': {
      const times = event.evidence.flatMap((item) => (item.kind === 'command' && item.remembered) || []).sort();
      const since = times.length > 0 ? ` (${times.length} remembered, from ${times[0]})` : '';
      return `leader: the checks on the ${event.on} ${event.passed ? 'pass' : 'fail'}${since}`;
    }
    default:
      return undefined;
  }
}
