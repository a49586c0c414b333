import type { Diagnostic } from './diagnostic.js';
import { batches, criticalPath } from './graph/graph.js';
import type { Reading } from './reading.js';

type Reported = Pick<Diagnostic, 'code' | 'message' | 'file' | 'line' | 'column'>;

export interface CheckReport {
  ok: boolean;
  errors: Reported[];
  warnings: Reported[];
  tasks: { id: string; owner: string; depends_on: string[] }[];
  batches: string[][];
  criticalPath: string[];
  imported?: { kind: string; summary: string };
}

/** The JSON of `troupe check`, and of any refusal of a contract. */
export function checkReport(reading: Reading): CheckReport {
  const tasks = reading.ok ? reading.contract.tasks : [];
  const imported = reading.ok ? reading.imported : undefined;
  return {
    ok: reading.ok,
    errors: reading.ok ? [] : reading.errors.map(reported),
    warnings: reading.warnings.map(reported),
    tasks: tasks.map(({ id, owner, dependsOn }) => ({ id, owner, depends_on: dependsOn })),
    batches: batches(tasks),
    criticalPath: criticalPath(tasks),
    ...(imported && { imported: { kind: imported.kind, summary: imported.summary } }),
  };
}

function reported({ code, message, file, line, column }: Diagnostic): Reported {
  return { code, message, file, line, column };
}
