// A run's machines with no server: mail waits in one line for each sender and receiver, and a walk picks what moves.
import { Activation } from '../../../src/actors/activation.js';
import { apply } from '../../../src/actors/apply.js';
import type { Effect, JobOrder } from '../../../src/actors/effects.js';
import { type Identity, keyOf } from '../../../src/actors/identity.js';
import { envelopeFor, receiverOf } from '../../../src/actors/mail.js';
import { seal } from '../../../src/actors/outbox.js';
import { Seen } from '../../../src/actors/seen.js';
import type { Envelope } from '../../../src/bus/envelope.js';
import type { Plan } from '../../../src/machines/plan.js';
import { createRegistry } from '../../../src/team/machines.js';
import { RunFold } from '../../../src/views/run-fold.js';

export type OpenJob = JobOrder & { owner: Identity; input; cancelled?: boolean; progress?: object };

export class Office {
  readonly lines = new Map<string, Envelope[]>();
  readonly jobs = new Set<OpenJob>();
  readonly fold = new RunFold();
  readonly delivered: Envelope[] = [];
  readonly residents = new Map();
  /** What happened, to print when a rule breaks. */
  readonly story: string[] = [];
  now = 0;
  private readonly registry;
  private posted = 0;

  constructor(
    plans: Map<string, Plan>,
    private readonly watch: (effect: Effect, from: Identity) => void,
  ) {
    this.registry = createRegistry({ plans: { get: async (id) => plans.get(id) } } as never, {});
  }

  post(from: string, to: Identity, event) {
    this.enqueue(from, envelopeFor('user', to, event, `outside-${++this.posted}`));
  }

  async deliverNext(line: string) {
    const [envelope, ...rest] = this.lines.get(line);
    if (rest.length > 0) this.lines.set(line, rest);
    else this.lines.delete(line);
    this.delivered.push(envelope);
    const { type, body, part } = envelope;
    this.story.push(`${part ?? 'leader'} <- ${type} ${body.task ?? ''} ${body.state ?? body.outcome ?? ''}`);
    await this.deliver(envelope);
  }

  async deliver(envelope: Envelope) {
    const resident = await this.resident(receiverOf(envelope));
    const mail = { seq: this.delivered.length, envelope };
    const refusal = resident.seen.admit(mail) && apply(resident.activation, resident.definition, mail);
    if (refusal) throw new Error(`"${envelope.type}" was set aside: ${refusal}`);
    this.commit(resident);
  }

  /** As after a sleep or a crash: only what was stored goes on. */
  restart(resident) {
    resident.activation.stop();
    resident.activation = this.activate(resident.definition, {
      memory: storable(resident.memory, resident.definition),
    });
  }

  passTime(ms: number) {
    this.now += ms;
    for (const resident of this.residents.values()) {
      if (!resident.memory.timers.some(({ due }) => due <= this.now)) continue;
      resident.activation.fireTimers(this.now);
      this.commit(resident);
    }
  }

  private async resident(identity: Identity) {
    const key = keyOf(identity);
    if (!this.residents.has(key)) {
      const { machine, input } = await this.registry.birth(identity);
      const definition = await this.registry.define(machine, identity);
      const seen = new Seen(undefined, key, { seen: [], spilled: false });
      this.residents.set(key, {
        identity,
        definition,
        seen,
        sent: 0,
        activation: this.activate(definition, { input }),
      });
    }
    return this.residents.get(key);
  }

  private activate({ machine }, from) {
    return new Activation({ machine, from, name: 'walk', now: () => this.now, onChange() {} });
  }

  private commit(resident) {
    const { identity } = resident;
    const { memory, effects } = resident.activation.collectTurn();
    resident.memory = memory;
    resident.sent += effects.length;
    const sender = keyOf(identity);
    const { mail, events } = seal({ identity, sender, sent: resident.sent, at: '' }, effects);
    for (const { envelope } of events) this.fold.add(envelope);
    for (const envelope of mail) this.enqueue(sender, envelope);
    for (const effect of effects) {
      this.watch(effect, identity);
      if (effect.kind === 'job') this.jobs.add({ ...effect.job, owner: identity });
      if (effect.kind !== 'cancel') continue;
      for (const job of this.jobs) if (keyOf(job.owner) === sender && job.name === effect.name) job.cancelled = true;
    }
  }

  private enqueue(sender: string, envelope: Envelope) {
    const line = `${sender} ${keyOf(receiverOf(envelope))}`;
    this.lines.set(line, [...(this.lines.get(line) ?? []), envelope]);
  }
}
