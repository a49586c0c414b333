import { z } from 'zod';
import { limits } from '../../common/limits.js';
import { noUsage } from '../../common/usage.js';
import type { ProcessResult } from '../../system/process.js';
import { redactor } from '../../system/redact.js';
import type { Agent, Ending } from '../agent.js';
import { commandOf, cutShort } from '../programs/command-line.js';
import { probeCommand } from '../programs/probe.js';
import { readReport, reportedUsageSchema } from '../report.js';
import { needsOfCommand } from '../sandboxed/program.js';
import { withToolServer } from '../tools/tool-server.js';

const signalsSchema = z.object({
  usage: reportedUsageSchema.catch(undefined),
  fault: z
    .object({
      kind: z.enum(['limited', 'outage', 'refused']),
      message: z.string().catch('The agent gave no cause.'),
      retryAfterMs: z.number().nonnegative().optional().catch(undefined),
    })
    .optional()
    .catch(undefined),
});

/** Any program: the prompt goes to its standard input, and its report says the rest. */
export const agent: Agent = {
  probe: probeCommand,
  needs: needsOfCommand,
  call: (settings, offered) =>
    withToolServer(offered, async (call) => {
      let text = '';
      const result = await call.supervisor.run({
        command: [...commandOf(settings), ...settings.args],
        cwd: call.cwd,
        env: call.env,
        input: call.prompt,
        signal: call.signal,
        log: call.log,
        onOutput: () => call.onSign?.({ kind: 'life' }),
        onLine(line) {
          call.onActivity?.({ kind: 'says', text: line });
          text += `${line}\n`;
          if (text.length > 2 * limits.messageBytes) text = text.slice(-limits.messageBytes);
        },
      });
      text = redactor(call.env)(text).slice(-limits.messageBytes).trim();
      const reading = await readReport(signalsSchema, { file: call.env.TROUPE_REPORT ?? '', text });
      const { usage = noUsage, fault } = 'report' in reading ? reading.report : {};
      return { ending: cutShort(settings, result) ?? fault ?? endingOf(result), text, usage };
    }),
};

function endingOf({ exitCode, output }: ProcessResult): Ending {
  return exitCode === null
    ? { kind: 'failed', message: `A signal ended the agent.\n${output}`.trim() }
    : { kind: 'finished' };
}
