// One job's turns among the checks and workers of the repository.
import { join } from 'node:path';
import { clip, LONGEST } from '../../common/caps.js';
import type { Subject } from '../../evidence/subject.js';
import { asWorker, takeTurn } from '../../evidence/turns.js';
import type { Showing } from './check-progress.js';

export interface JobTurns {
  asCheck: Subject['inTurn'];
  /** A worker's own run of the tests may take what an exclusive check needs. */
  asWorker<T>(work: () => Promise<T>): Promise<T>;
}

export function jobTurns(stateDir: string, showing: Showing, signal: AbortSignal): JobTurns {
  const dir = join(stateDir, 'checks');
  return {
    async asCheck(whole, company, run, mustFail) {
      const command = clip(whole, LONGEST.excerpt);
      const turn = await showing({ stage: 'waiting', command }, () => takeTurn(dir, company, signal));
      // A trace would show the exit code of a reproduction as an error.
      const result = await showing(
        { stage: 'running', command },
        run,
        mustFail ? undefined : ({ exitCode }) => exitCode,
      ).catch((error: unknown) => {
        turn.end();
        throw error;
      });
      return { result, wasCrowded: turn.end() };
    },
    asWorker: (work) => asWorker(dir, signal, work),
  };
}
