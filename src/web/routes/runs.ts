import { Hono } from 'hono';
import { z } from 'zod';
import { placeOf } from '../../store/put-away.js';
import { wholeChecks } from '../../team/reading.js';
import type { Team } from '../../team/team.js';
import { stoppedAt } from '../../views/status.js';
import { parseRequest } from '../parse-request.js';
import type { RunChecks, RunHead } from '../protocol.js';
import { headOf, seen } from '../rows.js';
import { count } from './queries.js';

export interface RunList {
  runs: RunHead[];
  total: number;
}

const listQuery = z.object({ limit: count.default(25) });

export function runRoutes(team: Team): Hono {
  const { session } = team.hosting;
  // The list is asked for again whenever any run changes, and most never do.
  const ended = new Map<string, { place: number; head: RunHead }>();
  const headFor = async (run: string): Promise<RunHead> => {
    const [place, known] = [await placeOf(session.bus, run), ended.get(run)];
    if (known?.place === place) return known.head;
    const view = await team.view(run);
    const head = headOf(view, true);
    if (stoppedAt(view, head.status)) ended.set(run, { place, head });
    return head.status === 'running' ? headOf(view, await team.isDriven(view)) : head;
  };
  return new Hono()
    .get('/runs', async (context) => {
      const { limit } = parseRequest(listQuery, context.req.query());
      const ids = (await team.runs()).reverse();
      const runs = [];
      for (const id of ids.slice(0, limit)) runs.push(await headFor(id));
      return context.json({ runs, total: ids.length } satisfies RunList);
    })
    .get('/checks', async (context) => {
      const { base, head } = await wholeChecks(session, await team.view(context.req.query('run')));
      const checks: RunChecks = { base: base?.evidence.map(seen) ?? [], head: head?.evidence.map(seen) ?? [] };
      return context.json(checks);
    });
}
