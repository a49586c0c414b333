// A contract's tasks and checks in the form in which people write them. What is as by default is left out.
import { argumentOf, mannerOf } from './check-kinds.js';
import { type Check, DEFAULT_TIMEOUT_MS, type Task } from './model.js';

export function writeTask(task: Task): Record<string, unknown> {
  const unless = <T>(usual: T, value: T): T | undefined => (value === usual ? undefined : value);
  return withoutEmpty({
    id: task.id,
    description: task.description,
    kind: unless('pack', task.kind),
    owner: task.owner,
    agent: task.agent,
    depends_on: task.dependsOn,
    lands_with: task.landsWith,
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
  const { timeoutMs, exclusive } = mannerOf(check);
  return withoutEmpty({
    [check.kind]: argumentOf(check),
    junit: 'junit' in check ? check.junit : undefined,
    timeout: timeoutMs && `${timeoutMs / 1000}s`,
    exclusive,
  });
}

export function withoutEmpty(fields: object): Record<string, unknown> {
  const isEmpty = (value: unknown): boolean => value === undefined || (Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
