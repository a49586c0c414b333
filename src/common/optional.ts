import { z } from 'zod';

/** For a key of a model's report. Models write null, or an empty text, for what is absent. */
export function optional<T extends z.ZodType>(schema: T): z.ZodOptional<z.ZodPreprocess<z.ZodOptional<T>>> {
  return z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional()).optional();
}
