import { expect, test } from 'vitest';
import { parseSignature } from '../../../src/evidence/exports/signature.js';

test('text that is nested deeper than the compiler can go is no signature', () => {
  expect(parseSignature('(a'.repeat(20_000), 'add')).toBeUndefined();
  expect(parseSignature('(a: 1) => 2', 'add')?.declarations).toHaveLength(1);
});
