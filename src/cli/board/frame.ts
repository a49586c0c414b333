import type { Envelope } from '../../bus/envelope.js';
import { nameOf } from '../../bus/subjects.js';
import { clip } from '../../common/caps.js';
import { totalOf } from '../../common/usage.js';
import { plannerActivity } from '../../views/activity.js';
import type { RunView } from '../../views/run-view.js';
import { describeUsage } from '../../views/spending.js';
import { countStates } from '../../views/status.js';
import type { MemberView, TeamView } from '../../views/team-store.js';
import { describeCheck, duration } from '../print/checking.js';
import { describeMail } from '../print/mail.js';
import { type Cell, line } from './cell.js';
import type { Window } from './screen.js';
import { STYLES, taskLines } from './tasks.js';

const MESSAGES_SHOWN = 4;
const QUESTIONS_SHOWN = 2;
const CHECKS_SHOWN = 3;
const NAMES_SHOWN = 6;
const ROOMY_FROM_ROWS = 14;

/** The board for one run, within the window. A short window loses the messages first, then the members. */
export function frame(team: TeamView, view: RunView, window: Window, now: number): string[] {
  const { rows } = window;
  const head = [titleLine(view, window, now), progressLine(view, window)];
  const planning = plannerActivity(team.activity, view.run);
  if (planning) head.push(line(window, [planning, 'dim']));
  if (view.reason) head.push(line(window, [view.reason, 'yellow']));
  for (const { asker, text } of team.questions.slice(0, QUESTIONS_SHOWN))
    head.push(line(window, [`${asker} asks: ${text}`, 'yellow']));
  for (const check of view.checking?.slice(0, CHECKS_SHOWN) ?? [])
    head.push(line(window, [describeCheck(check, now), 'cyan']));
  const gap = rows >= ROOMY_FROM_ROWS ? [''] : [];
  const members = rows >= 6 && team.members.length > 0 ? [membersLine(team.members, window)] : [];
  const messages = team.messages
    .filter((mail) => isTalk(mail) && mail.at >= view.startedAt)
    .toReversed()
    .slice(0, Math.max(0, Math.min(MESSAGES_SHOWN, Math.floor((rows - 6) / 3))))
    .reverse()
    .map((mail) => line(window, [describeMail(mail), 'dim']));
  const foot = [...gap, ...members, ...messages];
  const tasks = taskLines(view, window, Math.max(0, rows - head.length - gap.length - foot.length), {
    now,
    activity: team.activity,
  });
  return [...head, ...gap, ...tasks, ...foot].slice(0, rows);
}

function titleLine({ project, run, startedAt, spending }: RunView, window: Window, now: number): string {
  const cost = spending.length > 0 ? `  ${describeUsage(totalOf(spending))}` : '';
  return line(window, [clip(project, 30), 'bold'], `  ${duration(startedAt, now)}${cost}`, [`  run ${run}`, 'dim']);
}

function progressLine({ tasks, state, goal }: RunView, window: Window): string {
  if (goal?.state === 'planning') return line(window, ['planning', 'cyan'], ` ${goal.text}`);
  const counts = countStates(tasks);
  const accepted = counts.get('accepted') ?? 0;
  const width = Math.min(24, Math.floor(window.columns / 4));
  const done = Math.floor((width * accepted) / Math.max(1, tasks.length));
  const others = [...counts]
    .filter(([each]) => each !== 'accepted')
    .flatMap(([each, count]): Cell[] => [', ', [`${count} ${each}`, STYLES[each]]]);
  const isIntegrating = state === 'running' && accepted > 0 && accepted === tasks.length;
  return line(
    window,
    ['█'.repeat(done), 'green'],
    ['░'.repeat(width - done), 'dim'],
    ` ${accepted}/${tasks.length} accepted`,
    ...(isIntegrating ? [', checking the whole'] : others),
  );
}

function membersLine(members: readonly MemberView[], window: Window): string {
  const [awake = [], asleep = []] = (['awake', 'asleep'] as const).map((status) =>
    members.filter((member) => member.status === status).map(({ name }) => name),
  );
  const some = (names: string[]): string =>
    names.length > 0 ? `: ${names.slice(0, NAMES_SHOWN).join(', ')}${names.length > NAMES_SHOWN ? ', …' : ''}` : '';
  const [first, second] = [`${awake.length} awake`, `${asleep.length} asleep`];
  const named = line(window, [first, 'cyan'], `${some(awake)}  `, [second + some(asleep), 'dim']);
  return named.includes(second) ? named : line(window, [first, 'cyan'], '  ', [second, 'dim']);
}

/** What the team says to each other, without a machine's words to itself, to admission and to the queue. */
function isTalk({ from, to }: Envelope): boolean {
  return from !== to && ![from, to].some((address) => /^(troupe-(admission|queue)$|leaf\.)/.test(nameOf(address)));
}
