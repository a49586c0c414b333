import { expect, test } from 'vitest';
import { printable } from '../../src/common/printable.js';

test("a progress meter's carriage returns become line breaks, and other controls are marked", () => {
  expect(printable('\x1b[32m10%\x1b[0m\r100%\r\ndone\b')).toBe('10%\n100%\ndone\ufffd');
});
