import type { MailMoment, Moment } from '../../../views/history.js';

export interface Span {
  from: number;
  to: number;
}

export interface LeafSpan extends Span {
  task: string;
  attempt: number;
  /** Absent while it works, and if its host died. */
  outcome?: string;
  row: number;
}

export interface Lane {
  name: string;
  awake: Span[];
  leaves: LeafSpan[];
  rows: number;
}

/** The lanes of those who took part in the period, and the mail between them. What has not ended lasts to its end. */
export function lanesOf(
  moments: readonly Moment[],
  owners: Iterable<string>,
  period: Span,
): { lanes: Lane[]; mail: MailMoment[] } {
  const lanes = new Map<string, Lane>();
  const lane = (name: string): Lane => {
    const found = lanes.get(name) ?? { name, awake: [], leaves: [], rows: 0 };
    lanes.set(name, found);
    return found;
  };
  for (const name of ['user', 'leader', ...owners]) lane(name);
  const mail: MailMoment[] = [];
  const working = new Map<string, LeafSpan>();
  const timed = moments.map((moment) => ({ moment, at: Math.max(period.from, Date.parse(moment.at)) }));
  for (const { moment, at } of timed.filter(({ at }) => at <= period.to).sort((a, b) => a.at - b.at)) {
    if (moment.kind === 'mail') {
      mail.push(moment);
      for (const name of [moment.from, moment.to]) lane(name);
    } else if (moment.kind === 'leaf') {
      const { leaf, task, attempt, outcome } = moment;
      const before = working.get(leaf);
      if (before) Object.assign(before, { to: at, outcome: outcome ?? 'stopped' });
      working.delete(leaf);
      if (outcome !== undefined) continue;
      const span = { from: at, to: period.to, task, attempt, row: 0 };
      working.set(leaf, span);
      lane(moment.member).leaves.push(span);
    } else noteSleep(lane(moment.member).awake, moment.kind, at, period);
  }
  return { lanes: [...lanes.values()].map(stacked), mail };
}

function noteSleep(awake: Span[], kind: 'woke' | 'slept', at: number, period: Span): void {
  const last = awake.at(-1);
  if (last?.to === period.to) last.to = at;
  if (kind === 'woke') awake.push({ from: at, to: period.to });
  else if (!last) awake.push({ from: period.from, to: at });
}

/** Gives leaves that work at once rows of their own. */
function stacked(lane: Lane): Lane {
  const ends: number[] = [];
  for (const leaf of lane.leaves) {
    const free = ends.findIndex((end) => end <= leaf.from);
    leaf.row = free < 0 ? ends.length : free;
    ends[leaf.row] = leaf.to;
  }
  return { ...lane, rows: ends.length };
}
