import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { workReportSchema } from '../../agents/report.js';
import { nameOf } from '../../bus/subjects.js';
import { clip, LONGEST } from '../../common/caps.js';
import type { Letter } from '../../machines/talk/letter.js';
import type { Thought } from '../../machines/talk/thought.js';
import { logFile } from '../../store/home.js';
import { ROOM } from '../../store/memory/memory.js';
import { type Call, consult, type Judged, sentences } from '../shared/agent-call.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import type { JobProgress } from '../shared/meter.js';
import type { Runtime } from '../shared/runtime.js';
import { Speaker } from '../shared/speaker.js';
import { memberTools } from '../shared/tools/member.js';
import { reportTool } from '../shared/tools/report.js';
import { memberPrompt } from './member-prompt.js';
import { situationOf } from './situation.js';
import { type Steered, taskTools } from './task-tools.js';
import { type Dispatched, dispatchLeaf, proposeBoundary } from './tools.js';

/** One member, one letter, and the agent that thinks about it. */
interface Deliberation extends Pick<Call, 'agent' | 'settings' | 'plan' | 'meter'> {
  runtime: Runtime;
  job: Job<unknown>;
  member: string;
  /** The member's agent, for which `agent` may stand in. */
  own: string;
  letter: Letter;
  progress: JobProgress<Dispatched & Steered & { isLasting?: boolean }>;
}

const TIMEOUT_MS = 30 * 60_000;

/** Words from outside the team start no work and move nothing, since no plan for that would be approved. */
const FOR_OUTSIDERS = ['interface', 'changes'];

const yesOrNo = z.union([z.boolean(), z.stringbool()]).nullish();
const reportSchema = workReportSchema
  .pick({ reply: true, learned: true, summary: true })
  .extend({ agree: yesOrNo, keep: yesOrNo, status: z.unknown().optional() });
type Report = z.infer<typeof reportSchema>;

/** Has the member's agent consider one letter, among files whose edits are discarded, and keeps what it learned. */
export async function deliberate({
  runtime,
  job,
  member,
  own,
  letter,
  progress,
  ...caller
}: Deliberation): Promise<Thought> {
  const { settings, meter } = caller;
  const { memory, session } = runtime;
  const { type, from, text, move, loan, answers, serves } = letter;
  const situation = await situationOf(runtime, member, letter);
  const { commit } = situation;
  const notes = await memory.bearingOn(member, text, ROOM.prompt, loan?.paths ?? (move && [move.path]), commit);
  const id = `${session.home.stateDir} ${session.name} ${member} ${job.name}`;
  const pack = { stage: 'think', message: { type, from: nameOf(from), text, move, loan }, notes, answers };
  const log = logFile(session.home, 'members', member);
  const source = `${type} from ${nameOf(from)}${letter.fromOutside ? ', on words from outside the team' : ''}`;
  const origin = { source, commit };
  const ended = new AbortController();
  const signal = AbortSignal.any([job.signal, meter.signal, ended.signal]);
  const speaker = new Speaker(runtime, { address: job.owner.address, member, id, letter, serves, signal });
  const callIn = (cwd: string, { forWorker }: JobWorkspace): Call => ({
    ...caller,
    worker: {
      id,
      role: 'member',
      owner: member,
      attempt: 1,
      run: serves?.run,
      task: serves?.task,
      pack,
      cwd,
      ...forWorker,
    },
    prompt: (setup) => memberPrompt(runtime, setup, { member, letter, situation, notes }),
    tools: (askPerson, reportFile) => [
      ...memberTools(speaker, askPerson, origin),
      ...[
        ...taskTools(speaker, situation, progress),
        proposeBoundary(speaker, settings),
        dispatchLeaf(speaker, { ...settings, defaultAgent: own }, progress),
      ].filter(({ name }) => !letter.fromOutside || FOR_OUTSIDERS.includes(name)),
      reportTool('thought', reportFile),
    ],
    answers,
    timeoutMs: TIMEOUT_MS,
    signal,
  });
  const answer = await JobWorkspace.lend(runtime, settings, log, job.signal, (workspace) =>
    workspace.among({ id, commit }, (cwd) =>
      consult(runtime, callIn(cwd, workspace), reportSchema, (report) => judge(letter, report)),
    ),
  ).finally(() => ended.abort());

  if ('verdict' in answer) {
    const { outcome, reason, provider } = answer.verdict;
    if (outcome === 'stopped' && meter.signal.aborted)
      return { outcome: 'failed', text: letter.serves ? "The run's budget is spent." : 'The budget is spent.' };
    return { outcome: outcome === 'asks' || outcome === 'paused' ? outcome : 'failed', text: reason, provider };
  }
  const { reply, agree, keep, learned } = answer.result;
  if (typeof keep === 'boolean') await progress.save({ isLasting: keep });
  await memory.keep(member, sentences(learned), origin);
  return {
    outcome: type === 'proposal' && agree ? 'agreed' : 'considered',
    text: reply && clip(reply, type === 'proposal' ? LONGEST.sentence : LONGEST.answer),
  };
}

function judge({ type }: Letter, report: Report): Judged<Report> {
  if (type === 'question' && !report.reply?.trim())
    return {
      problem: 'You were asked a question, and your report has no `reply`. If you do not know, say that in it.',
    };
  // A `status` marks an agent that knows only the plain report. It has not agreed, so a person decides.
  if (type === 'proposal' && typeof report.agree !== 'boolean' && !report.status)
    return { problem: 'You got a proposal, and your report has no `agree`. Give true or false, and why in `reply`.' };
  return { result: report };
}
