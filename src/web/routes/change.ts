// A change's files, and each one's lines.

import { Hono } from 'hono';
import { z } from 'zod';
import type { Team } from '../../team/team.js';
import { ChangeReader } from '../../team/watching/change-reader.js';
import { isObjectId } from '../../workspace/trees.js';
import { parseRequest } from '../parse-request.js';
import { attemptQuery, count, place } from './queries.js';

const object = z.string().refine(isObjectId, 'This must be the full id of a git object.');
const changeQuery = attemptQuery.partial({ id: true });
const fileQuery = z.object({
  oldId: object.optional(),
  newId: object.optional(),
  start: place.optional(),
  line: count.optional(),
});

export function changeRoutes(team: Team): Hono {
  const changes = new ChangeReader(team.hosting.session);
  return new Hono()
    .get('/', async (context) => {
      const { id, ...options } = parseRequest(changeQuery, context.req.query());
      return context.json(await changes.files(await team.view(options.run), id, options));
    })
    .get('/file', async (context) => {
      const { start, line, ...blobs } = parseRequest(fileQuery, context.req.query());
      return context.json(await changes.page(blobs, { start, line }));
    })
    .get('/lines', async (context) => {
      const wanted = parseRequest(z.object({ id: object, first: count, count }), context.req.query());
      return context.json(await changes.lines(wanted.id, wanted.first, wanted.count));
    })
    .get('/text', async (context) => {
      const { id, line } = parseRequest(z.object({ id: object, line: count.optional() }), context.req.query());
      const text = new Uint8Array(await changes.text(id, line));
      return context.body(text, 200, { 'Content-Type': 'text/plain; charset=utf-8' });
    });
}
