import { clip, LONGEST } from '../../common/caps.js';
import { bullets, code, fenced, paragraphs } from '../../contract/manifest/markup.js';
import type { MemberSettings } from '../../contract/model.js';
import { goalOf } from '../../machines/goal/context.js';
import { type DraftOrder, MOST_QUESTIONS, MOST_TRIES } from '../../machines/goal/protocol.js';
import type { Plan } from '../../machines/plan.js';
import { describeLayout } from '../../setup/layout.js';
import { projectCommands } from '../../setup/project-commands.js';
import { readRun } from '../../store/journal.js';
import { ROOM } from '../../store/memory/memory.js';
import { describeAnswers, prompt } from '../shared/prompts.js';
import type { Runtime } from '../shared/runtime.js';
import { commandsOf, listExclusive } from '../shared/task-checks.js';
import { writtenForm } from './contract-file.js';
import { withoutUndoing } from './undo.js';

const INSTRUCTION_FILES = ['AGENTS.md', 'CLAUDE.md'];
const INSTRUCTIONS_LENGTH = 12_000;
const MOST_MEMBERS = 40;

export interface Brief {
  /** What `TROUPE_PACK` holds. */
  pack: object;
  text(reportFile: string): string;
}

/** All that the planner is told for one call. `dir` holds the repository's files. */
export async function briefPlanner(runtime: Runtime, plan: Plan, order: DraftOrder, dir: string): Promise<Brief> {
  const { text: goal, amends } = goalOf(plan);
  const { answers, requests, fault } = order;
  const contractOf = async (id: string | undefined): Promise<object | undefined> =>
    id === undefined ? undefined : writtenForm(withoutUndoing((await runtime.plans.get(id)).stored.contract));
  const [contract, draft, members] = await Promise.all([
    contractOf(amends),
    contractOf(order.draft),
    team(runtime, plan),
  ]);
  const again = fault ? prompt('again', { try: String(order.try), tries: String(MOST_TRIES), ...fault }) : '';
  const exchange = prompt('exchange', {
    answers: describeAnswers(answers),
    draft: asJson(draft),
    requests: bullets(requests),
  });
  const values = {
    goal,
    contract: asJson(contract),
    standings: amends ? await standings(runtime, plan) : '',
    background: await background(runtime, plan, members, dir),
    questionsLeft: String(Math.max(0, MOST_QUESTIONS - answers.length)),
    contracts: prompt('contracts', {}),
    exchange: exchange + again,
  };
  return {
    pack: { goal, contract, draft, members, answers, requests, lastFailure: fault?.problem ?? null },
    text: (reportFile) => prompt(amends ? 'amend' : 'goal', { ...values, reportFile }),
  };
}

type Briefed = MemberSettings & { notes: string[] };

function team({ memory }: Runtime, plan: Plan): Promise<Briefed[]> {
  const members = plan.settings.members.slice(0, MOST_MEMBERS);
  const room = Math.min(ROOM.prompt, ROOM.recall / members.length);
  return Promise.all(
    members.map(async (member) => ({ ...member, notes: await memory.bearingOn(member.name, goalOf(plan).text, room) })),
  );
}

async function background(runtime: Runtime, plan: Plan, members: Briefed[], dir: string): Promise<string> {
  const repository = await runtime.repository();
  const start = plan.stored.git?.start ?? '';
  const instructions = INSTRUCTION_FILES.map(async (file) => {
    const text = (await repository.readFile(start, file))?.toString().trim();
    const more = text && text.length > INSTRUCTIONS_LENGTH ? '\nIt is cut off here. Read the rest in the file.' : '';
    return text ? `${code(file)}:\n\n${fenced(text.slice(0, INSTRUCTIONS_LENGTH))}${more}` : '';
  });
  // The goal may be to mend the very file that cannot be read.
  const commands = await projectCommands(dir).catch(() => []);
  const { checks, protectedPaths } = plan.settings;
  return prompt('background', {
    layout: fenced(describeLayout(await repository.listFiles(start))),
    instructions: paragraphs(...(await Promise.all(instructions))),
    commands: bullets(commands.map(({ purpose, command }) => `${purpose}: ${code(command)}`)),
    projectChecks: bullets(commandsOf(checks).map(code)),
    exclusiveChecks: listExclusive(checks),
    protectedPaths: bullets(protectedPaths.map(code)),
    roster: bullets(members.map(describeMember)),
  });
}

function describeMember({ name, domain, paths, notes }: Briefed): string {
  const owns = paths.length > 0 ? ` owns ${paths.map(code).join(', ')}` : '';
  return [`${code(name)}${domain ? ` (${domain})` : ''}${owns}`, bullets(notes)].filter(Boolean).join('\n');
}

async function standings({ session }: Runtime, { run }: Plan): Promise<string> {
  const { tasks } = await readRun(session.bus, run);
  return bullets(
    tasks.map(({ id, state, reason }) => `${id}: ${state}${reason ? `. ${clip(reason, LONGEST.excerpt)}` : ''}`),
  );
}

function asJson(value: object | undefined): string {
  return value ? fenced(JSON.stringify(value, null, 1), 'json') : '';
}
