// The shape of each kind of thing that Troupe stores, under the name that its migration would have.
import { z } from 'zod';
import { rowSchemas } from '../../src/actors/stored/commit.js';
import { envelopeSchema } from '../../src/bus/envelope.js';
import { noUsage } from '../../src/common/usage.js';
import { readContractObject } from '../../src/contract/read.js';
import { jobKinds } from '../../src/jobs/handlers.js';
import { progressSchema as thinkProgress } from '../../src/jobs/member/think.js';
import { spendingSchema } from '../../src/jobs/shared/meter.js';
import { progressSchema as stepProgress } from '../../src/jobs/task/task-step.js';
import { progressSchema as delegation } from '../../src/machines/delegate/progress.js';
import { lastingMachines, planMachines } from '../../src/machines/durable.js';
import { runEventSchema } from '../../src/machines/events.js';
import { Plan, storedPlanSchema } from '../../src/machines/plan.js';
import { letterSchema } from '../../src/machines/talk/letter.js';
import { formerSchemas } from '../../src/session/first-commit.js';
import { noteSchema } from '../../src/store/memory/notes.js';
import { rosterEntrySchema } from '../../src/store/roster.js';
import { forgeJobKinds } from '../../src/team/forge/jobs.js';

export const progressSchemas = { step: stepProgress, think: thinkProgress, draft: spendingSchema };

const records = {
  ...rowSchemas,
  ...formerSchemas,
  envelope: envelopeSchema,
  plan: storedPlanSchema,
  letter: letterSchema,
  note: noteSchema,
  member: rosterEntrySchema,
  delegation,
};

/** What is written has its defaults filled in, and what is read need not. */
export async function storedShapes(side: 'written' | 'read') {
  const shapeOf = (schema) => {
    const inner = schema instanceof z.ZodPipe ? schema.out : schema;
    const { $schema: _, ...shape } = z.toJSONSchema(inner, {
      io: side === 'read' ? 'input' : 'output',
      unrepresentable: 'any',
    });
    return shape;
  };
  const byType = (start: string, union) =>
    union.options.flatMap((option) =>
      [...option.shape.type._zod.values].map((type) => [`${start} ${type}`, shapeOf(option.omit({ type: true }))]),
    );
  const named = (start: string, schemas) =>
    Object.entries(schemas).map(([name, schema]) => [`${start} ${name}`, shapeOf(schema)]);
  const { contract } = await readContractObject({ tasks: ['a', 'b'].map((id) => ({ id, run: () => id })) });
  const plan = new Plan({ id: 'run', run: 'run', contract, git: null, carried: [], spent: noUsage });
  return Object.fromEntries([
    ...Object.entries({ ...lastingMachines, ...planMachines }).flatMap(([name, { machine, context, accepts }]) => {
      const value = z.enum(restingStates((typeof machine === 'function' ? machine(plan) : machine).root));
      return [[`state ${name}`, shapeOf(z.object({ value, context }))], ...byType(`mail ${name}`, accepts)];
    }),
    ...named(
      'job',
      Object.fromEntries(Object.entries({ ...jobKinds, ...forgeJobKinds }).map(([type, { order }]) => [type, order])),
    ),
    ...named('progress', progressSchemas),
    ...byType('event', runEventSchema),
    ...named('record', records),
  ]);
}

/** A state that is always left at once is never stored. */
function restingStates(node): string[] {
  if (node.always?.some(({ guard }) => !guard)) return [];
  const children = Object.values(node.states);
  return children.length > 0 ? children.flatMap(restingStates) : [node.path.join('.')];
}

/** Where something of the shape `written` may not be read as `read`, or would lose a field. Both are JSON schemas. */
export function misfits(written, read, at = ''): string[] {
  const choicesOf = (shape) =>
    shape.anyOf ??
    shape.oneOf ??
    shape.enum?.map((value) => ({ type: shape.type, const: value })) ??
    (Array.isArray(shape.type) ? shape.type.map((type) => ({ ...shape, type })) : undefined);
  if (choicesOf(written)) return choicesOf(written).flatMap((each) => misfits(each, read, at));
  if (choicesOf(read)) {
    const tries = choicesOf(read).map((each) => misfits(written, each, at));
    return tries.reduce((best, each) => (each.length < best.length ? each : best));
  }
  if (read.type === undefined) return [];
  if ('const' in read && read.const !== written.const) return [`${at} is no longer ${written.const ?? 'free'}`];
  if (read.type !== written.type && `${written.type} ${read.type}` !== 'integer number')
    return [`${at} has another type`];
  const bounds = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems', 'pattern'];
  const inner = (key: string, to: string) =>
    read[key] instanceof Object && written[key] !== false ? misfits(written[key] ?? {}, read[key], to) : [];
  return [
    ...bounds.filter((key) => key in read && read[key] !== written[key]).map((key) => `${at} has another ${key}`),
    ...(read.required ?? [])
      .filter((key) => !written.required?.includes(key))
      .map((key) => `${at}.${key} is newly required`),
    ...Object.entries(written.properties ?? {}).flatMap(([key, shape]) =>
      read.properties?.[key] ? misfits(shape, read.properties[key], `${at}.${key}`) : [`${at}.${key} is gone`],
    ),
    ...(written.prefixItems ?? []).flatMap((shape, index) =>
      misfits(shape, read.prefixItems?.[index] ?? { type: 'never' }, `${at}[${index}]`),
    ),
    ...inner('items', `${at}[]`),
    ...inner('additionalProperties', `${at}.*`),
  ];
}
