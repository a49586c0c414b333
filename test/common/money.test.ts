import { expect, test } from 'vitest';
import { inDollars } from '../../src/common/money.js';
import { describeUsage } from '../../src/views/spending.js';

test('a cost under one cent is not shown as none', () => {
  expect([0, 0.0000004, 0.001, 0.0042, 0.01, 1.5].map(inDollars).join(' ')).toBe(
    '$0.00 $0.0000004 $0.001 $0.004 $0.01 $1.50',
  );
  expect(describeUsage({ inputTokens: 10, outputTokens: 5, usd: 0.0042 })).toBe('15 tokens, $0.004');
});
