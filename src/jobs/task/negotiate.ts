import { clip, LONGEST } from '../../common/caps.js';
import { matchesAny } from '../../contract/paths/boundary.js';
import { judgeClaim } from '../../machines/claims.js';
import { disputeOver } from '../../machines/steering/question.js';
import type { TaskStep } from './task-step.js';

/** `question` is for a person: the leader has put the dispute to one, and the task must wait. */
type Negotiation = { path: string } | { refusal: string } | { question: string };

export interface Negotiated {
  paths: string[];
  refusals: string[];
  question?: string;
}

/** For a report's `needs`. After a dispute no more peers are asked, as the task waits anyway. */
export async function negotiateAll(step: TaskStep, needs: readonly string[], summary = ''): Promise<Negotiated> {
  const { id, description } = step.task;
  const reason = `The task ${id} must change it. ${clip(description, LONGEST.excerpt)}\n${summary}`.trim();
  const all: Negotiated = { paths: [], refusals: [] };
  for (const path of needs) {
    const result = await negotiate(step, path, reason);
    if ('question' in result) return { ...all, ...result };
    if ('path' in result) all.paths.push(result.path);
    else all.refusals.push(result.refusal);
  }
  return all;
}

/** Gets a path for a task, from nobody or by agreement with its holder. Only the owner at work may ask a peer. */
export async function negotiate(step: TaskStep, typed: string, reason: string): Promise<Negotiation> {
  const { plan, order, task, runtime, speaker } = step;
  const { mission } = plan.stored;
  const own = judgeClaim(plan, order.index, typed);
  // A mission's leaves know only each other, and the mission the rest of the run.
  const claim =
    mission && 'path' in own ? judgeClaim(await runtime.plans.get(mission.plan), mission.index, typed) : own;
  if (!('held' in claim) || !claim.held) return claim;
  const { path, by } = claim.held;
  // The plan knows the boundaries as they were when the run began.
  if (matchesAny((await runtime.roster.get(task.owner))?.gained ?? [], path)) return { path };
  if (order.role !== 'member' || by === 'leader') return claim;

  const move = { path, from: by, to: task.owner };
  const question = disputeOver(move);
  const ruling = order.answers.findLast((each) => each.question === question);
  if (ruling) return { refusal: `${claim.refusal}, and a person has left it so: ${ruling.answer}` };
  const reply = await speaker
    .ask(by, reason, move)
    .catch((error: Error) => ({ status: 'failed', text: error.message }));
  if (reply.status === 'agreed') return { path };
  return reply.status === 'disputed'
    ? { question }
    : { refusal: `${claim.refusal}, who did not decide: ${reply.text}` };
}
