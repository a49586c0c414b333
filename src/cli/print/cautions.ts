import type { Caution } from '../../evidence/caution.js';

/** What was seen, then what the reviewer made of it. The text is raw, for the caller to make safe. */
export function cautionLines({ message, answer }: Caution): [seen: string, answer: string] {
  return [message, answer ? `The reviewer: ${answer}` : 'No reviewer answered it.'];
}
