import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { clip } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { printableLine } from '../../common/printable.js';
import { durationMs } from '../../contract/amounts.js';
import type { RunEvent } from '../../machines/events.js';
import type { Decomposition } from '../../machines/map/decompose.js';
import type { Synthesis } from '../../machines/map/mode.js';
import type { MapOptions } from '../../team/runs/map.js';
import { EXIT } from '../command.js';
import type { Invocation } from '../invocation.js';
import { describeDecomposition } from '../print/map.js';
import { detach } from './detach.js';
import { goOn } from './go-on.js';

export async function runMap(invocation: Invocation): Promise<number> {
  const [instruction = '', ...typed] = invocation.args;
  const options = await optionsOf(invocation);
  const items = typed.length > 0 ? typed : await Promise.race([pipedLines(invocation), invocation.untilStopped()]);
  if (items.length === 0 && instruction.includes('{}'))
    throw new TroupeError(
      'usage',
      'The instruction has {}, and there are no items. Give them after it, or on standard input.',
    );

  if (invocation.flag('planOnly')) {
    const { decomposition } = await invocation.host((team) => team.planMap(instruction, items, options));
    invocation.print(decomposition, () => describeDecomposition(decomposition));
    return EXIT.done;
  }
  return goOn(invocation, async (team, { onEvent }) => {
    const yes = invocation.flag('yes');
    const { decomposition, submit } = await team.prepareMap(instruction, items, {
      ...options,
      yes,
      onEvent: (event) => event.type === 'goal.planning' && onEvent(event),
    });
    invocation.say(describeDecomposition(decomposition));
    const isApproved = yes || !decomposition.needs_approval;
    const consent = isApproved || (await askConsent(invocation));
    const run = await submit(consent === true);
    if (consent === false) return team.cancel(undefined, { run });
    return invocation.flag('detach')
      ? detach(invocation, team, run)
      : team.resume({ run, keepPauses: true, onEvent: counting(invocation, decomposition, onEvent) });
  });
}

/** Where there is no board, each result is a line with the count so far. */
function counting(
  { isLive, say }: Invocation,
  { items }: Decomposition,
  others: (event: RunEvent) => void,
): typeof others {
  let ended = 0;
  return (event) => {
    const isEnd = (event.type === 'task.accepted' || event.type === 'task.failed') && event.index < items.length;
    if (isLive || !isEnd) return others(event);
    say(
      printableLine(
        `[${++ended}/${items.length}] ${event.task}${event.reason ? ` failed. ${clip(event.reason)}` : ''}`,
      ),
    );
  };
}

async function optionsOf(invocation: Invocation): Promise<MapOptions> {
  const time = (name: string, flag: string): number | undefined => {
    const typed = invocation.text(name);
    const ms = typed === undefined ? undefined : durationMs(typed);
    if (typed === undefined || ms) return ms;
    throw new TroupeError('usage', `${flag} is ${JSON.stringify(typed)}. Give a time, such as 90s or 5m.`);
  };
  return {
    ...(await invocation.limits()),
    cwd: process.cwd(),
    // The library refuses any other.
    synthesis: invocation.text('synthesis') as Synthesis | undefined,
    parallel: invocation.flag('parallel'),
    text: invocation.flag('text'),
    repository: invocation.flag('repository'),
    itemTimeoutMs: time('itemTimeout', '--item-timeout'),
    waveTimeoutMs: time('waveTimeout', '--wave-timeout'),
  };
}

async function pipedLines({ say }: Invocation): Promise<string[]> {
  if (process.stdin.isTTY) return [];
  const notice = setTimeout(() => say('Waiting for items on standard input, one a line.'), 2000).unref();
  const bytes = await buffer(process.stdin).finally(() => clearTimeout(notice));
  if (!isUtf8(bytes)) throw new TroupeError('usage', 'The items on standard input are not UTF-8. Save them as UTF-8.');
  const lines = bytes.toString().split(/[\r\n\0]/);
  return lines.map((line) => line.trim()).filter(Boolean);
}

/** Undefined where there is no terminal to ask on. */
async function askConsent({ json, signal }: Invocation): Promise<boolean | undefined> {
  if (json || !process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  const { confirm } = await import('@clack/prompts');
  return (await confirm({ message: 'Run it?', output: process.stderr, signal })) === true;
}
