import { rm } from 'node:fs/promises';
import prettyMs from 'pretty-ms';
import type { z } from 'zod';
import type { Ending, Tool } from '../../agents/agent.js';
import { loadAgent } from '../../agents/registry.js';
import { type Reading, readReport } from '../../agents/report.js';
import { timerMs } from '../../common/timer.js';
import { addUsage, noUsage, tokensOf, type Usage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Stop } from '../../machines/leaf.js';
import { redactor, withKeys } from '../../system/redact.js';
import { prompt } from './prompts.js';
import type { Runtime } from './runtime.js';
import type { WorkerSetup } from './worker-setup.js';

export type Verdict = NonNullable<Stop['verdict']>;

/** Adds up what one launch spends, over all its calls. */
export interface Meter {
  total: Usage;
  /** Gets the total while a call is under way. */
  onRunning(total: Usage): void;
}

export interface Call {
  name: string;
  agent: AgentSettings;
  setup: WorkerSetup;
  prompt: string;
  mayEdit: boolean;
  tools(askPerson: (question: string) => Promise<string>): readonly Tool[];
  /** What a person has already answered. A new question ends the call, which is made again once it has its answer. */
  answers: readonly { question: string; answer: string }[];
  meter: Meter;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Called<T> {
  /** Set where the call did not run its course. */
  verdict?: Verdict;
  /** What went wrong with the program, where its files may be good all the same. */
  trouble?: string;
  reading: Reading<T>;
  text: string;
}

const TRIES = 3;

export async function callAgent<T>(runtime: Runtime, call: Call, schema: z.ZodType<T>): Promise<Called<T>> {
  const { agent, setup, meter } = call;
  const ending = new AbortController();
  let cutShort: Verdict | undefined;
  const end = (verdict: Verdict): void => {
    cutShort ??= verdict;
    ending.abort();
  };
  const askPerson = async (question: string): Promise<string> => {
    const known = call.answers.findLast((each) => each.question === question.slice(0, 4000));
    if (known) return known.answer;
    end({ outcome: 'asks', reason: question.slice(0, 4000) });
    throw new Error('A person has been asked. You will be called again with the answer.');
  };
  const timer = setTimeout(() => end(timedOut(call.timeoutMs)), timerMs(call.timeoutMs));

  const hide = redactor(withKeys({ ...setup.env, ...agent.env }, [agent.apiKeyEnv]));
  // What a tool is given goes into mail and notes.
  const tools = call
    .tools(askPerson)
    .map((tool): Tool => ({ ...tool, call: (input) => tool.call(hidden(input, hide)) }));

  const before = meter.total;
  // An agent that reports only at its end has not told the budget of its earlier calls.
  if (tokensOf(before) > 0 || before.usd) meter.onRunning(before);
  await rm(setup.reportFile, { force: true, recursive: true });
  const outcome = await (await loadAgent(agent.use))
    .call(agent, {
      role: setup.role,
      cwd: setup.cwd,
      env: setup.env,
      scratch: setup.scratch,
      log: setup.log,
      prompt: call.prompt,
      mayEdit: call.mayEdit,
      tools,
      askPerson,
      onUsage: (usage) => meter.onRunning(addUsage(before, usage)),
      signal: AbortSignal.any([call.signal, ending.signal]),
      supervisor: runtime.supervisor,
    })
    .finally(() => clearTimeout(timer));
  meter.total = addUsage(before, outcome.usage);

  return {
    verdict: cutShort ?? verdictOn(call.name, outcome.ending),
    trouble: outcome.ending.kind === 'failed' ? outcome.ending.message.slice(-2000) : undefined,
    reading: hidden(await readReport(schema, { file: setup.reportFile, text: outcome.text }), hide),
    text: outcome.text,
  };
}

/** Calls an agent for a report, and tells it what was wrong until the report is of use or the tries are spent. */
export async function consult<T, Result>(
  runtime: Runtime,
  call: Call,
  schema: z.ZodType<T>,
  use: (report: T) => Promise<{ result: Result } | { problem: string }>,
): Promise<{ result: Result } | { verdict: Verdict }> {
  let again = '';
  for (let tries = 1; ; tries++) {
    const { verdict, trouble, reading, text } = await callAgent(
      runtime,
      { ...call, prompt: call.prompt + again },
      schema,
    );
    if (verdict) return { verdict: verdict.outcome === 'failed' ? { ...verdict, outcome: 'hopeless' } : verdict };
    const judged = 'report' in reading ? await use(reading.report) : reading;
    if ('result' in judged) return judged;
    if (tries === TRIES) {
      const reason = `${call.name} gave no usable report in ${TRIES} tries. ${trouble ?? judged.problem}`.slice(
        0,
        4000,
      );
      return { verdict: { outcome: 'hopeless', reason } };
    }
    const last = 'report' in reading ? JSON.stringify(reading.report) : text;
    again = `\n${prompt('again', { try: String(tries + 1), tries: String(TRIES), problem: judged.problem, last: last.slice(0, 30_000) })}`;
  }
}

export function timedOut(timeoutMs: number): Verdict {
  return { outcome: 'failed', reason: `It timed out after ${prettyMs(timeoutMs)}.` };
}

export function newMeter(onRunning: Meter['onRunning'], total: Usage = noUsage): Meter {
  return { total, onRunning };
}

function verdictOn(name: string, ending: Ending): Verdict | undefined {
  if (ending.kind === 'finished' || ending.kind === 'failed') return undefined;
  if (ending.kind === 'aborted') return { outcome: 'stopped' };
  const reason = ending.message.slice(0, 2000);
  if (ending.kind === 'limited' || ending.kind === 'outage')
    return { outcome: 'paused', reason, retryAfterMs: ending.retryAfterMs };
  return { outcome: 'hopeless', reason: `${name}: ${reason}` };
}

/** The same value, with no key in any of its texts. */
export function hidden<T>(value: T, hide: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_, each: unknown) => (typeof each === 'string' ? hide(each) : each));
}
