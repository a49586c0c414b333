import { rm } from 'node:fs/promises';
import prettyMs from 'pretty-ms';
import type { z } from 'zod';
import type { AgentOutcome, Ending, Following, Tool } from '../../agents/agent.js';
import { loadAgent } from '../../agents/registry.js';
import { faultOf, type Reading, readReport } from '../../agents/report.js';
import { type Sandboxed, withDenials } from '../../common/access.js';
import { clip, LONGEST } from '../../common/caps.js';
import { timeLimit } from '../../common/timer.js';
import { addUsage, tokensOf } from '../../common/usage.js';
import type { AgentSettings, Settings } from '../../contract/model.js';
import { announce } from '../../machines/events.js';
import type { Stop } from '../../machines/leaf.js';
import type { Plan } from '../../machines/plan.js';
import { hidden, redactor, withAgentKeys } from '../../system/redact.js';
import { removeLinks } from '../../workspace/files.js';
import { checkoutsOf } from '../../workspace/locate.js';
import { type Conversing, keeping } from './conversations.js';
import type { Meter } from './meter.js';
import { prompt } from './prompts.js';
import type { Runtime } from './runtime.js';
import { watchForStall } from './stall-watch.js';
import { type OfTask, withRestarts } from './stalls.js';
import { LimitedCall } from './team-limits.js';
import { beginTiming } from './timing.js';
import { withTrail } from './trail.js';
import { type WorkerFacts, type WorkerSetup, withWorkerSetup } from './worker-setup.js';

export type Verdict = NonNullable<Stop['verdict']>;

/** Ends the call, which is made again once a person has answered; or resolves at once with an answer already given. */
export type AskPerson = (question: string) => Promise<string>;

export interface Call extends Following {
  /** The agent's name, the settings that define it, and the plan that those are from. */
  agent: string;
  settings: Settings;
  plan?: Plan;
  worker: WorkerFacts;
  prompt(setup: WorkerSetup): string | Promise<string>;
  tools?(askPerson: AskPerson, reportFile: string): readonly Tool[];
  mayEdit?: boolean;
  /** Without this, the agent is asked to keep none. */
  conversation?: Conversing;
  /** What a person has already answered. A new question ends the call, which is made again once it has its answer. */
  answers?: readonly { question: string; answer: string }[];
  /** Set for a step of a task. */
  ofTask?: OfTask;
  meter: Meter;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Called<T> {
  /** Set where the call was cut short. */
  verdict?: Verdict;
  /** What went wrong with the program, where its files may be good all the same. */
  trouble?: string;
  /** What it did, where it was stopped as stalled. */
  stall?: string;
  reading: Reading<T>;
  text: string;
}

/** A problem is worded for the agent, which gets another try. */
export type Judged<Result> = { result: Result } | { problem: string };

const TRIES = 3;
const MOST_SENTENCES = 20;
const LONGEST_ENDING = 600;

/** Calls an agent once. Every model call that Troupe pays for goes through here, or through `consult`. */
export function callAgent<T>(runtime: Runtime, call: Call, schema: z.ZodType<T>): Promise<Called<T>> {
  return withAgent(runtime, call, schema, (ask) => ask(''));
}

/** Calls an agent for a report, and tells it what was wrong until the report is of use or the tries are spent. */
export function consult<T, Result>(
  runtime: Runtime,
  call: Call,
  schema: z.ZodType<T>,
  judge: (report: T) => Judged<Result> | Promise<Judged<Result>>,
): Promise<{ result: Result } | { verdict: Verdict }> {
  return withAgent(runtime, call, schema, async (ask) => {
    let again = '';
    for (let tries = 1; ; tries++) {
      const { verdict, trouble, reading, text } = await ask(again);
      if (verdict) return { verdict: asFinal(verdict) };
      const judged = 'report' in reading ? await judge(reading.report) : reading;
      if ('result' in judged) return judged;
      const reason = `${call.agent} gave no usable report in ${TRIES} tries. ${trouble ?? faultOf(judged)}`;
      if (tries === TRIES) return { verdict: { outcome: 'hopeless', reason: clip(reason, LONGEST.reason) } };
      const last = 'report' in reading ? JSON.stringify(reading.report) : text;
      again = `\n${prompt('again', { try: String(tries + 1), tries: String(TRIES), problem: judged.problem, last: clip(last, LONGEST.answer) })}`;
    }
  });
}

/** Sets an agent up. `ask` has it do its prompt, with some words added. */
async function withAgent<T, Result>(
  runtime: Runtime,
  call: Call,
  schema: z.ZodType<T>,
  use: (ask: (more: string) => Promise<Called<T>>) => Promise<Result>,
): Promise<Result> {
  const agent = await runtime.keys.resolve(call.agent, call.settings, call.plan?.stored);
  return withWorkerSetup(runtime, call.settings, call.worker, (setup) =>
    use((more) =>
      withRestarts(runtime.session, call, async (start) => {
        // A prompt's long parts are written there, and the agent may have been there before.
        await removeLinks(setup.scratch);
        const text = (await start.prompt(setup)) + aboutSandbox(setup) + more;
        return runAgent(runtime, start, { agent, setup, text }, schema);
      }),
    ),
  );
}

async function runAgent<T>(
  runtime: Runtime,
  call: Call,
  { agent, setup, text }: { agent: AgentSettings; setup: WorkerSetup; text: string },
  schema: z.ZodType<T>,
): Promise<Called<T>> {
  const { meter, mayEdit = false } = call;
  const limited = new LimitedCall(runtime.session, call.agent, agent, call.settings);
  const held = await limited.heldBack();
  if (held) return { verdict: held, reading: { problem: 'It was not called.' }, text: '' };
  const { root, repository } = runtime.session.home;
  const ending = new AbortController();
  let cutShort: Verdict | undefined;
  const end = (verdict: Verdict): void => {
    cutShort ??= verdict;
    ending.abort();
  };
  const askPerson = async (question: string): Promise<string> => {
    const reason = question.slice(0, LONGEST.reason);
    const known = call.answers?.findLast((each) => each.question === reason);
    if (known) return known.answer;
    end({ outcome: 'asks', reason });
    throw new Error('A person has been asked. You will be called again with the answer.');
  };
  const callOff = timeLimit(call.timeoutMs, () => end(timedOut(call.timeoutMs)));

  let stall: string | undefined;
  const watch = watchForStall(agent, (what) => {
    stall = what;
    ending.abort();
  });

  const hide = redactor(withAgentKeys(setup.env, agent));
  // What a tool is given goes into mail and notes.
  const tools = (call.tools?.(askPerson, setup.reportFile) ?? []).map(
    (tool): Tool => watch.watched({ ...tool, call: (input) => tool.call(hidden(input, hide)) }),
  );

  const kept = call.conversation && call.plan && keeping(runtime, call.plan, call.conversation, setup);
  const { run, task, owner: member, role } = setup;
  const who = { run, plan: call.plan?.id, task, member, role, agent: call.agent };
  const before = meter.total;
  // An agent that reports only at its end has not told the budget of its earlier calls.
  if (tokensOf(before) > 0 || before.usd) meter.note(before);
  await rm(setup.reportFile, { force: true, recursive: true });
  const program = await loadAgent(agent.use);
  const timing = beginTiming(runtime.session);
  const outcome = await withTrail(runtime, { name: call.agent, use: agent.use }, setup, (note) =>
    program.call(agent, {
      role: setup.role,
      cwd: setup.cwd,
      checkouts: repository ? checkoutsOf(repository) : [root],
      env: setup.env,
      scratch: setup.scratch,
      log: setup.log,
      prompt: text,
      mayEdit,
      tools,
      keep: kept?.keep,
      askPerson,
      onActivity(doing, atLength = doing) {
        note(atLength);
        runtime.atWork.set(call, { ...who, doing, at: new Date().toISOString() });
        call.onActivity?.(doing);
      },
      onListening: call.onListening,
      onSign: watch.onSign,
      onUsage(usage) {
        meter.note(addUsage(before, usage));
        limited.note(usage);
      },
      signal: AbortSignal.any([call.signal, meter.signal, limited.signal, ending.signal]),
      supervisor: setup.supervisor,
    }),
  )
    .then((ended) => withDenied(ended, setup.sandboxed()))
    .finally(() => {
      callOff();
      watch.stop();
      runtime.atWork.delete(call);
    });
  if (timing && run) {
    const step = call.plan && call.ofTask && { plan: call.plan.id, index: call.ofTask.index, attempt: setup.attempt };
    const called = { run, step, task, member, role, agent: call.agent, use: agent.use, model: agent.model };
    const ended = { ending: stall ? 'stalled' : outcome.ending.kind, usage: outcome.usage };
    const event = announce({ type: 'agent.called', ...timing, ...called, ...ended });
    runtime.session.sender.mention({ address: 'leader' }, event);
  }
  meter.total = addUsage(before, outcome.usage);
  const verdict = verdictOn(call.agent, limited.provider, outcome.ending);
  const capped = await limited.close(outcome, verdict);
  await kept?.close(outcome.usage);

  return {
    verdict: cutShort ?? capped ?? verdict,
    stall: stall && hide(stall),
    trouble: troubleIn(outcome.ending),
    reading: hidden(await readReport(schema, { file: setup.reportFile, text: outcome.text }), hide),
    text: outcome.text,
  };
}

/** The only failure that a call reports is its timeout. This is for where the time was the task's, not one attempt's. */
export function asFinal(verdict: Verdict): Verdict {
  return verdict.outcome === 'failed' ? { ...verdict, outcome: 'hopeless' } : verdict;
}

/** A list of a report's, cut to what mail and notes take. */
export function sentences(texts: readonly string[]): string[] {
  return texts.slice(0, MOST_SENTENCES).map((text) => clip(text, LONGEST.sentence));
}

export function timedOut(timeoutMs: number): Verdict {
  return { outcome: 'failed', reason: `It timed out after ${prettyMs(timeoutMs)}.` };
}

function aboutSandbox({ supervisor }: WorkerSetup): string {
  return supervisor.isSandboxed ? `\n${prompt('sandbox', {})}` : '';
}

/** A provider that the sandbox keeps away looks like an outage, or a refused key. */
function withDenied({ ending, ...outcome }: AgentOutcome, sandbox: Sandboxed | undefined): AgentOutcome {
  return {
    ...outcome,
    ending: 'message' in ending ? { ...ending, message: withDenials(ending.message, sandbox) } : ending,
  };
}

function troubleIn(ending: Ending): string | undefined {
  const said = ending.kind === 'failed' ? ending.message : ending.kind === 'finished' ? ending.warning : undefined;
  return said && brief(said);
}

/** A message begins with what happened and ends with the cause or the mend, and a terminal shows only so much. */
function brief(message: string): string {
  const half = LONGEST_ENDING / 2;
  return message.length > LONGEST_ENDING ? `${message.slice(0, half)} … ${message.slice(3 - half)}` : message;
}

function verdictOn(name: string, provider: string, ending: Ending): Verdict | undefined {
  if (ending.kind === 'finished' || ending.kind === 'failed') return undefined;
  if (ending.kind === 'aborted') return { outcome: 'stopped' };
  const reason = brief(ending.message);
  if (ending.kind === 'limited' || ending.kind === 'outage') return { outcome: 'paused', reason, provider };
  return { outcome: 'hopeless', reason: `${name}: ${reason}` };
}
