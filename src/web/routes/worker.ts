import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { Readable } from 'node:stream';
import { Hono } from 'hono';
import { z } from 'zod';
import type { Team } from '../../team/team.js';
import { LogReader } from '../../team/watching/logs.js';
import { readTerms } from '../../team/watching/task-terms.js';
import { parseRequest } from '../parse-request.js';
import { place, taskQuery } from './queries.js';

const ofLog = z.object({
  file: z.string(),
  from: place.optional(),
  to: place.optional(),
  noted: z.literal('1').optional(),
});

/** What a worker is held to, and what it has done and printed. */
export function workerRoutes(team: Team): Hono {
  const logs = new LogReader(team.hosting);
  return new Hono()
    .get('/task/terms', async (context) =>
      context.json((await readTerms(team.hosting, parseRequest(taskQuery, context.req.query()))) ?? null),
    )
    .get('/logs', async (context) =>
      context.json(await logs.list(parseRequest(taskQuery.partial({ id: true }), context.req.query()))),
    )
    .get('/log', async (context) => {
      const { file, noted, ...stretch } = parseRequest(ofLog, context.req.query());
      return context.json(await logs.page(file, stretch, noted !== undefined));
    })
    .get('/log/download', async (context) => {
      const path = await logs.find(parseRequest(ofLog, context.req.query()).file);
      return context.body(Readable.toWeb(createReadStream(path)) as ReadableStream, 200, {
        'Content-Type': 'text/plain; charset=utf-8',
        'Content-Disposition': `attachment; filename*=UTF-8''${encodeURIComponent(basename(path))}`,
      });
    });
}
