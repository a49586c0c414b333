// What the page needs to start work, and to deliver it.
import { Hono } from 'hono';
import { z } from 'zod';
import { parseArgument } from '../../common/arguments.js';
import type { Team } from '../../team/team.js';

export function workRoutes(team: Team): Hono {
  return new Hono()
    .get('/project', async (context) => context.json(await team.project()))
    .get('/delivery', async (context) => {
      const { run } = parseArgument('The query', z.object({ run: z.string() }), context.req.query());
      return context.json(await team.waysToDeliver(run));
    });
}
