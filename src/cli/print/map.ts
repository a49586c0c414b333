import prettyMs from 'pretty-ms';
import { capList, clip, nameSome } from '../../common/caps.js';
import { counted } from '../../common/counted.js';
import { printableLine } from '../../common/printable.js';
import { resultText } from '../../contract/result-leaf.js';
import type { Decomposition } from '../../machines/map/decompose.js';
import { hasEnded } from '../../machines/steering/standing.js';
import { remarksOn } from '../../views/map-report.js';
import type { MapReport } from '../../views/run-report.js';
import { standing, table } from './table.js';

const LISTED = 20;

export function describeDecomposition(plan: Decomposition): string {
  const { items, conditions, serial, at_once: atOnce } = plan;
  const unmet = conditions.filter(({ met }) => !met).length;
  const onChannels = (['cheap', 'multimodal'] as const).flatMap((channel) => {
    const taken = items.filter((item) => item.channel === channel && item.agent);
    return taken[0] ? `${counted(taken.length, 'item')} on the ${channel} channel, to ${taken[0].agent}.` : [];
  });
  return [
    `${counted(items.length, 'item')}: ${printableLine(nameSome(items.map(({ task_id }) => task_id)))}`,
    table(
      conditions.map(({ name, met, why }) => [met ? 'met' : 'UNMET', name, why]),
      '  ',
    ),
    serial
      ? `It runs one item at a time, because ${unmet} conditions are unmet. --parallel overrides that.`
      : `It runs ${atOnce} at once.`,
    ...onChannels,
    `Expect about ${prettyMs(plan.expected_seconds * 1000)}. The limit is ${prettyMs(plan.item_timeout_ms)} for an item and ${prettyMs(plan.time_limit_ms)} for all. Synthesis: ${plan.synthesis_strategy}.`,
    'The plan is in .task-manifest/decompose-plan.json.',
  ].join('\n');
}

/** While items are out, it shows the results that are `new`, if that is known, and not an answer that will change. */
export function describeMap(report: MapReport): string[] {
  const { run, status, reason, map, answer, results, new: fresh } = report;
  const isFresh = new Set(fresh);
  const news = results
    .filter(({ task_id }) => isFresh.has(task_id))
    .map(({ task_id, result }) => `${task_id}: ${clip(resultText(result), 200)}`);
  const holds = report.tasks.filter(({ state }) => state === 'waiting').map((task) => task.reason ?? '');
  const listedAsFailed = reason?.startsWith('Not accepted');
  return [
    hasEnded(status) ? answer : '',
    list('New since you last looked', hasEnded(status) ? [] : news),
    ...remarksOn(report).map(({ title, lines }) =>
      list(title, capList(lines, title === 'Failed' ? lines.length : LISTED)),
    ),
    [
      `Map ${run} ${standing(status)}: ${results.length} of ${counted(map.items, 'item')} answered${fresh ? `, ${fresh.length} new` : ''}.`,
      ...(reason && !listedAsFailed ? [reason] : capList([...new Set(holds)], 3)),
    ].join('\n'),
  ];
}

function list(title: string, lines: string[]): string {
  return lines.length === 0 ? '' : [`${title}:`, ...lines.map((line) => `  ${printableLine(line)}`)].join('\n');
}
