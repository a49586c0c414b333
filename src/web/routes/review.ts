import { Hono } from 'hono';
import { z } from 'zod';
import type { Team } from '../../team/team.js';
import { parseRequest } from '../parse-request.js';

const runQuery = z.object({ run: z.string() });

export function reviewRoutes(team: Team): Hono {
  return new Hono()
    .get('/', async (context) => {
      const { run } = parseRequest(runQuery, context.req.query());
      return context.json(await (await team.review()).read(run));
    })
    .get('/revision', async (context) => {
      const { run } = parseRequest(runQuery, context.req.query());
      return context.json(await (await team.review()).revision(run));
    });
}
