// A call and how it stands, in the protocol's shapes.
import { Artifact, Message, type Task, TaskState, type TaskStatus } from '@a2a-js/sdk';
import { digest } from '../common/slug.js';
import type { Call } from './calls.js';

export interface Standing {
  state: TaskState;
  text?: string;
  at: string;
  /** The wait that `text` puts to the caller. */
  waitId?: string;
  /** They may be slow to read, and most who look need none. */
  artifacts?(): Promise<Artifact[]>;
}

/** Follows one task until it is stopped. */
export interface Source {
  read(): Promise<Standing>;
  stop(): void;
}

export function hasEnded({ state }: Standing): boolean {
  return [TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_FAILED, TaskState.TASK_STATE_CANCELED].includes(state);
}

/** Whether it has ended, or waits for input. */
export function isAtRest(standing: Standing): boolean {
  return hasEnded(standing) || standing.state === TaskState.TASK_STATE_INPUT_REQUIRED;
}

export function taskOf(call: Call, standing: Standing, artifacts: Artifact[], historyLength = Infinity): Task {
  const { id, contextId, member, first, later } = call;
  const history = [first, ...later].map(({ messageId, text }) =>
    Message.fromJSON({ messageId, contextId, taskId: id, role: 'ROLE_USER', parts: [{ text }] }),
  );
  return {
    id,
    contextId,
    status: taskStatus(call, standing),
    artifacts,
    history: history.slice(Math.max(0, history.length - historyLength)),
    metadata: member === undefined ? undefined : { member },
  };
}

function taskStatus({ id, contextId }: Call, { state, text, at, waitId }: Standing): TaskStatus {
  const message = {
    messageId: digest(`${id} ${waitId} ${text}`, 32),
    contextId,
    taskId: id,
    role: 'ROLE_AGENT',
    parts: [{ text }],
    metadata: waitId && { waitId },
  };
  return { state, timestamp: at, message: text ? Message.fromJSON(message) : undefined };
}

export function artifact(name: string, description: string, text: string, data?: object): Artifact {
  const parts = [{ text }, ...(data ? [{ data, mediaType: 'application/json' }] : [])];
  return Artifact.fromJSON({ artifactId: name, name, description, parts });
}
