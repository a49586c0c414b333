import { Hono } from 'hono';
import { z } from 'zod';
import { printable } from '../common/printable.js';
import { describeLimits } from '../team/limits.js';
import { withRefsThatExist } from '../team/reading.js';
import type { Team } from '../team/team.js';
import { taskIn } from '../team/watching/task-work.js';
import { parseRequest } from './parse-request.js';
import type { LimitsShown } from './protocol.js';
import { actRoute } from './routes/act.js';
import { answerIn } from './routes/answer.js';
import { changeRoutes } from './routes/change.js';
import { feedRoutes } from './routes/feed.js';
import { memberRoutes } from './routes/members.js';
import { attemptQuery, count } from './routes/queries.js';
import { reviewRoutes } from './routes/review.js';
import { runRoutes } from './routes/runs.js';
import { workRoutes } from './routes/work.js';
import { workerRoutes } from './routes/worker.js';
import { costReport, detailOf } from './rows.js';

const SET_ASIDE_SHOWN = 200;

/** The routes under /api. */
export function api(team: Team): Hono {
  return new Hono()
    .route('/change', changeRoutes(team))
    .route('/review', reviewRoutes(team))
    .route('/', workerRoutes(team))
    .route('/', memberRoutes(team))
    .route('/', feedRoutes(team))
    .route('/', runRoutes(team))
    .get('/members', async (context) => context.json(await team.members(context.req.query('name'))))
    .get('/limits', async (context) => {
      const now = await team.limits();
      const holdsBack = now.paused.length > 0 || now.day?.isSpent === true;
      return context.json({ lines: describeLimits(now).map(printable), holdsBack } satisfies LimitsShown);
    })
    .get('/set-aside', async (context) => {
      const { limit } = parseRequest(z.object({ limit: count.default(SET_ASIDE_SHOWN) }), context.req.query());
      return context.json((await team.setAside()).slice(-limit));
    })
    .get('/answer', async (context) => {
      return context.json(answerIn(await team.view(context.req.query('run'))));
    })
    .route('/', workRoutes(team))
    .get('/cost', async (context) => context.json(costReport(await team.view(context.req.query('run')))))
    .get('/task', async (context) => {
      const { run, id, mission } = parseRequest(attemptQuery, context.req.query());
      const view = await team.view(run);
      return context.json(detailOf(view, await withRefsThatExist(team.hosting.session, taskIn(view, id, mission))));
    })
    .get('/task/diff', async (context) => {
      const { id, ...options } = parseRequest(attemptQuery, context.req.query());
      return context.json({ diff: await team.diff(id, options) });
    })
    .get('/task/output', async (context) => {
      const { id, ...options } = parseRequest(attemptQuery, context.req.query());
      return context.json((await team.output(id, options)).map((log) => ({ ...log, text: printable(log.text) })));
    })
    .route('/', actRoute(team));
}
