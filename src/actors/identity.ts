import { z } from 'zod';
import { addressPath, fromToken, token } from '../bus/subjects.js';

/**
 * One durable machine. The machine at an address may have parts: further machines that share its inbox and speak in
 * its name, but are stored apart, so that a step of one task does not cost as much as all of them.
 */
export const identitySchema = z.object({ address: z.string(), part: z.string().optional() });
export type Identity = z.infer<typeof identitySchema>;

export function keyOf({ address, part }: Identity): string {
  return part === undefined ? addressPath(address) : `${addressPath(address)}/${token(part)}`;
}

/** Undoes `keyOf`, but for a name so long that it was shortened. */
export function identityAt(key: string): Identity {
  const [address = '', part] = key.split('/').map(fromToken);
  return { address, part };
}
