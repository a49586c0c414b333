// What a member that is thinking about a letter may do with the tasks under way.

import { z } from 'zod';
import { type Tool, tool } from '../../agents/agent.js';
import { nameSome } from '../../common/caps.js';
import { fullName, isCalled } from '../../machines/steering/standing.js';
import { AWAITED } from '../../machines/talk/letter.js';
import type { Taken } from '../../machines/talk/taken.js';
import { patchOf, taskChange } from '../../session/changes.js';
import { readRun } from '../../store/journal.js';
import { isDriven } from '../../store/runs.js';
import { steerTask } from '../../store/steer.js';
import type { JobProgress } from '../shared/meter.js';
import type { RunTask } from '../shared/run-tasks.js';
import type { Speaker } from '../shared/speaker.js';
import { interfaceTool } from '../shared/tools/interface.js';
import { words } from '../shared/tools/member.js';
import { type Situation, tasksAround } from './situation.js';

const LARGEST_DIFF_BYTES = 60_000;

/** What came of each steer of this thought, so that one repeated after a crash is not given twice. */
export type Steered = Pick<Taken, 'steered'>;

export function taskTools({ runtime, facts }: Speaker, situation: Situation, progress: JobProgress<Steered>): Tool[] {
  const { member, serves } = facts;
  const id = words("A task's id.", 1000);
  const find = async (wanted: string): Promise<RunTask> => {
    const all = await tasksAround(runtime, situation);
    const found = all.filter(({ view }) => isCalled(view, wanted));
    const task = found.find(({ task }) => task.owner === member) ?? found[0];
    if (task) return task;
    throw new Error(
      `There is no task ${JSON.stringify(wanted)}. There are: ${
        nameSome(
          all.map(({ task }) => task.id),
          30,
        ) || 'none'
      }.`,
    );
  };
  return [
    interfaceTool(() => tasksAround(runtime, situation)),
    tool({
      name: 'changes',
      description: "Read what a task's worker has changed so far, as a diff. Your folder has only what has landed.",
      input: z.object({ task: id }),
      async call({ task }) {
        const [{ run, view }, repository] = await Promise.all([find(task), runtime.repository()]);
        const spans = await taskChange(runtime.session, repository, await readRun(runtime.bus, run), view);
        const diff = await patchOf(repository, spans, LARGEST_DIFF_BYTES);
        return diff || 'It has changed nothing that can be seen from here.';
      },
    }),
    tool({
      name: 'steer',
      description:
        'Tell the worker of one of your unfinished tasks to do something more or otherwise. It and its reviewer get your words at once.',
      input: z.object({ task: id, text: words('What must change. It stands alone.', 4000) }),
      async call({ task: wanted, text }) {
        const { run, task, view: own } = await find(wanted);
        if (task.owner !== member)
          throw new Error(`Refused: ${wanted} is ${task.owner}'s. Send that member a message.`);
        if (run === serves?.run && fullName(own) === serves.task && facts.letter?.thread.startsWith(AWAITED))
          throw new Error('Refused: its worker is waiting for your reply. Say it there.');
        const { steered } = progress.value;
        const before = steered.find((each) => each.run === run && each.task === wanted && each.text === text);
        if (before) return before.outcome;
        const view = await readRun(runtime.bus, run);
        const { message: outcome } = await steerTask(runtime.session, view, {
          task: fullName(own),
          text,
          from: member,
          isDriven: await isDriven(runtime, view),
        });
        await progress.save({ steered: [...progress.value.steered, { run, task: wanted, text, outcome }] });
        return outcome;
      },
    }),
  ];
}
