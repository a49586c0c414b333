// Gives comments and red CI to the run's owners, and posts what they reply.
import { nameSome } from '../../common/caps.js';
import { digest } from '../../common/slug.js';
import { visible } from '../../forge/text/visible.js';
import type { ActReport, Round } from '../../machines/escort/protocol.js';
import { replyPost } from '../../views/markdown/escort.js';
import { giveFeedback, isOvertaken, type Remark, repliesTo } from '../runs/feedback.js';
import type { Errand } from './errand.js';
import { above, byWriters, type Said, type Talk } from './talk.js';

/** A matrix of jobs mostly fails for one cause. */
const MOST_LOGS = 5;
/** Begins the id of a remark that is a status. Its name follows. */
const CI = 'ci-';

export async function rework(errand: Errand, { key, words, redAt, takeBack }: Round): Promise<ActReport> {
  const { hosting, connection, run } = errand;
  const { forge, rules } = connection;
  const talk = await errand.talk();
  const remarks = byWriters(talk).flatMap((said) => (words.includes(said.id) ? remarkOf(talk, said) : []));
  const red = redAt ? (await forge.statuses(redAt)).filter(({ state }) => state === 'red') : [];
  const byName = new Map(red.map((status) => [status.name, status]));
  for (const status of [...byName.values()].slice(0, MOST_LOGS))
    remarks.push({ id: CI + status.name, kind: 'ci', from: status.name, text: await forge.log(redAt ?? '', status) });
  if (takeBack) {
    const text = `A person has refused this run's change to the definition of CI. Put back as they were before it: ${nameSome(takeBack, 50)}.`;
    remarks.push({ id: 'take-back', kind: 'comment', from: 'troupe', text, path: takeBack[0] });
  }
  // They were deleted, or the status was run again.
  if (remarks.length === 0) return { isOvertaken: true };
  return giveFeedback(hosting, run, key, remarks, { sandbox: rules.sandbox }).then(
    () => ({}),
    // A round from the dashboard may have come first.
    (error: unknown) => (isOvertaken(error) ? { isOvertaken: true } : Promise.reject(error)),
  );
}

function remarkOf(talk: Talk, said: Said): Remark {
  const { id, author, body, place } = said;
  const earlier = above(talk, said).map(({ author, body, mark }) => ({
    from: mark ? 'you' : author.login,
    text: visible(body),
  }));
  return {
    id,
    kind: 'comment',
    from: author.login,
    text: visible(body),
    path: place?.path,
    line: place?.line,
    hunk: place?.hunk,
    thread: place && `pull-${digest(place.thread, 8)}`,
    earlier,
  };
}

export async function reply(
  { hosting, connection, run, brief, pull, talk, post }: Errand,
  { key, redAt }: Round,
): Promise<ActReport> {
  if (pull === undefined && !brief.labelling) return {};
  const { said } = await talk();
  for (const answer of await repliesTo(hosting, run, key)) {
    if (!answer.text) continue;
    const to = said.find(({ id }) => id === answer.id);
    // Gitea shows a reply on a line apart from its comment.
    const isInThread = to?.place && connection.use === 'github';
    const check = answer.id.startsWith(CI) && `${answer.id.slice(CI.length)} was red at ${redAt?.slice(0, 7)}`;
    const about = check || (to && !isInThread ? visible(to.body) : '');
    const body = replyPost({ ...answer, text: connection.hide(answer.text) }, connection.hide(about));
    await post({ key: `reply-${key}-${answer.id}`, body, to });
  }
  return {};
}
