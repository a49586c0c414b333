// A remote member's way with a letter: its text goes to an A2A agent, whose answer is the reply.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import type { Line } from '../../agents/a2a/exchange.js';
import { nameOf } from '../../bus/subjects.js';
import { ContractError } from '../../contract/diagnostic.js';
import { onlyAsked, type RemoteMember } from '../../contract/remote-members.js';
import { readSettingsFile, type SettingsFile } from '../../contract/settings.js';
import { CHAIN_KEY, chainFrom } from '../../machines/talk/circle.js';
import { AWAITED, isAgent, type Letter } from '../../machines/talk/letter.js';
import type { Thought } from '../../machines/talk/thought.js';
import { noAddress, noteContact } from '../../session/remote-members.js';
import { hider, secretsFor, withAgentKeys, withKeys } from '../../system/redact.js';
import type { JobProgress } from '../shared/meter.js';
import type { Runtime } from '../shared/runtime.js';
import { PATIENCE_MS } from '../shared/speaker.js';

const PATIENCE = { wholeMs: 30 * 60_000, requestMs: 30_000, outageMs: 2 * 60_000 };
/** After this, a command that did not write to the member leaves its letter to the next host. */
const SLOW_MS = 5000;

export const sendingSchema = z.object({
  messageId: z.string(),
  since: z.number().optional(),
  taskId: z.string().optional(),
});

interface Relay {
  job: Job<unknown>;
  member: string;
  letter: Letter;
  progress: JobProgress<{ sending?: z.infer<typeof sendingSchema> }>;
}

/** Its outcome is never one that agrees, or that asks a person: the agent has no say in either. */
export async function relay(runtime: Runtime, { job, member, letter, progress }: Relay): Promise<Thought> {
  if (letter.type === 'proposal') return { outcome: 'failed', text: `${onlyAsked(member)}.` };
  const { session, slowRemotes } = runtime;
  const { env } = session;
  await runtime.withholdTokens();
  const file = await readSettingsFile(session.home.root);
  if (file.errors.length > 0) throw new ContractError(file.errors);
  let remote = entryIn(file, member);
  const line = async (): Promise<Line> => {
    const now = await readSettingsFile(session.home.root);
    // A slip in the file must not cost an answer that is on its way.
    if (now.errors.length === 0) remote = entryIn(now, member);
    return { remote, env, signal: job.signal };
  };

  const { converse } = await import('../../agents/a2a/converse.js');
  const slow = setTimeout(() => slowRemotes.add(job.owner.address), progress.value.sending?.taskId ? 0 : SLOW_MS);
  let wasLost = false;
  const ending = await converse({
    line,
    text: withoutKeys(letter.text, env, file),
    metadata: { [CHAIN_KEY]: { hops: letter.hops + 1, via: chainFrom(member, letter) } },
    sending: progress.value.sending ?? { messageId: randomUUID() },
    // An asker that waits in a tool is gone by then.
    patience: { ...PATIENCE, ...(letter.thread.startsWith(AWAITED) && { wholeMs: PATIENCE_MS }) },
    async save(sending) {
      await progress.save({ sending });
      if (job.resumed && sending.taskId) slowRemotes.add(job.owner.address);
    },
    onContact(found) {
      if (found.problem && !wasLost) session.notify(`${member} has the letter, and is tried again. ${found.problem}`);
      wasLost ||= found.problem !== undefined;
      return noteContact(session, remote, found);
    },
  }).finally(() => {
    clearTimeout(slow);
    slowRemotes.delete(job.owner.address);
  });

  await noteContact(session, remote, { fault: 'fault' in ending ? ending.fault : undefined });
  if (!('text' in ending)) {
    const text = 'fault' in ending ? ending.fault : ending.failure;
    // An agent gets no reply to a message that failed, so nobody else would hear of it.
    if (letter.type !== 'question' && isAgent(letter.from))
      session.notify(`warning: ${member} could not deal with a ${letter.type} from ${nameOf(letter.from)}. ${text}`);
    return { outcome: 'failed', text };
  }
  if (ending.text || letter.type !== 'question') return { outcome: 'considered', text: ending.text };
  return { outcome: 'failed', text: `The agent at ${remote.url} gave an empty answer. Ask it in other words.` };
}

function entryIn({ remotes }: SettingsFile, member: string): RemoteMember {
  const remote = remotes.find(({ name }) => name === member);
  if (!remote) throw new Error(noAddress(member));
  return remote;
}

function withoutKeys(text: string, env: Line['env'], { settings, remotes }: SettingsFile): string {
  const tokens = remotes.map(({ tokenEnv }) => tokenEnv);
  const ofAgents = Object.values(settings.agents).map((agent) => withAgentKeys(env, agent));
  return hider([withKeys(env, tokens), ...ofAgents].flatMap(secretsFor))(text);
}
