import type { Showing } from '../../jobs/shared/check-progress.js';
import type { Finding } from '../../setup/doctor.js';
import { EXIT } from '../command.js';
import type { Invocation } from '../invocation.js';
import { describeCheck } from '../print/checking.js';
import { table } from '../print/table.js';

/** Tries the project's checks, and prints how they went below the `earlier` findings. Resolves with the exit code. */
export async function tryChecks(invocation: Invocation, earlier: readonly Finding[] = []): Promise<number> {
  const { tryChecks: attempt } = await import('../../team/try-checks.js');
  let trial: Promise<Finding[]> | undefined;
  const findings = await invocation
    .read((session) => {
      trial = attempt(session, invocation.signal, progress(invocation));
      return trial;
    })
    // After Ctrl-C the check is still being ended.
    .finally(() => trial?.catch(() => {}));
  const verdict = earlier.length > 0 ? undefined : 'The checks pass.';
  return printFindings(invocation, [...earlier, ...findings], 'doctor --checks', verdict);
}

export function printFindings(
  invocation: Invocation,
  checks: readonly Finding[],
  again: string,
  verdict = 'Troupe is ready.',
): number {
  const ok = checks.every(({ status }) => status !== 'problem');
  const rows = checks.flatMap(({ status, name, message }) =>
    message.split('\n').map((line, index) => (index === 0 ? [status, name, line] : ['', '', line])),
  );
  invocation.print(
    { ok, checks },
    () => `${table(rows)}\n\n${ok ? verdict : `Mend each problem, then run \`${invocation.program} ${again}\`.`}`,
  );
  return ok ? EXIT.done : EXIT.refused;
}

/** On a terminal, one line that counts the seconds. Elsewhere, a line for each command. */
function progress(invocation: Invocation): Showing {
  return async (doing, work) => {
    const check = { ...doing, job: '', since: new Date().toISOString() };
    if (!invocation.isLive) {
      if (doing.stage === 'running') invocation.say(describeCheck(check));
      return work();
    }
    const [{ Screen }, { line }] = await Promise.all([import('../board/screen.js'), import('../board/cell.js')]);
    const screen = new Screen((window) => [line(window, [describeCheck(check, Date.now()), 'cyan'])]);
    screen.paint();
    return work().finally(() => screen.close());
  };
}
