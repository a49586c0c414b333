import { z } from 'zod';
import { contractWith } from './contract.js';
import { writtenSettings } from './settings.js';
import { writtenTask } from './task.js';

/** The text of each file in `schemas/`, by its name. */
export function jsonSchemas(): Map<string, string> {
  return new Map([
    ['contract.schema.json', render('Troupe contract', contractWith(writtenTask).meta({ required: ['tasks'] }))],
    ['settings.schema.json', render('Troupe settings (troupe.yaml)', writtenSettings)],
  ]);
}

export function render(title: string, schema: z.ZodType): string {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input', target: 'draft-7', unrepresentable: 'any' });
  return `${JSON.stringify({ $schema, title, ...rest }, null, 2)}\n`;
}
