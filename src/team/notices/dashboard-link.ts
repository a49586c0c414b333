// The dashboard's address holds its token, so it is never stored. The process that serves it is asked.
import { hostname } from 'node:os';
import { z } from 'zod';
import { digest } from '../../common/slug.js';
import type { Session } from '../../session/session.js';

const PATIENCE_MS = 500;

/** Tells one checkout on one machine from the team's others. */
export function placeOf({ home }: Session): string {
  return digest(`${hostname()} ${home.stateDir}`);
}

/** Offers it until what this returns is called. It is on loopback, and so of use only in this place. */
export function offerDashboard(session: Session, url: string): () => void {
  return session.bus.services.serve(`${placeOf(session)}.dashboard`, z.object({}), () => ({ url }));
}

export async function findDashboard(session: Session): Promise<string | undefined> {
  const schema = z.object({ url: z.string().regex(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]+$/) });
  const reply = await session.bus.services
    .ask(`${placeOf(session)}.dashboard`, {}, schema, PATIENCE_MS)
    .catch(() => {});
  return reply && 'answer' in reply ? reply.answer.url : undefined;
}
