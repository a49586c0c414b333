// The spans of work that its host has timed: a call of an agent, and a check.
import type { RunEvent, Timing } from '../../machines/events.js';
import { type Attributes, asName, type Span, type Spans } from './spans.js';

type Called = Extract<RunEvent, { type: 'agent.called' }>;
type Checked = NonNullable<Extract<RunEvent, { type: 'check.ended' }>['timed']>;

const STAGES = { preparing: 'prepare', waiting: 'wait turn', running: 'check' };

/** Named as OpenTelemetry's conventions for generative AI have it. */
export function addCall(spans: Spans, parent: Span, call: Called): void {
  const { usage, model } = call;
  const [agent, ending] = [asName(call.agent), asName(call.ending)];
  add(spans, parent, `invoke_agent ${agent}`, call, {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': agent,
    'gen_ai.request.model': model && asName(model),
    'gen_ai.usage.input_tokens': usage.inputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'troupe.usage.usd': usage.usd ?? undefined,
    'troupe.agent.use': asName(call.use),
    'troupe.role': asName(call.role),
    'troupe.member': asName(call.member),
    'troupe.state': ending,
    'error.type': ending === 'finished' || ending === 'aborted' ? undefined : ending,
  });
}

export function addCheck(spans: Spans, parent: Span, check: Checked): void {
  const { stage, exitCode, isProbe } = check;
  const on = isProbe ? 'caution' : (check.on ?? 'task');
  const hasFailed = exitCode !== undefined && exitCode !== 0 && !isProbe;
  add(spans, parent, stage === 'waiting' ? STAGES[stage] : `${STAGES[stage]} ${on}`, check, {
    'troupe.check.on': on,
    'troupe.waits_for': stage === 'waiting' ? 'turn' : undefined,
    'process.exit.code': exitCode ?? undefined,
    'error.type': hasFailed ? (exitCode === null ? 'stopped' : 'failed') : undefined,
  });
}

function add(spans: Spans, parent: Span, name: string, { since, host, pid }: Timing, attributes: Attributes): void {
  const from = Date.parse(since);
  if (!(from > 0)) return;
  const where = {
    'troupe.task.id': parent.attributes['troupe.task.id'],
    'host.name': asName(host),
    'process.pid': pid,
  };
  spans.end(spans.open(name, parent, { ...attributes, ...where }, from));
}
