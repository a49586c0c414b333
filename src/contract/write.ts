// A contract's tasks and checks in the form in which people write them. What is as by default is left out.
import type { Check, Task } from './model.js';

const DEFAULT_TIMEOUT_MS = 30 * 60_000;

export function writeTask(task: Task): Record<string, unknown> {
  const unless = <T>(usual: T, value: T): T | undefined => (value === usual ? undefined : value);
  return withoutEmpty({
    id: task.id,
    description: task.description,
    kind: unless('pack', task.kind),
    owner: task.owner,
    agent: task.agent,
    depends_on: task.dependsOn,
    inputs: task.inputs.map(withoutEmpty),
    outputs: task.outputs.map(withoutEmpty),
    allowed_paths: task.allowedPaths,
    forbidden_paths: task.forbiddenPaths,
    run: task.worker.type === 'command' ? task.worker.command : undefined,
    verification: task.checks.map(writeCheck),
    acceptance_criteria: task.acceptanceCriteria,
    test_requirements: task.testRequirements,
    risk_level: unless('low', task.risk),
    timeout: unless(`${DEFAULT_TIMEOUT_MS / 1000}s`, `${task.timeoutMs / 1000}s`),
    retries: unless(task.sideEffect ? 0 : 1, task.retries),
    on_failure: unless('continue', task.onFailure),
    standalone: unless(false, task.standalone),
    allow_empty: unless(false, task.allowEmpty),
  });
}

export function writeCheck(check: Check): Record<string, unknown> {
  if (check.kind === 'test_passes') return withoutEmpty({ test_passes: check.command, junit: check.junit });
  if (check.kind === 'reproduces') return { reproduces: check.command };
  if (check.kind === 'file_exists') return { file_exists: check.path };
  return check.kind === 'export_matches' ? { export_matches: check.name } : { manual: check.text };
}

export function withoutEmpty(fields: object): Record<string, unknown> {
  const isEmpty = (value: unknown): boolean => value === undefined || (Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
