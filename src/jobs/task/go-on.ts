import type { Conversation } from '../../common/conversation.js';
import { bullets, code, paragraphs } from '../../contract/manifest/markup.js';
import type { Call } from '../shared/agent-call.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import type { WorkerSetup } from '../shared/worker-setup.js';
import { steersBesideFailure } from './steered-call.js';
import type { TaskStep } from './task-step.js';
import { describeFailure } from './work-prompt.js';

/** What a worker must know of the folder that it goes on in. */
interface News {
  conflicts: readonly string[];
  notice: string;
}

/** The last one that a worker had about this task. */
export function conversationOf({ progress, order }: TaskStep): Conversation | undefined {
  return progress.value.conversation ?? order.from?.conversation;
}

/** The same call of a worker, in a conversation that is kept: the task's last one, if that was this worker's. */
export function inConversation(step: TaskStep, call: Call, news: News): Call {
  const speaker = { agent: call.agent, role: step.order.role, plan: step.plan.id };
  return {
    ...call,
    conversation: {
      resume() {
        const last = conversationOf(step);
        const isOwn = last?.agent === speaker.agent && last.role === speaker.role && last.plan === speaker.plan;
        return isOwn ? { ...last, prompt: (setup) => goOnPrompt(step, setup, last, news) } : undefined;
      },
      // If the job is no longer this host's, its signal says so.
      save: (kept) => step.progress.save({ conversation: { ...speaker, ...kept } }).catch(() => {}),
    },
  };
}

/** Every answer and steer is repeated, since an agent that was stopped may not have kept the last that it was sent. */
function goOnPrompt(step: TaskStep, setup: WorkerSetup, last: Conversation, { conflicts, notice }: News): string {
  const { order, progress } = step;
  const news = prompt('go-on', {
    attempt: String(order.attempt),
    start: `${order.launch}.${progress.value.starts}`,
    folder: last.folder === setup.cwd ? '' : code(setup.cwd),
    notice,
    failure: order.failure ? describeFailure(order.failure) : '',
    conflicts: bullets(conflicts.map(code)),
    paths: bullets([...new Set([...order.paths, ...step.gained])].map(code)),
    answers: describeAnswers(order.answers),
    reportFile: setup.reportFile,
  });
  return paragraphs(news.trimEnd(), steersBesideFailure(step));
}
