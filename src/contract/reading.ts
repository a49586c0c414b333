import type { Diagnostic } from './diagnostic.js';
import type { Contract, MemberSettings } from './model.js';

export interface ReadOptions {
  /** The repository's root, where there is one. It holds `troupe.yaml` and the input files. */
  root?: string;
  /** Lets a contract have one task. */
  solo?: boolean;
  /** The team's existing members, for default owners. The settings' members win. */
  roster?: MemberSettings[];
  /** How to call Troupe, for advice. The default is `troupe`. */
  program?: string;
}

export interface Imported {
  kind: string;
  summary: string;
  /** An equivalent contract. */
  yaml: string;
}

export type Reading =
  // biome-ignore lint/complexity/noBannedTypes: the runtime, which calls them, says what they are given
  | { ok: true; contract: Contract; functions: Map<string, Function>; warnings: Diagnostic[]; imported?: Imported }
  | { ok: false; errors: Diagnostic[]; warnings: Diagnostic[] };
