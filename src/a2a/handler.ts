// The protocol's methods. The SDK's own handler keeps tasks in a store and follows them in memory, and ours outlive both.
import type {
  AgentCard,
  CancelTaskRequest,
  GetTaskRequest,
  ListTasksRequest,
  ListTasksResponse,
  SendMessageRequest,
  StreamResponse,
  SubscribeToTaskRequest,
  Task,
} from '@a2a-js/sdk';
import { TaskState } from '@a2a-js/sdk';
import {
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import { clip } from '../common/caps.js';
import type { Call } from './calls.js';
import { changesOf } from './changes.js';
import { listTasks } from './list.js';
import { checkHistoryLength, forCaller, noPush, wordsOf } from './request.js';
import { hasEnded, isAtRest, type Standing, taskOf } from './task.js';
import type { Tasks } from './tasks.js';

type Stream = AsyncGenerator<StreamResponse, void, undefined>;

const refuse = (error: unknown): Promise<never> => Promise.reject(forCaller(error));
const refusePush = (): Promise<never> => Promise.reject(noPush());

/** Answers one request, for the team or for one `member`. `signal` aborts when its caller has gone. */
export class Handler implements A2ARequestHandler {
  readonly createTaskPushNotificationConfig = refusePush;
  readonly getTaskPushNotificationConfig = refusePush;
  readonly listTaskPushNotificationConfigs = refusePush;
  readonly deleteTaskPushNotificationConfig = refusePush;
  readonly getAuthenticatedExtendedAgentCard = (): Promise<AgentCard> => this.getAgentCard();

  constructor(
    private readonly tasks: Tasks,
    private readonly member: string | undefined,
    private readonly signal: AbortSignal,
    readonly getAgentCard: () => Promise<AgentCard>,
  ) {}

  async sendMessage(request: SendMessageRequest): Promise<Task> {
    const call = await this.take(request);
    const { returnImmediately, historyLength } = request.configuration ?? {};
    for await (const standing of changesOf(this.tasks, call, this.signal))
      if (returnImmediately || isAtRest(standing)) return this.show(call, standing, historyLength);
    throw this.signal.reason;
  }

  async *sendMessageStream(request: SendMessageRequest): Stream {
    yield* this.stream(await this.take(request), false, request.configuration?.historyLength);
  }

  async *resubscribe({ id }: SubscribeToTaskRequest): Stream {
    yield* this.stream(await this.find(id), true);
  }

  async getTask({ id, historyLength }: GetTaskRequest): Promise<Task> {
    checkHistoryLength(historyLength);
    const call = await this.find(id);
    return this.show(call, await this.tasks.standing(call), historyLength);
  }

  listTasks(request: ListTasksRequest): Promise<ListTasksResponse> {
    return listTasks(this.tasks, this.member, request);
  }

  async cancelTask({ id }: CancelTaskRequest): Promise<Task> {
    const call = await this.find(id);
    const before = await this.tasks.standing(call);
    if (before.state === TaskState.TASK_STATE_CANCELED) return this.show(call, before);
    if (hasEnded(before)) throw new TaskNotCancelableError('The task has ended, so there is nothing to cancel.');
    await this.tasks.cancel(call).catch(refuse);
    return this.show(call, await this.tasks.standing(call));
  }

  private async take(request: SendMessageRequest): Promise<Call> {
    const words = wordsOf(request);
    const taskId = request.message?.taskId;
    if (!taskId) return this.tasks.begin({ ...words, member: this.member ?? words.member }).catch(refuse);
    const call = await this.find(taskId);
    if (words.contextId && words.contextId !== call.contextId)
      throw new RequestMalformedError("The message's contextId is not that of its task. Leave it out.");
    const isRepeat = call.later.some(({ messageId }) => messageId === words.messageId);
    if (!isRepeat && hasEnded(await this.tasks.standing(call)))
      throw new UnsupportedOperationError('The task has ended. Leave taskId out to begin another.');
    return this.tasks.reply(call, words).catch(refuse);
  }

  /** It ends when the task comes to rest. One who subscribes to a task that waits already stays until it next does. */
  private async *stream(call: Call, isSubscription: boolean, historyLength?: number): Stream {
    const about = { taskId: call.id, contextId: call.contextId, metadata: undefined };
    let isFirst = true;
    for await (const standing of changesOf(this.tasks, call, this.signal)) {
      if (isFirst && isSubscription && hasEnded(standing))
        throw new UnsupportedOperationError('The task has ended. GetTask has its result.');
      const task = await this.show(call, standing, historyLength);
      if (isFirst) yield { payload: { $case: 'task', value: task } };
      else {
        for (const artifact of task.artifacts)
          yield { payload: { $case: 'artifactUpdate', value: { ...about, artifact, append: false, lastChunk: true } } };
        yield { payload: { $case: 'statusUpdate', value: { ...about, status: task.status } } };
      }
      if (isAtRest(standing) && !(isFirst && isSubscription)) return;
      isFirst = false;
    }
  }

  /** What a caller says next is for the wait that it is shown here. */
  private async show(call: Call, standing: Standing, historyLength?: number): Promise<Task> {
    const { waitId } = standing;
    this.signal.throwIfAborted();
    if (waitId && waitId !== call.shown) await this.tasks.calls.noteShown(call, waitId);
    return taskOf(call, standing, (await standing.artifacts?.()) ?? [], historyLength);
  }

  private async find(id: string): Promise<Call> {
    if (id === '') throw new RequestMalformedError('Give the id of a task.');
    const call = await this.tasks.calls.get(id);
    if (call && (this.member === undefined || this.member === call.member)) return call;
    throw new TaskNotFoundError(`No caller has begun a task ${JSON.stringify(clip(id))} here. ListTasks gives those.`);
  }
}
