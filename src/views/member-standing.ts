// What a member is doing and why it waits, as `troupe members`, MCP and the page all say it.
import { nameOf } from '../bus/subjects.js';
import type { Activity } from '../common/activity.js';
import { clip } from '../common/caps.js';
import { counted } from '../common/counted.js';
import { describeHeld, type Held } from '../machines/limits/protocol.js';
import { fullName } from '../machines/steering/standing.js';
import { USER } from '../machines/step.js';
import type { Letter } from '../machines/talk/letter.js';
import { describeActivity } from './activity.js';
import { standing } from './needs.js';
import type { TaskView } from './run-view.js';

export interface MemberFacts {
  halted?: string;
  isPaused: boolean;
  /** Its machine is one that no running program has. */
  isUnhosted: boolean;
  hasAgent: boolean;
  /** For a remote member: where its agent is, why that cannot be asked, and why its last letter got no answer. */
  remote?: { url?: string; problem?: string; fault?: string };
  /** The letter in hand, and how much mail waits besides. */
  letter?: Pick<Letter, 'type' | 'from' | 'text'>;
  queued: number;
  /** Whether a live host does the members' thinking. */
  hasHost: boolean;
  thinking?: Activity;
  /** Why that letter was put off. */
  held?: Pick<Held, 'agent' | 'waitsFor' | 'reason'> & { until?: string };
  waitsOn: string[];
  questions: string[];
  /** Its unfinished tasks in live runs. */
  tasks: { run: string; task: TaskView; isDriven: boolean; doing?: string }[];
}

/** One thing that a member does or waits for. */
export interface Occupation {
  state: 'running' | 'waiting' | 'failed' | 'interrupted' | 'pending';
  /** In a word or three. */
  brief: string;
  text: string;
  run?: string;
  /** As `troupe steer` takes it. */
  task?: string;
}

const URGENCY: Occupation['state'][] = ['failed', 'waiting', 'interrupted', 'running', 'pending'];
const LETTER_EXCERPT = 120;

/** The most urgent first. Empty for a member with nothing to do. */
export function occupationsOf(facts: MemberFacts): Occupation[] {
  const { halted, isPaused, isUnhosted, hasAgent, queued, questions, tasks } = facts;
  const all: (Occupation | false)[] = [
    halted !== undefined && { state: 'failed', brief: 'halted', text: `It has halted, and its mail waits. ${halted}` },
    isPaused && { state: 'waiting', brief: 'paused', text: 'It is paused, so its mail waits.' },
    isUnhosted && queued > 0 && { state: 'interrupted', brief: 'no host', text: 'No running program has its machine.' },
    ...questions.map(
      (text): Occupation => ({ state: 'waiting', brief: 'waits for you', text: `It has asked you: ${text}` }),
    ),
    withLetter(facts),
    ...tasks.map(withTask),
    queued > 0 && { state: 'pending', brief: 'has mail', text: `${counted(queued, 'message')} in its queue.` },
    withRemote(facts),
    !hasAgent && {
      state: 'pending',
      brief: 'no agent',
      text: 'It has no agent to think with, so it keeps a message as a note and cannot reply.',
    },
  ];
  return all.filter((each) => each !== false).sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
}

/** `standing` is the one thing to say of a member in a list. */
export function standingOf(
  isAwake: boolean,
  doing: Occupation[] = [],
): { status: 'awake' | 'asleep'; standing: string; doing: Occupation[] } {
  const status = isAwake ? 'awake' : 'asleep';
  return { status, standing: doing[0]?.brief ?? status, doing };
}

function withRemote({ remote, letter }: MemberFacts): Occupation | false {
  if (!remote) return false;
  const { url, problem, fault } = remote;
  if (problem) return { state: 'failed', brief: 'unreachable', text: problem };
  if (fault && !letter) return { state: 'failed', brief: 'gave no answer', text: `Its last letter failed. ${fault}` };
  return { state: 'pending', brief: 'remote', text: `It is the A2A agent at ${url}, and can only be asked.` };
}

function withLetter({ letter, held, waitsOn, hasHost, thinking, remote }: MemberFacts): Occupation | false {
  if (!letter) return false;
  const sender = letter.from === USER ? 'you' : nameOf(letter.from);
  const about = `the ${letter.type} from ${sender}, "${clip(letter.text.replace(/\s+/g, ' '), LETTER_EXCERPT)}"`;
  if (held) {
    const again =
      held.until && held.waitsFor === 'provider' ? ` It tries again at ${held.until.slice(11, 19)} UTC.` : '';
    const brief = standing({ state: 'running', waitsFor: held.waitsFor });
    return { state: 'waiting', brief, text: `It has put off ${about}.${again} ${describeHeld(held)}` };
  }
  if (!hasHost) return { state: 'interrupted', brief: 'no host', text: `No host is running to think about ${about}.` };
  if (remote?.url)
    return { state: 'running', brief: 'thinking', text: `It waits for ${remote.url} to answer ${about}.` };
  if (waitsOn.length > 0) {
    const peers = [...new Set(waitsOn)].join(', ');
    return { state: 'running', brief: 'waits for a peer', text: `It waits for a reply from ${peers}, about ${about}.` };
  }
  const now = thinking ? ` It ${describeActivity(thinking)}` : '';
  return { state: 'running', brief: 'thinking', text: `It is thinking about ${about}.${now}` };
}

function withTask({ run, task, isDriven, doing }: MemberFacts['tasks'][number]): Occupation {
  const where = { run, task: fullName(task) };
  if (task.holder)
    return { ...where, state: 'waiting', brief: 'waits for you', text: `taken over by ${task.holder.who}` };
  const words = standing(task);
  const isHeld = task.waitsFor === 'provider' || task.waitsFor === 'day';
  const why = task.reason && (isHeld || task.state === 'waiting') ? `${words}. ${task.reason}` : words;
  if (task.state === 'waiting') return { ...where, state: 'waiting', brief: 'waits for you', text: why };
  if (isHeld) return { ...where, state: 'waiting', brief: words, text: why };
  if (task.state === 'pending') return { ...where, state: 'pending', brief: 'has work ahead', text: words };
  if (!isDriven) return { ...where, state: 'interrupted', brief: 'interrupted', text: 'interrupted' };
  return { ...where, state: 'running', brief: 'at work', text: doing ?? words };
}
