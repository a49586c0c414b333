// What a span is, and all that one may say.
import { digest } from '../../common/slug.js';

/** The allow-list: ids, names, states and numbers. No text that a person, an agent or a command wrote belongs here. */
export type Attributes = Partial<{
  'troupe.team': string;
  'troupe.run.id': string;
  'troupe.run.mode': string;
  'troupe.plan.id': string;
  'troupe.task.id': string;
  'troupe.member': string;
  'troupe.attempt': number;
  'troupe.state': string;
  'troupe.commit': string;
  'troupe.waits_for': string;
  'troupe.role': string;
  'troupe.agent.use': string;
  'troupe.check.on': string;
  'troupe.usage.input_tokens': number;
  'troupe.usage.output_tokens': number;
  'troupe.usage.usd': number;
  'gen_ai.operation.name': 'invoke_agent';
  'gen_ai.agent.name': string;
  'gen_ai.request.model': string;
  'gen_ai.usage.input_tokens': number;
  'gen_ai.usage.output_tokens': number;
  'host.name': string;
  'process.pid': number;
  'process.exit.code': number;
  /** A span that has this has failed. */
  'error.type': string;
}>;

export interface Span {
  traceId: string;
  id: string;
  parent?: string;
  name: string;
  /** In milliseconds since 1970. Undefined `to` while it is open. */
  from: number;
  to?: number;
  attributes: Attributes;
}
export type EndedSpan = Span & { to: number };

/** Tasks and runs pass through short waits all the time, which would bury the rest. */
const SHORTEST_WAIT_MS = 100;

/** A name may be any text, such as a sentence or a line of code. Only one word passes, and a digest stands for the rest. */
export function asName(text: string): string {
  const [word = ''] = /^[\p{L}\p{N}_.:/@+-]{1,80}(?= |$)/u.exec(text) ?? [];
  return word === text ? text : `${word}#${digest(text, 8)}`;
}

/** The spans of one run. An id follows from the event at hand, so every host that reads the journal gives the same. */
export class Spans {
  /** When the event at hand happened. */
  now = 0;
  private readonly traceId: string;
  private event = '';
  private ended: EndedSpan[] = [];

  constructor(
    private readonly team: string,
    private readonly run: string,
  ) {
    this.traceId = digest(JSON.stringify([team, run]), 32);
  }

  moveTo(event: string, now: number): void {
    this.event = event;
    this.now = now;
  }

  open(name: string, parent: Span | undefined, attributes: Attributes = {}, from = this.now): Span {
    const { traceId } = this;
    const id = digest(`${traceId} ${parent ? `${this.event} ${parent.id} ${name}` : ''}`, 16);
    const ofRun = { 'troupe.team': asName(this.team), 'troupe.run.id': asName(this.run) };
    return { traceId, id, parent: parent?.id, name, from, attributes: { ...ofRun, ...attributes } };
  }

  /** Does nothing to one that has ended. Two machines' clocks may differ, but no span ends before it begins. */
  end(span: Span | undefined, attributes: Attributes = {}, to = this.now): void {
    if (!span || span.to !== undefined) return;
    span.to = Math.max(to, span.from);
    this.ended.push({ ...span, to: span.to, attributes: { ...span.attributes, ...attributes } });
  }

  /** `state` is `waiting` for a wait that a person must end. */
  openWait(waitsFor: string, parent: Span, state: string, from = this.now): Span {
    return this.open(`wait ${waitsFor}`, parent, { 'troupe.waits_for': waitsFor, 'troupe.state': state }, from);
  }

  endWait(wait: Span | undefined, to = this.now): void {
    if (wait && (wait.attributes['troupe.state'] === 'waiting' || to - wait.from >= SHORTEST_WAIT_MS))
      this.end(wait, {}, to);
  }

  /** Those that have ended since the last call. */
  take(): EndedSpan[] {
    const { ended } = this;
    this.ended = [];
    return ended;
  }
}

/** How something ended. To be cancelled or blocked is no fault of its own. */
export function endedAs(state: string): Attributes {
  return { 'troupe.state': state, 'error.type': state === 'failed' ? state : undefined };
}
