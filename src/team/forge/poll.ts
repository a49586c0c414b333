// The lookout's job: one pass over the forge for the whole team.
import { hasLabel } from '../../forge/forge.js';
import type { News, PollOrder, PollReport } from '../../machines/lookout/protocol.js';
import { readSlots } from '../../store/team-slots.js';
import type { Hosting } from '../hosting.js';
import { ciOf, stampOf } from './ci.js';
import { type Connection, connect, readRules, troubleOf } from './connection.js';
import { takeLabelled } from './issues.js';

/** Issues at work at once, where the team has no `team_concurrency`. A planner takes no slot, so slots do not limit them. */
const MOST_AT_WORK = 4;

export async function poll(hosting: Hosting, order: PollOrder): Promise<PollReport> {
  try {
    const rules = await readRules(hosting);
    const { pollMs } = rules;
    if (!rules.label && order.numbers.length === 0) return { pollMs };
    const news = await gather(hosting, await connect(hosting), order);
    if (order.told) hosting.session.notify('The forge is being watched again.');
    return { pollMs, news };
  } catch (error) {
    const trouble = await troubleOf(hosting, error);
    if (trouble.message !== order.told)
      hosting.session.notify(`warning: The forge cannot be watched. ${trouble.message}`);
    return { trouble };
  }
}

async function gather(hosting: Hosting, connection: Connection, order: PollOrder): Promise<News> {
  const { forge, remote, rules, use } = connection;
  const { items, cursor } = await forge.changes(order.cursor);
  const tips = await remote.heads(order.branches);
  const ci: News['ci'] = {};
  const watched = items.filter(({ number }) => order.numbers.includes(number));
  const stamps = Object.fromEntries(watched.map(({ number, stamp }) => [number, stamp]));
  for (const commit of order.commits) {
    const statuses = await forge.statuses(commit);
    ci[commit] = ciOf(statuses);
    // One alone shows in `ci`.
    if (statuses.length > 1) stamps[commit] = stampOf(statuses);
  }
  const news = { cursor, stamps, tips: Object.fromEntries(tips), ci, isRationed: use === 'github', taken: [] };

  const { label } = rules;
  const isAsking = (item: (typeof items)[number]): boolean =>
    !item.isPull && item.isOpen && hasLabel(item, label ?? '') && !watched.includes(item);
  if (!label || !(order.cursor === undefined || order.hasBacklog || items.some(isAsking)))
    return { ...news, hasBacklog: false };
  // They are left for a pass that a serving host makes.
  if (!hosting.host.peers.self.serving) return { ...news, hasBacklog: true };
  const room = ((await readSlots(hosting.session.bus)).limit ?? MOST_AT_WORK) - order.busy;
  return room > 0
    ? { ...news, ...(await takeLabelled(hosting, connection, label, room)) }
    : { ...news, hasBacklog: true };
}
