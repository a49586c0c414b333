// A built release, loaded into this process.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

export async function loadRelease(folder) {
  backdate();
  const machines = new Map();
  let slip;
  const xstate = createRequire(join(folder, 'package.json'))('xstate');
  const { transition } = xstate.StateMachine.prototype;
  xstate.StateMachine.prototype.transition = function (snapshot, event, scope) {
    machines.set(this.id, this);
    if (!slip?.(event)) return transition.call(this, snapshot, event, scope);
    slip = undefined;
    throw new Error('a slip');
  };

  return {
    library: await import(pathToFileURL(join(folder, 'dist/index.js'))),
    command: join(folder, 'dist/troupe.js'),
    /** Makes a machine throw once, as a fault in the release would that the next one has mended. */
    slipOn(picks) {
      slip = picks;
    },
    /** From the charts of those of its machines that have run. */
    storableStates: (kinds) => kinds.flatMap((kind) => statesAtRest(kind, machines.get(kind).root)),
  };
}

/** A state is only passed through if it has an `always` with no guard. */
function statesAtRest(kind, { states, always = [], path }) {
  if (always.some(({ guard }) => !guard)) return [];
  const inner = Object.values(states);
  if (inner.length > 0) return inner.flatMap((state) => statesAtRest(kind, state));
  return [`state ${kind} ${path.join('.')}`.trim()];
}

/** Every stored timer is then long due, on any machine and on any day, so a team goes on alike whenever it is loaded. */
function backdate() {
  const shift = Date.now() - Date.parse('2024-01-01');
  const now = Date.now;
  globalThis.Date = class extends Date {
    constructor(...args) {
      super(...(args.length > 0 ? args : [now() - shift]));
    }
    static now = () => now() - shift;
  };
}
