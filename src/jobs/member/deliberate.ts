import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { workReportSchema } from '../../agents/report.js';
import { nameOf } from '../../bus/subjects.js';
import { bullets, fenced } from '../../contract/manifest/markup.js';
import { describeMove, isAgent, type Letter } from '../../machines/talk/letter.js';
import type { Thought } from '../../machines/talk/thought.js';
import { logFile } from '../../store/logs.js';
import { ROOM } from '../../store/memory/memory.js';
import { queueState } from '../../store/queue-state.js';
import { type Call, consult, type Meter } from '../shared/agent-call.js';
import type { Allowance } from '../shared/allowance.js';
import { JobWorktree } from '../shared/job-worktree.js';
import { prompt } from '../shared/prompts.js';
import type { Runtime } from '../shared/runtime.js';
import { Speaker } from '../shared/speaker.js';
import { describeMember, memberTools } from '../shared/tools/member.js';
import { reportTool } from '../shared/tools/report.js';
import { type WorkerSetup, withWorkerSetup } from '../shared/worker-setup.js';
import type { Mind } from './choose-agent.js';
import { type Dispatched, dispatchLeaf, proposeBoundary } from './tools.js';

export interface Sitting {
  runtime: Runtime;
  job: Job<unknown>;
  member: string;
  letter: Letter;
  mind: Mind & { agent: string };
  meter: Meter;
  allowance: Allowance;
  dispatched: Dispatched;
}

const TIMEOUT_MS = 30 * 60_000;
const LONGEST_REPLY = 30_000;
const MOST_LEARNED = 20;

const reportSchema = workReportSchema
  .pick({ reply: true, learned: true, summary: true })
  .extend({ agree: z.union([z.boolean(), z.stringbool()]).nullish(), status: z.unknown().optional() });
type Report = z.infer<typeof reportSchema>;

/** Has the member's agent consider one letter, among files whose edits are discarded, and keeps what it learned. */
export async function deliberate(sitting: Sitting): Promise<Thought> {
  const { runtime, job, member, letter, mind, allowance } = sitting;
  const signal = AbortSignal.any([job.signal, allowance.signal]);
  const { memory, session } = runtime;
  const commit =
    letter.serves && mind.plan?.stored.git ? (await queueState(runtime, mind.plan)).head : await memory.head();
  const notes = await memory.bearingOn(member, letter.text, ROOM.prompt);
  const { type, from, text, move, answers, serves } = letter;
  const posting = {
    id: `${session.home.stateDir} ${session.name} ${member} ${job.name}`,
    role: 'member' as const,
    owner: member,
    attempt: 1,
    run: serves?.run,
    task: serves?.task,
    pack: { stage: 'think', message: { type, from: nameOf(from), text, move }, notes, answers },
    log: logFile(session.home, 'members', member),
  };
  const origin = { source: `${type} from ${nameOf(from)}`, commit };
  const ended = new AbortController();
  const speaker = new Speaker(runtime, {
    address: job.owner.address,
    member,
    id: posting.id,
    letter,
    serves,
    signal: AbortSignal.any([signal, ended.signal]),
  });
  const answer = await amongFiles(sitting, commit, posting.log, (place) =>
    withWorkerSetup({ ...posting, ...place }, async (setup) => {
      const call: Call = {
        name: mind.agent,
        agent: await runtime.keys.resolve(mind.agent, mind.settings, mind.plan?.stored),
        prompt: await promptFor(sitting, setup, notes, commit),
        tools: (askPerson) => [
          ...memberTools(speaker, askPerson, origin),
          proposeBoundary(speaker, mind.settings),
          dispatchLeaf(speaker, { ...mind.settings, defaultAgent: mind.agent }, sitting.dispatched),
          reportTool('thought', setup.reportFile),
        ],
        setup,
        mayEdit: false,
        answers,
        meter: sitting.meter,
        timeoutMs: TIMEOUT_MS,
        signal,
      };
      return consult(runtime, call, reportSchema, async (report) => judge(letter, report));
    }),
  ).finally(() => ended.abort());

  if ('verdict' in answer) {
    const { outcome, reason, retryAfterMs } = answer.verdict;
    if (outcome === 'stopped' && allowance.signal.aborted)
      return { outcome: 'failed', text: letter.serves ? "The run's budget is spent." : 'The budget is spent.' };
    return { outcome: outcome === 'asks' || outcome === 'paused' ? outcome : 'failed', text: reason, retryAfterMs };
  }
  const { reply, agree, learned } = answer.result;
  const sentences = learned.slice(0, MOST_LEARNED).map((sentence) => sentence.slice(0, 2000));
  await memory.keep(member, sentences, origin);
  return { outcome: move && agree ? 'agreed' : 'considered', text: reply?.slice(0, move ? 2000 : LONGEST_REPLY) };
}

function judge({ type }: Letter, report: Report): { result: Report } | { problem: string } {
  if (type === 'question' && !report.reply?.trim())
    return {
      problem: 'You were asked a question, and your report has no `reply`. If you do not know, say that in it.',
    };
  // A `status` marks an agent that knows only the plain report. It has not agreed, so a person decides.
  if (type === 'proposal' && typeof report.agree !== 'boolean' && !report.status)
    return { problem: 'You got a proposal, and your report has no `agree`. Give true or false, and why in `reply`.' };
  return { result: report };
}

async function amongFiles<T>(
  { runtime, mind, job }: Sitting,
  commit: string | null,
  log: string,
  use: (place: Pick<WorkerSetup, 'cwd' | 'env'>) => Promise<T>,
): Promise<T> {
  if (commit) {
    return JobWorktree.lend(runtime, mind.settings, log, job.signal, async (jobTree) =>
      use({ cwd: (await jobTree.open({ base: commit })).dir, env: jobTree.env }),
    );
  }
  const cwd = await mkdtemp(join(tmpdir(), 'troupe-member-'));
  return use({ cwd, env: runtime.env }).finally(() => rm(cwd, { recursive: true, force: true }));
}

async function promptFor(
  { runtime, member, letter }: Sitting,
  { reportFile }: WorkerSetup,
  notes: string[],
  commit: string | null,
): Promise<string> {
  const { type, from, text, move, re, answers } = letter;
  const quoted = (wanted: Letter['type']): string => (type === wanted ? fenced(text) : '');
  const sender = from.startsWith('leaf.') ? 'a leaf that is at work on a task of yours' : nameOf(from);
  return prompt('member', {
    member: describeMember(await runtime.roster.require(member)),
    files: commit ? `the project at commit ${commit.slice(0, 12)}` : 'nothing, as the team has no repository yet',
    notes: bullets(notes),
    question: type === 'question' ? `From ${isAgent(from) ? sender : 'a person'}:\n\n${quoted('question')}` : '',
    message: type === 'message' ? `From ${from === 'user' ? 'a person' : sender}:\n\n${quoted('message')}` : '',
    reply:
      type === 'reply' ? `${re ? `You wrote:\n\n${fenced(re)}\n\n` : ''}${sender} replies:\n\n${quoted('reply')}` : '',
    proposal: move ? `${sender} proposes to move ${describeMove(move)}:\n\n${fenced(text)}` : '',
    answers: bullets(answers.map(({ question, answer }) => `Asked: ${question}\nAnswer: ${answer}`)),
    reportFile,
  });
}
