import { Hono } from 'hono';
import type { Team } from '../../team/team.js';
import { parseRequest } from '../parse-request.js';
import { runQuery } from './queries.js';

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
