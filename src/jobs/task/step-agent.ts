import { z } from 'zod';
import { type Tool, tool } from '../../agents/agent.js';
import { readRun } from '../../store/journal.js';
import type { AskPerson, Call } from '../shared/agent-call.js';
import { tasksOf } from '../shared/run-tasks.js';
import { takingOver } from '../shared/take-over.js';
import { interfaceTool } from '../shared/tools/interface.js';
import { memberTools, resultOf, words } from '../shared/tools/member.js';
import { type OnReport, reportTool } from '../shared/tools/report.js';
import { proposeForTask } from './path-tool.js';
import { noteRestart } from './steered-call.js';
import type { TaskStep } from './task-step.js';

/** The call of a step's agent in the folder `cwd`. `pack` is added to the task's. */
export async function agentCallOf(
  step: TaskStep,
  {
    cwd,
    pack,
    onReport,
    ...call
  }: { cwd: string; pack?: object; onReport?: OnReport } & Pick<Call, 'prompt' | 'mayEdit'>,
): Promise<Call> {
  const { order, plan, task, meter, job } = step;
  return takingOver(order.takesOver, {
    ...call,
    agent: order.agent ?? '',
    settings: plan.settings,
    plan,
    worker: await step.worker(cwd, pack),
    tools: (askPerson, reportFile) => toolsAtWork(step, reportFile, askPerson, onReport),
    answers: order.answers,
    ofTask: {
      index: order.index,
      hasSideEffect: task.sideEffect && order.stage === 'work',
      noteRestart: () => noteRestart(step),
    },
    meter,
    timeoutMs: task.timeoutMs,
    signal: job.signal,
  });
}

/** The tools of one step of a task. The step's role decides, whatever its prompt or its agent may say. */
function toolsAtWork(step: TaskStep, reportFile: string, askPerson: AskPerson, onReport?: OnReport): Tool[] {
  const {
    runtime,
    plan,
    task,
    order: { role, stage, mayClaim },
  } = step;
  const lookUp = interfaceTool(async () => tasksOf(runtime, await readRun(runtime.bus, plan.run)));
  if (role === 'reviewer') return [lookUp, reportTool('review', reportFile, onReport)];
  if (role === 'leaf' && task.errand) return [askDispatcher(step, askPerson), reportTool('result', reportFile)];
  const report = reportTool(task.feedback ? 'feedback' : 'work', reportFile);
  if (role === 'leaf') return [askDispatcher(step, askPerson), lookUp, report];
  return [
    lookUp,
    ...memberTools(step.speaker, askPerson, { source: step.source }, () => step.standsOn()),
    ...(mayClaim ? [proposeForTask(step, askPerson)] : []),
    // A mission's leaves are dispatched by its plan, which is its report.
    ...(stage === 'work' ? [report] : []),
  ];
}

function askDispatcher({ task: { owner }, speaker }: TaskStep, askPerson: AskPerson): Tool {
  return tool({
    name: 'ask',
    description: `Ask ${owner}, who dispatched you, what your pack and the files leave open, and wait for the answer.`,
    input: z.object({ text: words('The whole question.'), to: z.string().optional().describe(`Only ${owner}.`) }),
    async call({ text, to = owner }) {
      if (to !== owner)
        throw new Error(`Refused: a leaf writes only to its dispatcher, ${owner}. Ask ${owner}, who can ask others.`);
      // The leader knows no more than the pack, and calls no model.
      return owner === 'leader' ? askPerson(text) : resultOf(owner, await speaker.ask(owner, text), askPerson);
    },
  });
}
