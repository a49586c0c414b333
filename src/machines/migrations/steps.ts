export type Json = Record<string, unknown>;

export type State = { value: unknown; context: Json };

/**
 * How each kind of stored thing whose shape has changed gets from one format to the next. A step that throws stops the
 * one machine concerned, whose mail then waits.
 */
export interface Steps {
  /** By the machine's name. */
  [kind: `state ${string}`]: (older: State) => State;
  /** By the receiving machine and the type, as in `mail assignment receipt`. The type is among the fields. */
  [kind: `mail ${string}`]: (older: Json) => Json;
  /** A job's order, or how far it had come, by its type. */
  [kind: `job ${string}` | `progress ${string}`]: (older: Json) => Json;
  /** By the type of an event in a run's journal. */
  [kind: `event ${string}`]: (older: Json) => Json;
  /** By the name that its schema gives to `migrating`. */
  [kind: `record ${string}`]: (older: Json) => Json;
}
