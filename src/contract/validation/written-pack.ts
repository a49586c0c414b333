// A pack that a person wrote is respelt as a task, and then judged as any task is.
import { randomBytes } from 'node:crypto';
import { didYouMean } from '../../common/nearest.js';
import { checkSchema, type Settings } from '../model.js';
import type { Reading } from '../reading.js';
import { type Fault, fault, isRecord, type KeyPath, objectSource, placed } from '../source/source.js';
import { writeCheck } from '../write.js';
import { validate } from './validate.js';

const PARTS = {
  goal: 'what the leaf delivers',
  boundary: 'the globs that it may change',
  inputs: 'the files that it reads first, or `[]`',
  interfaceVersion: 'any text that names the version of the interface',
  outputs: 'the files that it delivers, or `[]`',
  acceptance: 'the checks, such as `[{ test_passes: "npm test" }]`',
  failurePolicy: '`{ retries, timeout, on_failure }`, or `{}` for the defaults',
};

/** Where in a pack each key of its task comes from. */
const ORIGIN: Record<string, KeyPath> = {
  description: ['goal'],
  allowed_paths: ['boundary'],
  forbidden_paths: ['boundary', 'forbidden'],
  verification: ['acceptance'],
  acceptance_criteria: ['acceptance', 'criteria'],
  test_requirements: ['acceptance', 'testRequirements'],
  retries: ['failurePolicy', 'retries'],
  timeout: ['failurePolicy', 'timeout'],
  on_failure: ['failurePolicy', 'onFailure'],
};

export function readWrittenPack(value: unknown, owner: string, settings: Settings): Reading {
  const source = objectSource(value, 'pack');
  const faults: Fault[] = [];
  const pack = fieldsOf(value, [...Object.keys(PARTS), 'id', 'run', 'agent'], [], faults);
  for (const [part, advice] of Object.entries(PARTS)) {
    if (pack[part] !== undefined && pack[part] !== null) continue;
    faults.push(
      fault('incomplete-pack', [part], `the pack has no \`${part}\`, one of its seven parts`, `Add it: ${advice}.`),
    );
  }
  const task = taskOf(pack, owner, faults);
  if (faults.length > 0) return { ok: false, errors: placed(source, faults), warnings: [] };
  return validate(
    {
      value: { tasks: [task] },
      errors: [],
      locate: ([, , key = '', ...rest]) => source.locate([...(ORIGIN[String(key)] ?? [key]), ...rest]),
    },
    { solo: true, base: { settings, errors: [], agentsKnown: true } },
  );
}

function taskOf(pack: Record<string, unknown>, owner: string, faults: Fault[]): Record<string, unknown> {
  const boundary = isRecord(pack.boundary) ? pack.boundary : { allowed: pack.boundary };
  const isOneCheck =
    isRecord(pack.acceptance) &&
    checkSchema.options.some(({ shape }) => shape.kind.value in (pack.acceptance as object));
  const acceptance = isRecord(pack.acceptance) && !isOneCheck ? pack.acceptance : { checks: pack.acceptance };
  const paths = fieldsOf(
    boundary,
    ['files', 'allowed', 'allowedPaths', 'forbidden', 'forbiddenPaths'],
    ['boundary'],
    faults,
  );
  const judged = fieldsOf(acceptance, ['checks', 'criteria', 'testRequirements'], ['acceptance'], faults);
  const policy = fieldsOf(
    pack.failurePolicy ?? {},
    ['retries', 'timeout', 'timeoutMs', 'onFailure'],
    ['failurePolicy'],
    faults,
  );
  const outputs = new Set(listed(pack.outputs).map((output) => (isRecord(output) ? output.file : output)));
  return {
    id: pack.id ?? `pack-${randomBytes(4).toString('hex')}`,
    description: pack.goal,
    owner,
    run: pack.run,
    agent: pack.agent,
    inputs: pack.inputs,
    outputs: pack.outputs,
    allowed_paths: listed(
      paths.allowed,
      paths.allowedPaths,
      listed(paths.files).filter((file) => !outputs.has(file)),
    ),
    forbidden_paths: listed(paths.forbidden, paths.forbiddenPaths),
    verification: listed(judged.checks).map(writtenCheck),
    acceptance_criteria: judged.criteria,
    test_requirements: judged.testRequirements,
    retries: policy.retries,
    timeout: policy.timeout ?? (policy.timeoutMs === undefined ? undefined : `${policy.timeoutMs}ms`),
    on_failure: policy.onFailure,
  };
}

/** With its keys in camel case. */
function fieldsOf(value: unknown, known: string[], path: KeyPath, faults: Fault[]): Record<string, unknown> {
  const keys = `Use these keys: ${known.join(', ')}.`;
  if (!isRecord(value)) faults.push(fault('schema', path, `\`${String(path[0] ?? 'pack')}\` is not an object`, keys));
  const entries = Object.entries(isRecord(value) ? value : {}).filter(([key]) => !key.startsWith('x-'));
  return Object.fromEntries(
    entries.map(([typed, field]) => {
      const key = typed.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
      if (!known.includes(key)) {
        faults.push(
          fault(
            'schema',
            [...path, typed],
            `\`${typed}\` is not a known key`,
            didYouMean(key, known, 1).trim() || keys,
          ),
        );
      }
      return [key, field];
    }),
  );
}

function listed(...values: unknown[]): unknown[] {
  return values.flatMap((value) => value ?? []);
}

/** A check in the stored form, as `packOf` gives it, in the contract's spelling. */
function writtenCheck(value: unknown): unknown {
  const check = checkSchema.safeParse(value).data;
  return check ? writeCheck(check) : value;
}
