import { posix } from 'node:path';
import { TroupeError } from '../../common/errors.js';
import { noUsage } from '../../common/usage.js';
import { agentTask, type Check, type MemberSettings } from '../../contract/model.js';
import { matchesAny } from '../../contract/paths/boundary.js';
import { readSettings } from '../../contract/settings.js';
import { isTestFile } from '../../evidence/test-files.js';
import { staff } from '../../jobs/planning/staff.js';
import { startPlan, withLimits } from '../../jobs/shared/start-plan.js';
import type { Hosting } from '../hosting.js';
import { gitOf, newRunId, type StartOptions } from './start.js';

export interface DelegateOptions extends Omit<StartOptions, 'solo'> {
  /** A command that fails because of the bug. Otherwise a bug fix starts by making one. */
  reproduction?: string;
  /** A command that the result must pass. */
  check?: string;
  /** The same as saying "only this one": a fault's other instances are neither sought nor changed. */
  only?: boolean;
}

const LONGEST_REQUEST = 100_000;
const TIMEOUT_MS = 30 * 60_000;

/** Resolves with the id of a run of one task. */
export async function startDelegation(hosting: Hosting, request: string, options: DelegateOptions): Promise<string> {
  if (request.trim() === '' || request.length > LONGEST_REQUEST)
    throw new TroupeError('usage', `Say what you want, in 1 to ${LONGEST_REQUEST} characters.`);
  const { runtime, session } = hosting;
  const { reproduction, check, only = false } = options;
  const settings = await readSettings(session.home.root);
  const repository = await runtime.repository();
  const named = filesNamed(request, await repository.listFiles(await repository.resolve(options.base ?? 'HEAD')));
  const checks: Check[] = [
    ...(check ? [{ kind: 'test_passes', command: check } as const] : []),
    ...(reproduction ? [{ kind: 'reproduces', command: reproduction } as const] : []),
  ];
  const task = agentTask({
    id: 'request',
    description: request,
    kind: 'mission',
    checks,
    timeoutMs: TIMEOUT_MS,
    owner: ownerOf(named, [...settings.members, ...(await runtime.roster.list())]),
    inputs: named.map((file) => ({ file })),
    delegation: { only, reproduction },
  });
  const run = await newRunId(hosting);
  const written = withLimits({ project: 'delegate', tasks: [task], settings }, options);
  const git = await gitOf(hosting, run, options.base);
  const contract = await staff(runtime, written, options.agent);
  await startPlan(runtime, { id: run, run, contract, git, mode: { name: 'delegate' }, carried: [], spent: noUsage });
  return run;
}

/** By its path, or by the end of its path where that fits only one file. */
function filesNamed(request: string, files: readonly string[]): string[] {
  const words = new Set(request.match(/[\p{L}\p{N}_@[\]./-]*[./][\p{L}\p{N}_@[\]./-]*[\p{L}\p{N}]/gu) ?? []);
  const named = [...words].slice(0, 200).flatMap((word) => {
    const path = posix.normalize(word);
    const fitting = files.includes(path) ? [path] : files.filter((file) => file.endsWith(`/${path}`));
    return fitting.length === 1 ? fitting : [];
  });
  return [...new Set(named)].filter((file) => !isTestFile(file));
}

function ownerOf(named: readonly string[], members: readonly MemberSettings[]): string {
  return members.find(({ paths }) => named.some((file) => matchesAny(paths, file)))?.name ?? 'coordinator';
}
