import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/common/package-path.js';
import { jsonSchemas } from '../../src/contract/schema/json-schemas.js';

test.each([...jsonSchemas()])('%s is current (node scripts/schemas.js writes it)', (name, text) => {
  expect(readFileSync(packagePath('schemas', name), 'utf8')).toBe(text);
});

test('every key has a description for editors', () => {
  const undescribed: string[] = [];
  const { properties } = JSON.parse(jsonSchemas().get('contract.schema.json'), (key, value) => {
    if (key === 'properties') undescribed.push(...Object.keys(value).filter((name) => !value[name].description));
    return value;
  });
  expect(properties.tasks.items.properties).toHaveProperty('depends_on');
  expect(undescribed).toEqual([]);
});
