import { codeOf, messageOf, TroupeError } from '../../common/errors.js';
import { printable } from '../../common/printable.js';
import { ContractError, renderDiagnostic } from '../../contract/diagnostic.js';
import { checkReport } from '../../contract/report.js';
import { EXIT } from '../command.js';
import { Interrupted } from '../invocation.js';

const FULL_DISK = new Set(['ENOSPC', 'EDQUOT']);
// These end a command that may already have done work.
const LOST_ON_THE_WAY = new Set(['storage', 'nats-closed', 'nats-moved', 'state-gone', 'update-failed']);

/** Says why a command could not go on, and returns its exit code. A stack is shown only with `TROUPE_DEBUG`. */
export function printFailure(error: unknown, json: boolean): number {
  if (process.env.TROUPE_DEBUG) console.error(error);
  if (error instanceof ContractError) {
    const { errors, warnings } = error;
    const faults = [
      ...errors.map((each) => renderDiagnostic(each, 'error')),
      ...warnings.map((each) => renderDiagnostic(each, 'warning')),
    ];
    if (json) printJson(checkReport({ ok: false, errors, warnings }));
    process.stderr.write(`${faults.join('\n\n')}\n\nNothing was started.\n`);
    return EXIT.refused;
  }
  const code = error instanceof Interrupted ? 'interrupted' : (codeOf(error) ?? 'internal');
  const message = explain(error, code);
  if (json) printJson({ ok: false, errors: [{ code, message }], warnings: [] });
  process.stderr.write(`${error instanceof Interrupted ? '' : 'error: '}${printable(message)}\n`);
  if (error instanceof Interrupted) return EXIT[error.signal];
  return code === 'internal' || LOST_ON_THE_WAY.has(code) ? EXIT.failed : EXIT.refused;
}

function explain(error: unknown, code: string): string {
  if (error instanceof TroupeError || error instanceof Interrupted) return error.message;
  if (FULL_DISK.has(code))
    return `The disk is full (${messageOf(error)}). Free some space and try again; nothing that was stored is lost.`;
  if (error instanceof Error && 'syscall' in error)
    return `${error.message}. Check that the path exists and that you may use it.`;
  return `${messageOf(error)}\nThis is a fault in Troupe. Run it again with TROUPE_DEBUG=1 to see where.`;
}

function printJson(document: object): void {
  process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
}
