import { TroupeError } from '../common/errors.js';
import { readSettings } from '../contract/settings.js';
import { describeEvidence } from '../evidence/describe.js';
import type { Evidence } from '../evidence/evidence.js';
import { type BaseVerdict, checkBase } from '../jobs/landing/check-base.js';
import type { Showing } from '../jobs/shared/check-progress.js';
import { JobWorkspace } from '../jobs/shared/job-workspace.js';
import { Runtime } from '../jobs/shared/runtime.js';
import type { Session } from '../session/session.js';
import type { Finding } from '../setup/doctor.js';
import { logFile } from '../store/home.js';

/**
 * Tries the project's checks on HEAD as a run would: in a worktree, and if they pass there, in a clean room. It wakes no
 * member and calls no agent.
 */
export async function tryChecks(session: Session, signal: AbortSignal, showing: Showing): Promise<Finding[]> {
  const settings = await readSettings(session.home.root);
  if (settings.checks.length === 0) return [];
  const runtime = await Runtime.open(session, () => Promise.reject(new Error('A trial of the checks starts no run.')));
  const head = await (await runtime.repository()).resolve('HEAD');
  const log = logFile(session.home, 'doctor', 'checks');
  const findings: Finding[] = [];
  const isSound = (): boolean => findings.every(({ status }) => status !== 'problem');
  const tryBoth = async (workspace: JobWorkspace): Promise<void> => {
    findings.push(...findingsOf('worktree', await checkBase(runtime, workspace, head, settings)));
    if (!isSound()) return;
    await workspace.useCleanRoom(head);
    const installed = await workspace.install(head);
    findings.push(...installed.map((item) => findingOf('clean room', item)));
    if (isSound()) findings.push(...findingsOf('clean room', await checkBase(runtime, workspace, head, settings)));
  };
  try {
    await JobWorkspace.lend(runtime, settings, log, signal, tryBoth, showing);
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof TroupeError)) throw error;
    findings.push({ name: 'worktree', status: 'problem', message: error.message });
  } finally {
    await runtime.supervisor.close();
  }
  return isSound()
    ? findings
    : [...findings, { name: 'log', status: 'note', message: `All of the output is in ${log}` }];
}

function findingsOf(name: string, { evidence, red }: BaseVerdict): Finding[] {
  return evidence.map((item) => {
    const why = red.find(({ check }) => 'command' in check && 'command' in item && check.command === item.command)?.why;
    return { ...findingOf(name, item), ...(why && { message: why }) };
  });
}

function findingOf(name: string, item: Evidence): Finding {
  const isDoubtful = item.kind === 'install' ? item.instead.length > 0 : item.kind === 'command' && item.flaky;
  return { name, status: item.passed ? (isDoubtful ? 'note' : 'ok') : 'problem', message: describeEvidence(item) };
}
