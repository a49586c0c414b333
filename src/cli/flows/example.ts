import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nameOf } from '../../bus/subjects.js';
import { packagePath } from '../../common/package-path.js';
import { shellWord } from '../../common/shell-word.js';
import type { RunEvent } from '../../machines/events.js';
import type { Team } from '../../team/team.js';
import type { RunReport } from '../../views/run-report.js';
import { Git } from '../../workspace/git.js';
import { EXIT } from '../command.js';
import { Interrupted, type Invocation } from '../invocation.js';
import { describeEvidenceOf } from '../print/evidence.js';
import { progressLine } from '../print/progress.js';
import { describeRun, exitCodeOf } from '../print/run.js';
import { withBoard } from './go-on.js';

/** Runs the bundled example in a scratch repository, which is left for the user to look at. */
export async function runExample(invocation: Invocation): Promise<number> {
  const dir = await scratchRepository();
  const program = `${process.env.TROUPE_COMMAND ?? 'troupe'} -C ${shellWord(dir)}`;
  invocation.say(`An example team builds a small invoicing library in ${dir}.`);
  invocation.say(
    'Its workers are plain commands, so it needs no agent and no key. One of them gets its first attempt wrong.\n',
  );

  const show = async (team: Team): Promise<number> => {
    const report = await withBoard(invocation, team, () =>
      runWithReceipts(invocation, team, join(dir, 'contract.yaml')),
    );
    const look = `  git -C ${shellWord(dir)} log --stat ${report.branch}`;
    const own = `To run your own contract, see ${packagePath('docs', 'contract.md')}.\nLeave out a task's \`run\`, and an agent does it.`;
    invocation.print({ ...report, dir }, () =>
      ['', describeEvidenceOf(report), '', describeRun(report, program), look, '', own].join('\n'),
    );
    if (!process.stdout.isTTY || invocation.json || report.status !== 'accepted') return exitCodeOf(report);
    invocation.say(`\nThe team goes on serving until Ctrl-C. In another terminal:\n\n${waysIn(program, team.name)}`);
    return invocation.untilStopped(team.signal);
  };
  return invocation
    .host(show, { dir })
    .catch((error: unknown) => (error instanceof Interrupted ? EXIT[error.signal] : Promise.reject(error)));
}

async function scratchRepository(): Promise<string> {
  const dir = join(realpathSync(mkdtempSync(join(tmpdir(), 'troupe-example-'))), 'invoices');
  cpSync(packagePath('examples', 'invoices'), dir, { recursive: true });
  const git = new Git(dir);
  const identity = ['-c', 'user.name=Troupe', '-c', 'user.email=troupe@localhost', '-c', 'commit.gpgsign=false'];
  await git.text(['init', '--quiet', '--initial-branch=main']);
  await git.text(['add', '--all']);
  await git.text([...identity, 'commit', '--quiet', '--message', 'Describe how invoices are billed']);
  return dir;
}

async function runWithReceipts(invocation: Invocation, team: Team, contract: string): Promise<RunReport> {
  const { say } = invocation;
  const limits = await invocation.limits();
  let last: unknown;
  const receipts = (await team.watch()).subscribe(({ context: { messages } }) => {
    const mail = messages.at(-1);
    if (mail !== last && mail?.type === 'receipt')
      say(`${nameOf(mail.from)} -> ${nameOf(mail.to)}: receipt for ${mail.body.task}`);
    last = mail;
  });
  const onEvent = (event: RunEvent): void => {
    const line = progressLine(event);
    if (line) say(line);
  };
  return team.run(contract, { ...limits, onEvent }).finally(() => receipts.unsubscribe());
}

function waysIn(program: string, team: string): string {
  return [
    `  ${program} logs`,
    `  ${program} send money "Refunds are negative amounts."`,
    `  ${program} members money`,
    '\nOr with the NATS CLI:\n',
    `  eval "$(${program} env)" && nats sub 'team.>'`,
    `  eval "$(${program} env)" && nats pub team.${team}.member.money.inbox "Refunds are negative amounts."`,
  ].join('\n');
}
