/** As `JSON.stringify`, but throws, with its name, on a value that would be read back as something else. */
export function plainJson(value: unknown, where: string): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, key, converted: unknown) {
    // XState's own way to store an actor.
    if (converted instanceof Object && 'xstate$$type' in converted) return converted;
    if (this[key] instanceof Error) return asData(this[key]);
    const [what, instead] = lossIn(this[key], Array.isArray(this)) ?? [];
    if (!what) return converted;
    throw new Error(`"${key}" in ${where} is ${what}, which JSON cannot hold: use ${instead}`);
  });
}

/** Refusing one would strand a machine whose `onError` keeps it, since the failure comes only once. */
function asData(error: Error): object {
  const fields = Object.entries(error).filter(([, value]) => !(value instanceof Object) && !lossIn(value, false));
  return { ...Object.fromEntries(fields), name: error.name, message: error.message };
}

function lossIn(value: unknown, isInArray: boolean): [what: string, instead: string] | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : [String(value), 'null or a finite number'];
  if (typeof value === 'bigint') return ['a BigInt', 'a string'];
  if (typeof value === 'function' || typeof value === 'symbol') return [`a ${typeof value}`, 'plain data'];
  if (value === undefined) return isInArray ? ['undefined', 'null'] : undefined;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return undefined;
  return [`a ${value.constructor.name}`, value instanceof Date ? 'a number or a string' : 'a plain object or array'];
}
