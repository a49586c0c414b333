import type { z } from 'zod';

/** A failure that the user can act on. The message says what is wrong, where, and what to do; no stack is shown. */
export class TroupeError extends Error {
  override readonly name: string = 'TroupeError';

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or library error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function faultsOf(error: z.ZodError): string {
  return error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message))
    .join('; ');
}

/** `fetch` itself says only "fetch failed". A host with several addresses fails with an error for each. */
export function rootCause(error: unknown): unknown {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}

/** For `catch`, where a fault that Troupe can name only leaves something unknown. */
export function unlessKnown(error: unknown): undefined {
  if (!(error instanceof TroupeError)) throw error;
}
