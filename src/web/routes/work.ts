// What the page needs to start work, and to deliver it.

import { Hono } from 'hono';
import { projectOf } from '../../team/runs/new-work.js';
import { waysToDeliver } from '../../team/runs/ways-to-deliver.js';
import type { Team } from '../../team/team.js';
import { parseRequest } from '../parse-request.js';
import { runQuery } from './queries.js';

export function workRoutes(team: Team): Hono {
  return new Hono()
    .get('/project', async (context) => context.json(await projectOf(team.hosting)))
    .get('/delivery', async (context) => {
      const { run } = parseRequest(runQuery, context.req.query());
      return context.json(await waysToDeliver(team.hosting, run));
    });
}
