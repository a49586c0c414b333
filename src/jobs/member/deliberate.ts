import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { workReportSchema } from '../../agents/report.js';
import { nameOf } from '../../bus/subjects.js';
import { clip, LONGEST, shortHash } from '../../common/caps.js';
import { bullets, fenced } from '../../contract/manifest/markup.js';
import { describeProposal, isAgent, type Letter } from '../../machines/talk/letter.js';
import type { Thought } from '../../machines/talk/thought.js';
import { logFile } from '../../store/home.js';
import { queueState } from '../../store/machine-state.js';
import { ROOM } from '../../store/memory/memory.js';
import type { RosterEntry } from '../../store/roster.js';
import type { Environment } from '../../system/process.js';
import { type Call, consult, type Judged, sentences } from '../shared/agent-call.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import type { JobProgress } from '../shared/meter.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import type { Runtime } from '../shared/runtime.js';
import { Speaker } from '../shared/speaker.js';
import { describeMember, memberTools } from '../shared/tools/member.js';
import { reportTool } from '../shared/tools/report.js';
import { type Dispatched, dispatchLeaf, proposeBoundary } from './tools.js';

/** One member, one letter, and the agent that thinks about it. */
interface Deliberation extends Pick<Call, 'agent' | 'settings' | 'plan' | 'meter'> {
  runtime: Runtime;
  job: Job<unknown>;
  member: string;
  letter: Letter;
  progress: JobProgress<Dispatched>;
}

const TIMEOUT_MS = 30 * 60_000;

const reportSchema = workReportSchema
  .pick({ reply: true, learned: true, summary: true })
  .extend({ agree: z.union([z.boolean(), z.stringbool()]).nullish(), status: z.unknown().optional() });
type Report = z.infer<typeof reportSchema>;

/** Has the member's agent consider one letter, among files whose edits are discarded, and keeps what it learned. */
export async function deliberate({
  runtime,
  job,
  member,
  letter,
  progress,
  ...caller
}: Deliberation): Promise<Thought> {
  const { agent, settings, plan, meter } = caller;
  const { memory, session } = runtime;
  const { type, from, text, move, loan, answers, serves } = letter;
  const commit = serves && plan?.stored.git ? (await queueState(runtime, plan)).head : await memory.head();
  const notes = await memory.bearingOn(member, text, ROOM.prompt);
  const id = `${session.home.stateDir} ${session.name} ${member} ${job.name}`;
  const pack = { stage: 'think', message: { type, from: nameOf(from), text, move, loan }, notes, answers };
  const log = logFile(session.home, 'members', member);
  const origin = { source: `${type} from ${nameOf(from)}`, commit };
  const ended = new AbortController();
  const signal = AbortSignal.any([job.signal, meter.signal, ended.signal]);
  const speaker = new Speaker(runtime, { address: job.owner.address, member, id, letter, serves, signal });
  const callIn = (cwd: string, env: Environment): Call => ({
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
      env,
      log,
    },
    prompt: async ({ reportFile }) =>
      promptFor(await runtime.roster.require(member), letter, { notes, commit, reportFile }),
    tools: (askPerson, reportFile) => [
      ...memberTools(speaker, askPerson, origin),
      proposeBoundary(speaker, settings),
      dispatchLeaf(speaker, { ...settings, defaultAgent: agent }, progress),
      reportTool('thought', reportFile),
    ],
    answers,
    timeoutMs: TIMEOUT_MS,
    signal,
  });
  const answer = await JobWorkspace.lend(runtime, settings, log, job.signal, (workspace) =>
    workspace.among({ id, commit }, (cwd) =>
      consult(runtime, callIn(cwd, workspace.env), reportSchema, (report) => judge(letter, report)),
    ),
  ).finally(() => ended.abort());

  if ('verdict' in answer) {
    const { outcome, reason, retryAfterMs } = answer.verdict;
    if (outcome === 'stopped' && meter.signal.aborted)
      return { outcome: 'failed', text: letter.serves ? "The run's budget is spent." : 'The budget is spent.' };
    return { outcome: outcome === 'asks' || outcome === 'paused' ? outcome : 'failed', text: reason, retryAfterMs };
  }
  const { reply, agree, learned } = answer.result;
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

function promptFor(
  member: RosterEntry,
  letter: Letter,
  { notes, commit, reportFile }: { notes: string[]; commit: string | null; reportFile: string },
): string {
  const { type, from, text, loan, re, answers } = letter;
  const quoted = (wanted: Letter['type']): string => (type === wanted ? fenced(text) : '');
  const sender = from.startsWith('leaf.') ? 'a leaf that is at work on a task of yours' : nameOf(from);
  return prompt('member', {
    member: describeMember(member),
    files: commit ? `the project at commit ${shortHash(commit)}` : 'nothing, as the team has no repository yet',
    notes: bullets(notes),
    question: type === 'question' ? `From ${isAgent(from) ? sender : 'a person'}:\n\n${quoted('question')}` : '',
    message: type === 'message' ? `From ${from === 'user' ? 'a person' : sender}:\n\n${quoted('message')}` : '',
    reply:
      type === 'reply' ? `${re ? `You wrote:\n\n${fenced(re)}\n\n` : ''}${sender} replies:\n\n${quoted('reply')}` : '',
    proposal:
      type === 'proposal' ? `${loan?.to ?? sender} proposes ${describeProposal(letter)}:\n\n${fenced(text)}` : '',
    answers: describeAnswers(answers),
    reportFile,
  });
}
