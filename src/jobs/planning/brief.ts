import { join } from 'node:path';
import { clip, LONGEST } from '../../common/caps.js';
import { bullets, code, fenced, paragraphs } from '../../contract/manifest/markup.js';
import type { MemberSettings } from '../../contract/model.js';
import { aimAfter, goalOf } from '../../machines/goal/context.js';
import { type DraftOrder, MOST_QUESTIONS, MOST_TRIES } from '../../machines/goal/protocol.js';
import type { Plan } from '../../machines/plan.js';
import { concernedBy, describeImports } from '../../setup/import-summary.js';
import { describeLayout } from '../../setup/layout.js';
import { projectCommands } from '../../setup/project-commands.js';
import { ProjectFiles } from '../../setup/project-files.js';
import { readRun } from '../../store/journal.js';
import { ROOM } from '../../store/memory/memory.js';
import { describeWords, inShort, layOutAttachments } from '../shared/aim.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import type { Runtime } from '../shared/runtime.js';
import { commandsOf, listExclusive } from '../shared/task-checks.js';
import type { WorkerSetup } from '../shared/worker-setup.js';
import { type Written, writtenForm } from './contract-file.js';
import { withoutOwnTasks } from './undo.js';

const INSTRUCTION_FILES = ['AGENTS.md', 'CLAUDE.md'];
const INSTRUCTIONS_LENGTH = 12_000;
const MOST_MEMBERS = 40;
/** Of the goal, for finding the files and the notes that bear on it. */
const SUBJECT_LENGTH = 20_000;
/** The planner must read all of the goal, so only one that would crowd out the rest goes in a file. */
const GOAL_ROOM = 60_000;
const UNCOMMITTED =
  'The person has not committed these files, so your folder and every worker lacks them or has an older version. If the work depends on what they hold, ask:';
const EDITS_KEPT = 'They are in your folder: see `git status`. Go on from them, and report `done` again to keep them.';

export interface Brief {
  /** What `TROUPE_PACK` holds. */
  pack: object;
  text(setup: WorkerSetup): Promise<string>;
}

/** All that the planner is told for one call. `dir` holds the repository's files. */
export async function briefPlanner(runtime: Runtime, plan: Plan, order: DraftOrder, dir: string): Promise<Brief> {
  const { text, amends, uncommitted = [] } = goalOf(plan);
  const aim = aimAfter(plan, order);
  const goal = amends ? text : aim.goal;
  const { answers, requests, fault } = order;
  const contractOf = async (id: string | undefined): Promise<Written | undefined> =>
    id === undefined ? undefined : writtenForm(withoutOwnTasks((await runtime.plans.get(id)).stored.contract));
  const [contract, draft] = await Promise.all([contractOf(amends), contractOf(order.draft)]);
  const files = new ProjectFiles(dir, await (await runtime.repository()).listFiles(plan.stored.git?.start ?? ''));
  const subject = [...requests, goal].join('\n').slice(0, SUBJECT_LENGTH);
  const concerned = concernedBy(subject, files);
  const start = plan.stored.git?.start;
  const notes = await runtime.memory.bearingOn(undefined, subject, ROOM.pack, concerned, start);
  const team = plan.settings.members.slice(0, MOST_MEMBERS);
  const room = Math.min(ROOM.prompt, ROOM.recall / team.length);
  const members = await Promise.all(
    team.map(async (member) => ({
      ...member,
      notes: await runtime.memory.bearingOn(member.name, subject, room, [], start),
    })),
  );
  const again = fault ? prompt('again', { try: String(order.try), tries: String(MOST_TRIES), ...fault }) : '';
  const exchange = prompt('exchange', {
    answers: describeAnswers(answers),
    draft: asJson(draft),
    requests: bullets(requests),
    edits: order.edits ? EDITS_KEPT : '',
  });
  const values = {
    contract: asJson(contract),
    standings: amends ? await standings(runtime, plan) : '',
    background: await background(runtime, plan, files, notes, concerned),
    questionsLeft: String(Math.max(0, MOST_QUESTIONS - answers.length)),
    contracts: prompt('contracts', {}),
    exchange: exchange + again,
  };
  return {
    pack: { goal, contract, draft, members, notes, answers, requests, lastFailure: fault?.problem ?? null },
    async text({ scratch, reportFile }) {
      const asked = paragraphs(
        await inShort(goal, join(scratch, 'goal.md'), GOAL_ROOM),
        await layOutAttachments(runtime, aim.attachments, scratch),
        uncommitted.length > 0 ? `${UNCOMMITTED} ${uncommitted.map(code).join(', ')}.` : '',
      );
      if (!amends) return prompt('goal', { ...values, goal: asked, reportFile });
      const earlier = (await runtime.plans.get(amends)).stored.aim;
      const before = earlier ? await describeWords(earlier, scratch) : '';
      return prompt('amend', { ...values, goal: asked, aim: before, reportFile });
    },
  };
}

async function background(
  runtime: Runtime,
  plan: Plan,
  files: ProjectFiles,
  notes: string[],
  concerned: string[],
): Promise<string> {
  const repository = await runtime.repository();
  const start = plan.stored.git?.start ?? '';
  const instructions = INSTRUCTION_FILES.map(async (file) => {
    const text = (await repository.readFile(start, file))?.toString().trim();
    const more = text && text.length > INSTRUCTIONS_LENGTH ? '\nIt is cut off here. Read the rest in the file.' : '';
    return text ? `${code(file)}:\n\n${fenced(text.slice(0, INSTRUCTIONS_LENGTH))}${more}` : '';
  });
  const { checks, protectedPaths } = plan.settings;
  // What the user has configured outranks a guess. The goal may be to mend the very file that cannot be read.
  const commands = commandsOf(checks).length > 0 ? [] : await projectCommands(files.root).catch(() => []);
  return prompt('background', {
    layout: fenced(describeLayout(files.paths)),
    imports: describeImports(files, concerned, plan.settings.members),
    instructions: paragraphs(...(await Promise.all(instructions))),
    commands: bullets(commands.map(({ purpose, command }) => `${purpose}: ${code(command)}`)),
    projectChecks: bullets(commandsOf(checks).map(code)),
    exclusiveChecks: listExclusive(checks),
    protectedPaths: bullets(protectedPaths.map(code)),
    roster: bullets(plan.settings.members.slice(0, MOST_MEMBERS).map(describeMember)),
    notes: bullets(notes),
  });
}

function describeMember({ name, domain, paths, isRemote }: MemberSettings): string {
  if (isRemote)
    return `${code(name)} is an agent outside the team, which members can only ask. Never make it an owner, or list it under \`members\`.${domain ? ` It is described as ${JSON.stringify(domain)}.` : ''}`;
  const owns = paths.length > 0 ? ` owns ${paths.map(code).join(', ')}` : '';
  return `${code(name)}${domain ? ` (${domain})` : ''}${owns}`;
}

async function standings({ session }: Runtime, { run }: Plan): Promise<string> {
  const { tasks } = await readRun(session.bus, run);
  return bullets(
    tasks.map(({ id, state, reason }) => `${id}: ${state}${reason ? `. ${clip(reason, LONGEST.excerpt)}` : ''}`),
  );
}

/** One task to a line. */
function asJson(contract: Written | undefined): string {
  if (!contract) return '';
  const { tasks, ...rest } = contract;
  const opening = JSON.stringify({ ...rest, tasks: [] }).slice(0, -2);
  return fenced(`${opening}\n${tasks.map((task) => JSON.stringify(task)).join(',\n')}\n]}`, 'json');
}
