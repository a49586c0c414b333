// What follows a stall. As after a steer, the agent is called again in its folder, and in its conversation if it has one.
import { appendFile } from 'node:fs/promises';
import { announcement } from '../../actors/effects.js';
import { announce } from '../../machines/events.js';
import type { Stop } from '../../machines/leaf.js';
import { MOST_RESTARTS, sequelOf } from '../../machines/vigil.js';
import type { Session } from '../../session/session.js';
import type { Conversing } from './conversations.js';
import { prompt } from './prompts.js';
import type { WorkerFacts, WorkerSetup } from './worker-setup.js';

export interface OfTask {
  index: number;
  /** The agent may have caused it already, and so is never started again unasked. */
  hasSideEffect: boolean;
  noteRestart(): Promise<void>;
}

/** As much of a call as a restart needs. */
interface Restartable {
  agent: string;
  plan?: { id: string };
  worker: WorkerFacts;
  prompt(setup: WorkerSetup): string | Promise<string>;
  conversation?: Conversing;
  ofTask?: OfTask;
  meter: { signal: AbortSignal };
  signal: AbortSignal;
}

export async function withRestarts<Call extends Restartable, Called extends Pick<Stop, 'verdict'> & { stall?: string }>(
  session: Session,
  call: Call,
  start: (call: Call) => Promise<Called>,
): Promise<Called> {
  const { agent, ofTask, meter, signal } = call;
  for (let stalls = 1, next = call; ; stalls++) {
    const called = await start(next);
    const { stall, verdict } = called;
    // It may have ended by itself, or been stopped for another cause too.
    if (!stall || verdict?.outcome !== 'stopped' || signal.aborted || meter.signal.aborted) return called;
    const sequel = sequelOf(stalls, ofTask?.hasSideEffect ?? false);
    if (sequel === 'fail') {
      const reason = ofTask?.hasSideEffect
        ? `${agent} stalled: it ${stall}. Its side effect may have happened, so it was not started again.`
        : `${agent} stalled ${stalls} times. The last time it ${stall}. If it is only slow, raise its \`stall_timeout\`.`;
      return { ...called, verdict: { outcome: 'failed', reason } };
    }
    await tellOf(session, call, `${agent} ${stall}, so it was stopped, and goes on from its files.`);
    await ofTask?.noteRestart();
    next = toldWhy(call, prompt('stalled', { what: stall, stalls: String(MOST_RESTARTS + 1) }), sequel === 'go-on');
  }
}

function toldWhy<Call extends Restartable>(call: Call, why: string, mayResume: boolean): Call {
  const { conversation } = call;
  const withWhy = (text: string): string => `${text.trimEnd()}\n\n${why}`;
  const resume: Conversing['resume'] = () => {
    const last = mayResume ? conversation?.resume() : undefined;
    return last && { ...last, prompt: (setup) => withWhy(last.prompt(setup)) };
  };
  return {
    ...call,
    prompt: async (setup: WorkerSetup) => withWhy(await call.prompt(setup)),
    conversation: conversation && { ...conversation, resume },
  };
}

async function tellOf({ sender, notify }: Session, call: Restartable, reason: string): Promise<void> {
  const { agent, plan, ofTask } = call;
  const { run, owner: member, role, attempt, task, log } = call.worker;
  const about = ofTask && { plan: plan?.id, index: ofTask.index, task, attempt };
  const event = { type: 'agent.stalled', member, role, agent, reason, ...about } as const;
  // Outside a run there are no lines of progress.
  if (!run) notify(`${member}: ${reason}`);
  // The work does not depend on who hears of it.
  await Promise.allSettled([
    appendFile(log, `\n[${reason}]\n`),
    sender.perform({ address: 'leader' }, run ? announce({ ...event, run }) : announcement(event)),
  ]);
}
