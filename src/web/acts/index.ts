import { inboxActs } from './inbox.js';
import type { ActKind } from './kind.js';
import { reviewActs } from './review.js';
import { steeringActs } from './steering.js';
import { workActs } from './work.js';
import { memberActs, workerActs } from './worker.js';

/** What a person can do from the page, by name. Each is made with `actKind`, in a file for its area. */
export const ACTS = {
  ...steeringActs,
  ...reviewActs,
  ...workerActs,
  ...memberActs,
  ...inboxActs,
  ...workActs,
} satisfies Record<string, ActKind>;

type Acts = typeof ACTS;
export type ActName = keyof Acts;
export type PageAction<Name extends ActName = ActName> = {
  [Each in Name]: { act: Each } & Parameters<Acts[Each]['perform']>[1];
}[Name];
export type ActResult<Name extends ActName> = Awaited<ReturnType<Acts[Name]['perform']>>;

/** The answer to an act that was taken. */
export interface Acted<Result = unknown> {
  ok: true;
  result: Result;
  /** What the team warned of meanwhile. */
  notices: string[];
  /** Its id had come before, so nothing more was done. */
  repeated?: true;
}
