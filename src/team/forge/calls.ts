// The library's calls that begin on the forge or end there.

import { z } from 'zod';
import { parseArgument } from '../../common/arguments.js';
import { capList, shortHash } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { printable } from '../../common/printable.js';
import { issueNamed } from '../../forge/issue-name.js';
import { type Brief, type EscortMail, escortOf } from '../../machines/escort/protocol.js';
import { forgeStandingSchema } from '../../machines/escort/standing.js';
import { runJournal } from '../../machines/events.js';
import { limitsFor } from '../../machines/steering/plan.js';
import { firstIn } from '../../store/listen.js';
import { escortState } from '../../store/machine-state.js';
import type { RunReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import { statusOf } from '../../views/status.js';
import type { Hosting } from '../hosting.js';
import { type DeliverOptions, requireSeen } from '../runs/deliver.js';
import { currentView, drive, type WaitOptions } from '../runs/drive.js';
import { post } from '../runs/post.js';
import type { StartOptions } from '../runs/start.js';
import { fetchBase } from './branches.js';
import { type Connection, connect } from './connection.js';
import { escorting } from './follow.js';
import { claimIssue } from './issues.js';
import { lookAfter } from './look-after.js';
import { settledView } from './matters.js';

interface Staying {
  /** @internal This host then looks after the pull request, though it does not serve. */
  lookAfter?: boolean;
}

export interface PullRequestOptions extends DeliverOptions, Staying {
  /** The forge's branch to merge into. The default is the one that your branch follows, or else the default branch. */
  base?: string;
}

export interface IssueOptions extends Omit<StartOptions, 'solo' | 'base'>, WaitOptions, Staying {
  /** Approves the plan unseen. */
  yes?: boolean;
  /** The forge's branch to start from and merge into. The default is its default branch. */
  base?: string;
}

const MOST_COMMITS_NAMED = 10;

export async function pullRequest(hosting: Hosting, options: PullRequestOptions): Promise<RunReport> {
  const view = await currentView(hosting, options.run);
  const { run, head, base } = view;
  requireSeen(view, options);
  if (statusOf(view, true) !== 'accepted')
    throw new TroupeError(
      'not-accepted',
      `The run ${run} is not accepted, and only checked work is pushed. \`troupe status ${run}\` says what is missing.`,
    );
  if (!head || !base || head === base)
    throw new TroupeError('no-branch', `The run ${run} changed no files, so there is nothing to propose.`);
  const known = (await escortState(hosting.session, run))?.brief;
  const connection = await connect(hosting, known?.forge);
  if (known && options.base !== undefined && options.base !== known.base && !view.forge?.head)
    hosting.session.notify(`warning: --base is ignored: this run is already on its way to ${known.base}.`);
  const brief = known ?? (await briefFor(hosting, connection, { ...view, base }, options.base));
  const letter: EscortMail = { type: 'escort.open', brief };
  return drive(hosting, run, { onEvent: options.onEvent }, async () => {
    await post(hosting, run, [...limitsFor(view, options), [escortOf(run), letter]]);
    if (options.lookAfter) await lookAfter(hosting, run);
  });
}

async function briefFor(
  { runtime, session }: Hosting,
  connection: Connection,
  view: RunView & { base: string },
  chosen: string | undefined,
): Promise<Brief> {
  const { forge, remote, name } = connection;
  // Asked in any case, so that a bad token is found before anything is stored.
  const usual = await forge.defaultBranch();
  const base = chosen ?? (await remote.upstream()) ?? usual;
  const repository = await runtime.repository();
  const tip = await fetchBase(connection, base);
  await repository.mergeBase(tip, view.base);
  const unpushed = (await repository.log(tip, view.base)).map(
    ({ id, message }) => `  ${shortHash(id)} ${message.split('\n')[0]}`,
  );
  if (unpushed.length > 0) {
    const lines = [
      `warning: The run stands on commits that ${base} of ${name} lacks. They are in the pull request too:`,
      ...capList(unpushed, MOST_COMMITS_NAMED),
    ];
    session.notify(printable(lines.join('\n')));
  }
  return { forge: name, base };
}

/** The number of an issue that is named by that, or by its address on the team's forge. */
async function numberOf(hosting: Hosting, typed: number | string): Promise<number> {
  if (typeof typed !== 'string') return parseArgument("The issue's number", z.number().int().min(1), typed);
  const { number, page } = issueNamed(typed);
  if (!page) return number;
  const { forge, name } = await connect(hosting);
  if ((await forge.issue(number))?.url.toLowerCase() === `${page}${number}`.toLowerCase()) return number;
  throw new TroupeError('no-issue', `${typed} is no issue of ${name}, which is this team's repository.`);
}

export async function pursueIssue(hosting: Hosting, typed: number | string, options: IssueOptions): Promise<RunReport> {
  const number = await numberOf(hosting, typed);
  const connection = await connect(hosting);
  const { forge, name, rules } = connection;
  const base = options.base ?? (await forge.defaultBranch());
  const issue = await forge.issue(number);
  if (!issue || issue.isPull || !issue.isOpen) {
    const why = !issue ? 'does not exist' : issue.isPull ? 'is a pull request' : 'is closed';
    throw new TroupeError('no-issue', `Number ${number} of ${name} ${why}. Give the number of an open issue.`);
  }
  const labelling = rules.label === undefined ? undefined : await forge.labelling(number, rules.label);
  const run = await runFor(hosting, connection, number, labelling?.id);
  const { yes, agent, budget, concurrency } = options;
  const brief = { forge: name, base, issue: { number, url: issue.url }, yes, limits: { agent, budget, concurrency } };
  return drive(hosting, run, options, async () => {
    await begin(hosting, run, brief);
    if (options.lookAfter) await lookAfter(hosting, run);
  });
}

/** With no host serving, an earlier command may have left an escort behind: before its run began, or after it was over. */
async function runFor(
  hosting: Hosting,
  connection: Connection,
  number: number,
  labelling: string | undefined,
): Promise<string> {
  const { run, isTaken } = await claimIssue(hosting, connection, number, labelling);
  if (!isTaken) return run;
  const view = await settledView(hosting, run);
  if (!view) {
    if (!(await escortState(hosting.session, run))?.brief.labelling) return run;
    const advice = 'It begins once a host serves, and any question on the issue is answered.';
    throw new TroupeError('issue-taken', `Issue ${number} was taken for its label. ${advice}`);
  }
  const status = statusOf(view, true);
  const isOver = status === 'cancelled' || (status === 'accepted' && (!view.head || view.head === view.base));
  if (isOver && !view.pullRequest) {
    await post(hosting, run, [[escortOf(run), { type: 'escort.close', reason: 'Its issue was begun anew.' }]]);
    const anew = await claimIssue(hosting, connection, number, labelling);
    if (!anew.isTaken) return anew.run;
  }
  const advice = `\`troupe status ${run}\` shows it, \`troupe resume ${run}\` goes on with it, and \`troupe cancel --run ${run}\` ends it.`;
  throw new TroupeError('issue-taken', `The run ${run} is already at work on issue ${number}. ${advice}`);
}

/** Resolves once the run has begun. If it cannot, nothing is left to go on by itself. */
async function begin(hosting: Hosting, run: string, brief: Brief): Promise<void> {
  const { bus } = hosting.session;
  const tell = (letter: EscortMail): Promise<void> => post(hosting, run, [[escortOf(run), letter]]);
  await tell({ type: 'escort.open', brief });
  const filter = bus.subjects.journal(runJournal(run));
  const failure = await escorting(hosting, run, () =>
    firstIn(bus, 'journal', { filter }, bus.signal, ({ type, body }) => {
      const forge = type === 'forge.noted' ? forgeStandingSchema.parse(body).forge : undefined;
      return forge && forge.state !== 'working' ? forge : type === 'run.started' ? null : undefined;
    }),
  );
  if (!failure) return;
  await tell({ type: 'escort.close', reason: 'It could not begin.' });
  throw new TroupeError(failure.code ?? 'no-issue', failure.reason ?? 'It could not begin.');
}
