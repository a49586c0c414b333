import { bullets, code, fenced } from '../../contract/manifest/markup.js';
import { agentTask, type Task } from '../../contract/model.js';
import { type Dispatch, mayEdit, type Phase } from './move.js';
import { leafId } from './outcomes.js';
import { type Progress, standing } from './progress.js';

export interface Setting {
  /** The delegated task. */
  task: Task;
  /** The generic agent. */
  agent: string | undefined;
  /** The work so far. */
  commit: string;
  notes: string[];
}

const YIELDS: Record<Phase, string> = {
  read: 'the material that the work rests on: what the code does now, with files and lines',
  gather: 'facts from outside the repository, each with its source',
  process: 'the chosen approach, and why not the others',
  verify: 'whether the approach holds against the real code, and where it does not',
  write: 'the change',
  validate: 'the results of lint, type check and build, with the commands that you ran',
  test: 'a test run and its results, and any new tests',
  report: 'what changed, with evidence for each point',
  review: 'your own judgement of the work, with each fault that must be mended',
};

/** A round's leaves. A phase's edit rights are their boundaries, which are judged on the diff like any other. */
export function leavesOf(progress: Progress, phase: Phase, dispatches: readonly Dispatch[], setting: Setting): Task[] {
  const { task, commit } = setting;
  const results = standing(progress).map(({ plan, index }) => ({ plan, index }));
  return dispatches.map((dispatch) => {
    const edits = mayEdit(phase) && dispatch.files.length > 0;
    const prompts = [dispatch.agent ? 'delegate-specialist' : 'delegate-generic', 'delegate-leaf'];
    const values = { ...briefOf(progress, dispatch, edits), phase, yields: YIELDS[phase] };
    return agentTask({
      id: leafId(progress.rounds, phase, dispatch),
      description: dispatch.goal,
      owner: task.owner,
      agent: dispatch.agent ?? setting.agent,
      allowedPaths: edits ? dispatch.files : [],
      timeoutMs: task.timeoutMs,
      // What fails is a gap, and gaps have their own limit.
      retries: 0,
      errand: {
        prompts,
        values: { ...values, request: task.description, notes: bullets(setting.notes) },
        reads: edits ? undefined : { commit },
        results,
      },
    });
  });
}

function briefOf({ gaps }: Progress, dispatch: Dispatch, edits: boolean): Record<string, string> {
  const { observations = '', context = '', steps = '', files, check, agent } = dispatch;
  const listed = files.map(code).join(', ');
  return {
    observations,
    context,
    steps: agent ? '' : steps,
    check: check ? fenced(check, 'sh') : '',
    gap: gaps.find(({ name }) => name === dispatch.gap)?.why ?? '',
    rights: edits
      ? `Change only ${listed}, and leave your changes as files. If any other path changes, all of your work is refused. Weaken no test, and add no secret.`
      : `Only read and run: whatever you change is discarded.${listed && ` It concerns ${listed}.`}`,
  };
}
