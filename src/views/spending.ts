import { counted } from '../common/counted.js';
import { inDollars } from '../common/money.js';
import { tokensOf, type Usage } from '../common/usage.js';

export function describeUsage(usage: Usage): string {
  return `${counted(tokensOf(usage), 'token')}, ${usage.usd === null ? 'cost unknown' : inDollars(usage.usd)}`;
}
