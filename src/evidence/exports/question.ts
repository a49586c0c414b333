import type { Output } from '../../contract/model.js';

export type DeclaredExport = Output['exports'][number];

/** Does `file`, in the folder `root`, export `name` as declared? */
export interface ExportQuestion extends DeclaredExport {
  root: string;
  file: string;
  /** With a sandbox, the only folders that may be read. */
  readable?: readonly string[];
  /** The task's other declared exports, which the signature may name. */
  others: DeclaredExport[];
}

export interface ExportAnswer {
  line: number | null;
  found?: string;
  /** Absent when it matches. */
  problem?: string;
}
