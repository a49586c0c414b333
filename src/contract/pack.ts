import { z } from 'zod';
import { digest } from '../common/slug.js';
import {
  boundarySchema,
  checkSchema,
  inputSchema,
  outputSchema,
  type Settings,
  type Task,
  taskSchema,
} from './model.js';
import { boundaryOf } from './paths/boundary.js';
import type { Reading } from './reading.js';

/** The seven parts without which no leaf is spawned. */
export const packSchema = z.object({
  goal: z.string(),
  boundary: boundarySchema,
  inputs: z.array(inputSchema),
  interfaceVersion: z.string(),
  outputs: z.array(outputSchema),
  acceptance: z.object({
    checks: z.array(checkSchema),
    criteria: z.array(z.string()),
    testRequirements: z.array(z.string()),
  }),
  failurePolicy: taskSchema.pick({ retries: true, onFailure: true, timeoutMs: true }),
});
export type Pack = z.infer<typeof packSchema> & {
  /** The tasks that it lands with, and what they declare. */
  landsWith?: Pick<Task, 'id' | 'owner' | 'description' | 'outputs'>[];
};

export function packOf(task: Task, dependencies: Task[], partners: Task[] = []): Pack {
  const listed = new Set(task.inputs.map(({ file }) => file));
  const handedOver = dependencies.flatMap(({ id, outputs }) =>
    outputs.map(({ file }) => ({ file, description: `output of task ${id}` })),
  );
  return {
    goal: task.description,
    boundary: boundaryOf(task),
    inputs: [...task.inputs, ...handedOver.filter(({ file }) => !listed.has(file))],
    interfaceVersion: interfaceVersion(task, [...dependencies, ...partners]),
    outputs: task.outputs,
    ...(partners.length > 0 && {
      landsWith: partners.map(({ id, owner, description, outputs }) => ({ id, owner, description, outputs })),
    }),
    acceptance: { checks: task.checks, criteria: task.acceptanceCriteria, testRequirements: task.testRequirements },
    failurePolicy: { retries: task.retries, onFailure: task.onFailure, timeoutMs: task.timeoutMs },
  };
}

/** A hash of the declared signatures. Their order and line breaks make no difference. */
export function interfaceVersion(task: Task, dependencies: Task[]): string {
  const declarations = [task, ...dependencies]
    .flatMap(({ outputs }) => outputs)
    .flatMap(({ file, exports }) =>
      exports.map(({ name, signature }) => JSON.stringify([file, name, signature?.replace(/\s+/g, ' ')])),
    );
  return digest(declarations.sort().join('\n'));
}

/** Makes a one-task contract from a pack that a person wrote. The reader is loaded late: machines import this file. */
export async function readPack(value: unknown, owner: string, settings: Settings): Promise<Reading> {
  const { readWrittenPack } = await import('./validation/written-pack.js');
  return readWrittenPack(value, owner, settings);
}
