import { z } from 'zod';
import { mapModeSchema } from './map/mode.js';

/** The runs that end with an answer. */
export const modeSchema = z.discriminatedUnion('name', [mapModeSchema, z.object({ name: z.literal('delegate') })]);
export type Mode = z.infer<typeof modeSchema>;
