import type { AnyStateMachine } from 'xstate';
import { Activation } from '../../src/actors/turn/activation.js';
import { systemClock } from '../../src/common/clock.js';

/** A machine that has one job at a time, on a clock that stands still. Each step gives its effects. */
export function awake(machine: AnyStateMachine, input: object = {}) {
  let now = 0;
  let job;
  const clock = { ...systemClock, now: () => now };
  const actor = new Activation({ machine, from: { input }, name: '', clock, onChange() {} });
  const said = () => {
    const { effects } = actor.collectTurn();
    job = effects.findLast((effect) => effect.kind === 'job')?.job ?? job;
    return effects;
  };
  const send = (event) => {
    actor.deliver(event, '');
    return said();
  };
  return {
    send,
    now: () => now,
    job: () => job,
    finish(outcome: object = {}) {
      const { type, name } = job;
      job = undefined;
      return send({ type: `${type}.done`, job: name, ...outcome });
    },
    pass(ms: number) {
      now += ms;
      actor.fireTimers(now);
      return said();
    },
  };
}
