import { Hono } from 'hono';
import { z } from 'zod';
import type { Team } from '../../team/team.js';
import { parseRequest } from '../parse-request.js';

const places = z
  .string()
  .regex(/^\d{1,15}(\.\d{1,15})*$/)
  .transform((text) => text.split('.').map(Number))
  .optional();
const ofConversation = z.object({
  name: z.string(),
  with: z.enum(['person', 'team']).default('person'),
  before: places,
  after: places,
});

/** What the members are doing, and what they have said. */
export function memberRoutes(team: Team): Hono {
  return new Hono()
    .get('/roster', async (context) => context.json(await team.roster()))
    .get('/conversation', async (context) =>
      context.json(await team.conversation(parseRequest(ofConversation, context.req.query()))),
    );
}
