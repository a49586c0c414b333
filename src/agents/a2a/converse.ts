// One letter to a remote agent, from the sending to its answer. It can be taken up again at any point.
import { setTimeout as delay } from 'node:timers/promises';
import { GetTaskRequest, ListTasksRequest, type Message, SendMessageRequest, type Task } from '@a2a-js/sdk';
import type { Client } from '@a2a-js/sdk/client';
import prettyMs from 'pretty-ms';
import { CARD_MS, type Connection, connect } from './connect.js';
import { type Line, RemoteFault, TELL_KEEPER } from './exchange.js';
import { describeFault, type Ending, endingOf } from './words.js';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
const LONGEST_TASK_ID = 1000;
const TASKS_SEARCHED = 20;

export interface Patience {
  /** From the sending to the answer. */
  wholeMs: number;
  /** For one request, but the sending. */
  requestMs: number;
  /** How long an agent that has the task may stay out of reach. */
  outageMs: number;
}

/** How far a letter has come. */
export interface Sending {
  messageId: string;
  /** When it was first about to be sent. */
  since?: number;
  taskId?: string;
}

export interface Conversation {
  /** Asked before each request, so that an edit of troupe.yaml counts. It throws to end the conversation. */
  line(): Promise<Line>;
  text: string;
  metadata: object;
  sending: Sending;
  patience: Patience;
  /** Stores it, for whichever host goes on. */
  save(sending: Sending): Promise<void>;
  /** Told each time that the agent is found in reach, or out of it. */
  onContact(found: { description?: string; problem?: string }): Promise<void>;
}

/** With `fault` the agent has not had its say: it is down, slow or malformed. */
export async function converse(talk: Conversation): Promise<Ending | { fault: string }> {
  const { wholeMs, requestMs, outageMs } = talk.patience;
  let { sending } = talk;
  let open: { key: string; connection: Connection } | undefined;
  let lostAt: number | undefined;
  const save = (more: Partial<Sending>): Promise<void> => {
    sending = { ...sending, ...more };
    return talk.save(sending);
  };
  const timeLeft = (): number => (sending.since ?? Date.now()) + wholeMs - Date.now();

  /** The first time it sends the letter, and later it looks at the task. */
  async function step(line: Line): Promise<Ending | undefined> {
    const key = JSON.stringify(line.remote);
    if (open?.key !== key) {
      open = { key, connection: await connect(line, Math.min(CARD_MS, requestMs)) };
      await talk.onContact({ description: open.connection.description });
    }
    const client = await open.connection.client({ wholeMs: requestMs, bodyMs: requestMs });
    let result: Message | Task | undefined;
    if (sending.taskId)
      result = await client.getTask(GetTaskRequest.fromJSON({ id: sending.taskId, historyLength: 1 }));
    else if (sending.since !== undefined) result = await taskWith(client, sending.messageId);
    if (!result) {
      line.signal.throwIfAborted();
      await save({ since: Date.now() });
      // An agent that makes no task holds the request until it has its answer.
      result = await send(await open.connection.client({ wholeMs, bodyMs: requestMs }), talk, sending.messageId);
    }
    const ending = endingOf(line, result);
    if (ending || 'messageId' in result) return ending;
    if (!sending.taskId) await save({ taskId: idOf(result) });
    if (timeLeft() > 0) return undefined;
    await client.cancelTask({ id: result.id, tenant: '', metadata: undefined }).catch(() => {});
    throw new RemoteFault(`was still at work after ${prettyMs(wholeMs)}, and was asked to stop`, 'Ask it for less.');
  }

  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const line = await talk.line();
    try {
      const ending = await step(line);
      if (ending) return ending;
      lostAt = undefined;
    } catch (error) {
      line.signal.throwIfAborted();
      lostAt ??= Date.now();
      // Only a look at a task is tried again: a letter that is sent again might be acted on twice.
      const goesOn = sending.taskId && error instanceof RemoteFault && error.mayPass;
      const fault = describeFault(line, error);
      if (!goesOn || Date.now() - lostAt >= outageMs) return { fault };
      open = undefined;
      await talk.onContact({ problem: fault });
    }
    await delay(pause, undefined, { signal: line.signal });
  }
}

function send(client: Client, { text, metadata }: Conversation, messageId: string): Promise<Message | Task> {
  return client.sendMessage(
    SendMessageRequest.fromJSON({
      message: { messageId, role: 'ROLE_USER', parts: [{ text }], metadata },
      configuration: { returnImmediately: true, historyLength: 1 },
    }),
  );
}

/** For a host that died between sending and storing the task's id. An agent need not list its tasks. */
async function taskWith(client: Client, messageId: string): Promise<Task | undefined> {
  const request = ListTasksRequest.fromJSON({ pageSize: TASKS_SEARCHED, historyLength: 100 });
  const listed = await client.listTasks(request).catch(() => undefined);
  const found = listed?.tasks.find(({ history }) => history.some((message) => message.messageId === messageId));
  // A list has no artifacts.
  return found && client.getTask(GetTaskRequest.fromJSON({ id: idOf(found), historyLength: 1 }));
}

function idOf({ id }: Task): string {
  if (id && id.length <= LONGEST_TASK_ID) return id;
  throw new RemoteFault('gave a task with no usable id', TELL_KEEPER);
}
