import { Readable, Writable } from 'node:stream';
import { ndJsonStream, RequestError } from '@agentclientprotocol/sdk';
import { joinAccess } from '../../common/access.js';
import { LONGEST } from '../../common/caps.js';
import { messageOf, TroupeError } from '../../common/errors.js';
import { noUsage } from '../../common/usage.js';
import { bridgeFiles, converse } from '../acp/session.js';
import type { Agent, Ending } from '../agent.js';
import { commandOf, cutShort } from '../programs/command-line.js';
import { probeCommand } from '../programs/probe.js';
import { outcomeOf, type Progress } from '../programs/run-program.js';
import { faultOf } from '../provider-fault.js';
import { needsOfCommand } from '../sandboxed/program.js';
import { withToolServer } from '../tools/tool-server.js';

const AUTH_REQUIRED = -32000;
/** How long an agent may take to leave once its input has ended. */
const EXIT_GRACE_MS = 1000;

/** Any agent that speaks the Agent Client Protocol on its standard input and output. */
export const agent: Agent = {
  probe: probeCommand,
  async needs(settings, call) {
    const needs = await needsOfCommand(settings, call);
    return { ...needs, access: joinAccess(needs.access, { read: bridgeFiles() }) };
  },
  call: (settings, offered) =>
    withToolServer(offered, async (call, server) => {
      const done = new AbortController();
      const { stdin, stdout, result } = call.supervisor.converse({
        command: [...commandOf(settings), ...settings.args],
        cwd: call.cwd,
        env: { ...call.env, PWD: call.cwd },
        signal: AbortSignal.any([call.signal, done.signal]),
        log: call.log,
      });
      const stream = ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>);
      const progress: Progress = { text: '', usage: noUsage };
      const broke = await converse(stream, { settings, call, server, progress }).catch((error: unknown) => {
        if (error instanceof RequestError) progress.ending = endingOf(error);
        if (error instanceof TroupeError) progress.ending = { kind: 'refused', message: error.message };
        return messageOf(error);
      });
      // A process that broke off the conversation is let end by itself, so that its result tells why.
      const timer = setTimeout(() => done.abort(), progress.ending ? 0 : EXIT_GRACE_MS);
      const ended = await result.finally(() => clearTimeout(timer));
      const stopped = done.signal.aborted && !call.signal.aborted ? undefined : cutShort(settings, ended);
      const message = `The agent did not finish its turn: ${broke}\n${ended.output.slice(-LONGEST.sentence)}`.trim();
      return outcomeOf(stopped ?? progress.ending ?? { kind: 'failed', message }, progress);
    }),
};

/** The protocol has a code for a missing login alone. Some agents pass on their provider's status as the code. */
function endingOf({ code, message, data }: RequestError): Ending {
  const status = code >= 400 && code < 600 ? code : undefined;
  const fault = faultOf(data ? `${message} ${JSON.stringify(data)}` : message, status);
  return code === AUTH_REQUIRED && fault.kind === 'failed' ? { ...fault, kind: 'refused' } : fault;
}
