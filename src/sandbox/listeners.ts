import { textAt } from '../workspace/files.js';

const LISTENING = '0A';

/** Whether anything on this machine listens on the port. It is looked up, and not tried. */
export function isListenedOn(port: number): boolean {
  const row = new RegExp(`^ *\\d+: \\w+:${port.toString(16).padStart(4, '0')} \\S+ ${LISTENING} `, 'im');
  return ['tcp', 'tcp6'].some((table) => row.test(textAt(`/proc/net/${table}`) ?? ''));
}
