import { TroupeError } from '../common/errors.js';
import type { Invocation } from './invocation.js';

const HIGHEST_PORT = 65_535;

export const PORT_OPTION = { '--port <n>': 'the port (default: the one that it last had, or a free one)' };

export function portOf(invocation: Invocation): number | undefined {
  const typed = invocation.text('port');
  if (typed === undefined) return undefined;
  if (/^\d+$/.test(typed) && Number(typed) <= HIGHEST_PORT) return Number(typed);
  throw new TroupeError('usage', `--port is ${JSON.stringify(typed)}. Give a number up to ${HIGHEST_PORT}.`);
}
