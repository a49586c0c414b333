import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jobRecordSchema } from '../../src/actors/job.js';
import { recordSchema } from '../../src/actors/stored/record.js';
import { fit } from '../../src/actors/turn/fit.js';
import { FORMAT } from '../../src/bus/stored.js';
import { jobKinds } from '../../src/jobs/handlers.js';
import { planMachines } from '../../src/machines/durable.js';
import { migrate, migrations } from '../../src/machines/migrations/migrate.js';
import { Plan, parsePart, storedPlanSchema } from '../../src/machines/plan.js';
import { createRegistry } from '../../src/team/machines.js';
import { everythingStored } from '../fixtures/stored/read.js';
import { misfits, progressSchemas, storedShapes } from '../support/shapes.js';

const fileOf = (format: number) => join(import.meta.dirname, `../fixtures/shapes-${format}.json.br`);
const formats = Array.from({ length: FORMAT }, (_, index) => index + 1);

// Once, at a format's release.
if (process.env.TROUPE_RECORD_SHAPES)
  writeFileSync(fileOf(FORMAT), brotliCompressSync(JSON.stringify(await storedShapes('written'))), { flag: 'wx' });

/** The changes to a machine's context that its step makes up for, as this test words them. */
const MIGRATED_FIELDS: string[] = [
  'state queue.passed is gone',
  'state admission.pauses is gone',
  'state assignment.report.retryAfterMs is gone',
  'state goal.pauses is gone',
  'state goal.report.retryAfterMs is gone',
  'state member.pauseMs is gone',
];

test('each format has a way up from the last', () => {
  expect([...migrations.keys()]).toEqual(formats.slice(1));
});

test.each(formats.filter((format) => format < FORMAT || existsSync(fileOf(format))))(
  'whatever format %i stored is read as it is, or has a migration',
  async (format) => {
    const written = JSON.parse(brotliDecompressSync(readFileSync(fileOf(format))).toString());
    const read = await storedShapes('read');
    const hasStep = (kind) => [...migrations].some(([to, steps]) => to > format && kind in steps);
    const faults = Object.entries(written).flatMap(([kind, shape]) => {
      if (!kind.startsWith('state '))
        return hasStep(kind) ? [] : read[kind] ? misfits(shape, read[kind], kind) : `${kind} is gone`;
      // A machine's step is there for some of its states, and must not hide a change to another.
      const { value, context } = shape.properties;
      const names = value.enum.flatMap((name) => afterMigration(kind, name, format));
      const fields = misfits(context, read[kind].properties.context, kind);
      const isFilled = (fault) => hasStep(kind) && MIGRATED_FIELDS.includes(fault);
      return [
        ...misfits({ type: 'string', enum: names }, read[kind].properties.value, kind),
        ...fields.filter((fault) => !isFilled(fault)),
      ];
    });
    expect(faults, 'Add a step for each to the latest file in src/machines/migrations.').toEqual([]);
    expect(Object.keys(written).length).toBeGreaterThan(100);
  },
);

test.each(formats.slice(0, -1))(
  'every record, job and message in the teams of format %i fits its schema',
  async (format) => {
    const { actors, jobs, mail, blobs } = everythingStored(format);
    const plans = new Map(
      blobs
        .filter(({ name }) => name.startsWith('plan-'))
        .map(({ value }) => [value.id, new Plan(storedPlanSchema.parse(value))]),
    );
    const registry = createRegistry({ plans: { get: async (id) => plans.get(id) } } as never, {});
    const faults = new Set<string>();
    const attempt = (act) =>
      Promise.resolve()
        .then(act)
        .catch((error) => faults.add(error.message.slice(0, 40)));
    for (const { record: stored } of actors.filter(({ record }) => record.machine.startsWith('troupe.'))) {
      const record = recordSchema.parse(stored);
      await attempt(async () => fit(await registry.define(record.machine, record.identity), record, 0));
    }
    for (const { record } of jobs) {
      const { type, input, progress = {}, formats } = jobRecordSchema.parse(record);
      await attempt(() => jobKinds[type].order.parse(migrate(`job ${type}`, input, formats.input)));
      await attempt(() => progressSchemas[type]?.parse(migrate(`progress ${type}`, progress, formats.progress)));
    }
    for (const { envelope } of mail.filter(({ envelope }) => envelope.part && envelope.type !== 'troupe.wake')) {
      const { machine } = parsePart(envelope.part);
      const event = { ...envelope.body, type: envelope.type };
      await attempt(() =>
        planMachines[machine].accepts.parse(migrate(`mail ${machine} ${event.type}`, event, envelope.format)),
      );
    }
    // Such a run halts on purpose, and is then retried.
    expect([...faults]).toEqual(['an earlier Troupe had given the run up. ']);
    expect(Math.min(actors.length, jobs.length, mail.length)).toBeGreaterThan(100);
  },
);

const before = z.object({ name: z.string(), kind: z.enum(['a', 'b']), list: z.array(z.object({ n: z.number() })) });

test.each([
  ['a new optional field', before.extend({ more: z.string().optional() }), []],
  ['a new field with a default', before.extend({ more: z.string().default('') }), []],
  ['a new choice', before.extend({ kind: z.enum(['a', 'b', 'c']) }), []],
  ['a new required field', before.extend({ more: z.string() }), ['.more is newly required']],
  ['a lost field', before.omit({ name: true }), ['.name is gone']],
  ['a renamed choice', before.extend({ kind: z.enum(['a', 'c']) }), ['.kind is no longer b']],
  [
    'a deep change of type',
    before.extend({ list: z.array(z.object({ n: z.string() })) }),
    ['.list[].n has another type'],
  ],
])('the comparison of shapes judges %s', (_, after, faults) => {
  expect(misfits(z.toJSONSchema(before), z.toJSONSchema(after, { io: 'input' }))).toEqual(faults);
});

function stateNamed(name: string) {
  return name.split('.').reduceRight((inner, key) => ({ [key]: inner }));
}

/** None if its step halts the machine, which is a decision too. */
function afterMigration(kind, name: string, format: number): string[] {
  const nameOf = (value) =>
    typeof value === 'string'
      ? value
      : Object.entries(value)
          .map(([key, inner]) => `${key}.${nameOf(inner)}`)
          .join();
  try {
    return [nameOf(migrate(kind, { value: stateNamed(name), context: {} }, format).value)];
  } catch (error) {
    return error instanceof TypeError ? [name] : [];
  }
}
