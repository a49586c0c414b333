import type { Budget } from '../../contract/model.js';

/** What a person asks of a run, or of one of its tasks. */
export type Request =
  | { verb: 'resume' | 'approve' | 'reject' | 'retry' | 'cancel'; task: string | undefined }
  | { verb: 'answer'; text: string };

/** How what has no `waitId` stood when the person looked: a task's attempts, or a run's status. */
export interface Stood {
  attempts?: number;
  status?: string;
}

/** Each verb reads only those that are its own. */
export interface ActOptions {
  task?: string;
  waitId?: string;
  budget?: Budget;
  concurrency?: number;
  yes?: boolean;
  done?: boolean;
  narrow?: string;
  junit?: string;
  reason?: string;
  from?: string;
  stood?: Stood;
}

export type Act = Request & ActOptions & { who: string; when: string };
