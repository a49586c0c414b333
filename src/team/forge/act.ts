// An escort's job of doing one thing. Each may be cut off at any point, and is then done again.
import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { shortHash } from '../../common/caps.js';
import { sleep } from '../../common/clock.js';
import { codeOf, TroupeError } from '../../common/errors.js';
import { ForgeError } from '../../forge/forge.js';
import { requirePush } from '../../forge/open.js';
import { goalOfIssue } from '../../forge/text/goal.js';
import { readOrder } from '../../forge/text/orders.js';
import type { Act, ActOrder, ActReport } from '../../machines/escort/protocol.js';
import { isOver } from '../../machines/steering/plan.js';
import { Notes } from '../../store/memory/notes.js';
import {
  endPost,
  farewellPost,
  GIVEN_UP_POST,
  questionPost,
  refusalPost,
  reminderPost,
  troublePost,
} from '../../views/markdown/escort.js';
import { postFor } from '../../views/markdown/posts.js';
import { mattersOf } from '../../views/notices.js';
import { statusOf } from '../../views/status.js';
import type { Hosting } from '../hosting.js';
import { confine, dropFeedback, openRound } from '../runs/feedback.js';
import { pursueGoal } from '../runs/goal.js';
import { mergeIn } from '../runs/merge-in.js';
import { steer } from '../runs/steer.js';
import { fetchBase, patchOfCiFiles } from './branches.js';
import { connect } from './connection.js';
import { type Errand, errandOf } from './errand.js';
import { textOf } from './look.js';
import { obey, openMatters, settledView } from './matters.js';
import { publish } from './publish.js';
import { reply, rework } from './rounds.js';
import { ASKING, byWriters } from './talk.js';

type ActOf<Type extends Act['type']> = Extract<Act, { type: Type }>;

const startedSchema = z.object({ heard: z.array(z.string()).default([]) });

const OVERTAKEN: ActReport = { isOvertaken: true };

/** The forge may still be at work on the last request of a host that died. */
const SETTLING_MS = 2000;
/** An approval may be withdrawn, or a status turn red, while a merge waits for a host. */
const FRESH_MS = 60_000;

export async function act(hosting: Hosting, job: Job<ActOrder>): Promise<ActReport> {
  const { act, brief } = job.input;
  if (job.progress !== undefined) await sleep(hosting.session.bus.clock, SETTLING_MS);
  const errand = errandOf(hosting, await connect(hosting, brief.forge), job);
  job.signal.throwIfAborted();
  switch (act.type) {
    case 'start':
      return start(errand, act);
    case 'ask':
      return ask(errand, act);
    case 'obey':
      return follow(errand, act);
    case 'takeIn':
      return takeIn(errand, act);
    case 'publish':
      return publish(errand, act.head, act.onto);
    case 'rework':
      return rework(errand, act.round);
    case 'reply':
      return reply(errand, act.round);
    case 'merge':
      return merge(errand, act);
    case 'remind':
      return errand.post({ key: act.key, body: reminderPost(act.head) }).then(() => ({}));
    case 'tell':
      return errand.post({ key: act.key, body: troublePost(errand.connection.hide(act.text)) }).then(() => ({}));
    case 'end':
      return end(errand, act);
  }
}

async function start(
  { hosting, connection, run, brief, talk, job }: Errand,
  { text }: ActOf<'start'>,
): Promise<ActReport> {
  const issue = brief.issue && (await connection.forge.issue(brief.issue.number));
  const comments = byWriters(await talk());
  // A repeat must not count as heard what came after the goal was stored.
  const stored = await hosting.runtime.plans.get(`${run}-goal`).catch(() => undefined);
  if (!issue || (textOf(issue) !== text && !stored)) return OVERTAKEN;
  const said = comments.filter(({ body }) => readOrder(body).verb === 'answer');
  const goal = goalOfIssue(
    issue,
    said.map(({ author, body }) => ({ from: author.login, text: body })),
  );
  const heard = stored ? startedSchema.parse(job.progress ?? {}).heard : comments.map(({ id }) => id);
  await job.remember({ heard });
  if (!stored) await requirePush(connection);
  const base = await fetchBase(connection, brief.base);
  await pursueGoal(
    hosting,
    goal,
    { ...brief.limits, yes: brief.yes, base, wait: false },
    { run, sandbox: connection.rules.sandbox },
  );
  return { heard };
}

async function ask(errand: Errand, act: ActOf<'ask'>): Promise<ActReport> {
  const body = await questionText(errand, act);
  if (body === undefined) return OVERTAKEN;
  await errand.post({ key: ASKING + act.key, body });
  return {};
}

async function questionText(errand: Errand, { key, own, about = '' }: ActOf<'ask'>): Promise<string | undefined> {
  const { hosting, connection, run, brief } = errand;
  const { forge, hide } = connection;
  if (own?.kind === 'edited') {
    const issue = brief.issue && (await forge.issue(brief.issue.number));
    return issue && textOf(issue) === about ? questionPost(own, hide(goalOfIssue(issue, []))) : undefined;
  }
  if (own?.kind === 'ci-files') {
    const patch = await patchOfCiFiles(errand, about);
    return patch === undefined ? undefined : questionPost(own, hide(patch));
  }
  if (own) return questionPost(own);
  const view = await settledView(hosting, run);
  const matter = view && (await openMatters(hosting, view)).find((each) => each.key === key);
  return matter && postFor(matter, view, hide);
}

/** A matter that is no longer open was settled by an earlier try, or at the terminal. */
async function follow(
  { hosting, connection, run, talk, post, job }: Errand,
  { key, word }: ActOf<'obey'>,
): Promise<ActReport> {
  const view = await settledView(hosting, run);
  const matter = view && (await openMatters(hosting, view)).find((each) => each.key === key);
  if (!view || !matter) return job.resumed ? {} : OVERTAKEN;
  const { sandbox } = connection.rules;
  if (word === undefined)
    return obey(hosting, view, matter, '/approve', { who: 'troupe --yes', sandbox }).then(() => ({}));
  const comment = byWriters(await talk()).find(({ id }) => id === word);
  if (!comment) return {};
  // One from the dashboard may have come after the escort's own.
  const round = openRound(await hosting.runtime.plans.get(view.plan), view) ?? job.input.round;
  try {
    const isGivenUp = round !== undefined && matter.event === 'ended' && readOrder(comment.body).verb === 'reject';
    if (isGivenUp) {
      await post({ key: `given-up-${round}`, body: GIVEN_UP_POST });
      await dropFeedback(hosting, run, round);
    } else await obey(hosting, view, matter, comment.body, { who: comment.author.login, sandbox });
  } catch (error) {
    if (!(error instanceof TroupeError)) throw error;
    await post({ key: `refused-${word}`, body: refusalPost(connection.hide(error.message)) });
  }
  return {};
}

async function takeIn(
  { hosting, connection, run }: Errand,
  { branch, commit, since, base }: ActOf<'takeIn'>,
): Promise<ActReport> {
  const repository = await hosting.runtime.repository();
  if (!(await repository.has(commit))) await connection.remote.fetch(branch);
  const view = await settledView(hosting, run);
  const status = view && statusOf(view, true);
  if ((status !== 'accepted' && status !== 'failed') || !(await repository.has(commit))) return OVERTAKEN;
  // The checks will run what others wrote, and a conflict calls an agent.
  if (view && status === 'accepted' && connection.rules.sandbox && (await confine(hosting, view)))
    return { isOutdated: true };
  try {
    await mergeIn(hosting, run, commit, { since, base: base && (await repository.has(base)) ? base : undefined });
  } catch (error) {
    if (codeOf(error) === 'busy') return OVERTAKEN;
    // A run may have failed in a way that no merge can mend.
    if (status === 'accepted' || codeOf(error) !== 'not-accepted') throw error;
  }
  return {};
}

async function merge({ hosting, connection, pull, job }: Errand, { head }: ActOf<'merge'>): Promise<ActReport> {
  if (job.resumed || hosting.session.bus.clock.now() - (job.input.seenAt ?? 0) > FRESH_MS) return { isOutdated: true };
  const now = pull === undefined ? undefined : await connection.forge.pull(pull);
  if (now?.state !== 'open') return OVERTAKEN;
  if (now.head !== head) throw new ForgeError('forge-down', `The pull request does not show ${shortHash(head)} yet.`);
  const repository = await hosting.runtime.repository();
  const tip = (await connection.remote.heads([now.base])).get(now.base);
  if (!tip || !(await repository.has(tip)) || !(await repository.isAncestor(tip, head))) return OVERTAKEN;
  await job.remember({});
  await connection.forge.merge(now.number, head);
  return {};
}

async function end(
  { hosting, connection, run, brief, pull, post }: Errand,
  { reason, hasResult }: ActOf<'end'>,
): Promise<ActReport> {
  const view = await settledView(hosting, run);
  if (view && (!isOver(view) || statusOf(view, true) !== view.state))
    await steer(hosting, { verb: 'cancel', task: undefined }, { run, wait: false }, 'The forge');
  const { forge, hide } = connection;
  if (pull !== undefined) {
    const { state } = await forge.pull(pull);
    const { store, clock } = hosting.session.bus;
    if (state === 'merged') await new Notes(store).noteMerged(run, clock.now());
    if (state === 'open') await post({ key: `farewell-${run}`, body: farewellPost(run) });
  } else if (brief.labelling && brief.issue && (await forge.issue(brief.issue.number))?.isOpen) {
    const result = hasResult && view && mattersOf(view).find(({ event }) => event === 'ended');
    await post({
      key: `end-${run}`,
      body: endPost(result ? { post: postFor({ ...result, steps: [] }, view, hide) } : { reason }),
    });
  }
  return {};
}
