import { describeLoans } from '../../contract/paths/loans.js';
import type { Proposal } from './protocol.js';

/** What a person agrees to in a proposed task beside its paths and commands, as the terminal and the dashboard say it. */
export function termsOf(task: Proposal['tasks'][number]): string[] {
  const { criteria = [], manual = [], signatures = [], borrows = [], landsWith = [] } = task;
  return [
    ...criteria,
    ...manual.map((text) => `A person must confirm: ${text}`),
    ...signatures.map(({ file, name, signature }) => `${file} exports ${name}${signature ? `: ${signature}` : ''}`),
    ...(borrows.length > 0 ? [`It borrows ${describeLoans(borrows)}, for this task only.`] : []),
    ...(landsWith.length > 0 ? [`It lands together with ${landsWith.join(', ')}, or not at all.`] : []),
  ];
}
