import { Hono } from 'hono';
import { z } from 'zod';
import { readRoster } from '../../team/reading.js';
import { readConversation } from '../../team/talk/conversation.js';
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
  const { session } = team.hosting;
  return new Hono()
    .get('/roster', async (context) => context.json(await readRoster(session, (run) => team.view(run))))
    .get('/conversation', async (context) =>
      context.json(await readConversation(session, parseRequest(ofConversation, context.req.query()))),
    );
}
