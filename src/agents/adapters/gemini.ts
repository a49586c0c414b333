import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { LONGEST } from '../../common/caps.js';
import { noUsage, tokensOf, type Usage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment, ProcessResult } from '../../system/process.js';
import { allowing } from '../../system/supervisor.js';
import { textAt } from '../../workspace/files.js';
import { saidSoFar, toolActivity } from '../activity.js';
import type { Agent, AgentCall, AgentOutcome, Ending } from '../agent.js';
import { type GeminiSettings, userHome, userSettings, withGeminiHome } from '../gemini/home.js';
import { needs, quiet } from '../gemini/needs.js';
import { recordedUsage, recordIn } from '../gemini/record.js';
import { commandOf, modelArgs } from '../programs/command-line.js';
import { probeProgram } from '../programs/probe.js';
import { lostConversation, type Progress, runProgram } from '../programs/run-program.js';
import { faultOf, passingFault } from '../provider-fault.js';
import { ToolCalls } from '../signs.js';
import { SERVER_NAME, TOKEN_VARIABLE, TOOL_TIMEOUT_MS, withToolServer } from '../tools/tool-server.js';
import { keepTranscript, transcriptFile } from '../transcripts.js';

const NO_LOGIN_EXIT_CODE = 41;
const LOGIN_VARIABLE =
  /^(GEMINI_API_KEY|GOOGLE_GENAI_USE_\w+|GOOGLE_GEMINI_BASE_URL|CLOUD_SHELL|GEMINI_CLI_(USE|SYSTEM)_\w+)$/;
const WORKER_VARIABLES = ['ROLE', 'RUN', 'TASK', 'OWNER', 'ATTEMPT', 'PACK', 'REPORT', 'PORT'].map(
  (name) => `TROUPE_${name}`,
);
const SYSTEM_FOLDERS = ['/etc/gemini-cli', '/Library/Application Support/GeminiCli'];

const events = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: z.string() }),
  z.object({ type: z.literal('init'), session_id: z.string() }),
  z.object({
    type: z.literal('tool_use'),
    tool_id: z.string().default(''),
    tool_name: z.string(),
    parameters: z.unknown().optional(),
  }),
  z.object({
    type: z.literal('tool_result'),
    tool_id: z.string().default(''),
    output: z.unknown().optional(),
    error: z.unknown().optional(),
  }),
  z.object({
    type: z.literal('result'),
    status: z.string(),
    error: z.object({ type: z.string(), message: z.string() }).optional(),
    stats: z.object({ total_tokens: z.number(), input_tokens: z.number(), output_tokens: z.number() }).optional(),
  }),
]);

export const agent: Agent = {
  probe: (settings, env) => probeProgram('gemini', settings, env, () => isLoggedOut(env)),
  async needs(settings, call) {
    const { folder, ...rest } = await needs(settings, call);
    // Troupe keeps its record.
    return { ...rest, folder: folder && { ...folder, conversations: undefined } };
  },
  call: (settings, offered) =>
    withToolServer(offered, async (call, { url }) => {
      const own = forCall(await userSettings(call.env), url, call.onSign !== undefined);
      if (call.ownFolder) {
        writeFileSync(join(call.ownFolder, 'settings.json'), JSON.stringify(quiet(own)));
        return runIn(call.ownFolder, settings, call);
      }
      return withGeminiHome(call.env, own, (home) =>
        runIn(join(home, '.gemini'), settings, { ...call, env: { ...call.env, GEMINI_CLI_HOME: home } }),
      );
    }),
  async open(settings, { id, dir }) {
    const file = transcriptFile(dir, id);
    return existsSync(file) ? [...commandOf(settings), ...modelArgs(settings), '--session-file', file] : undefined;
  },
};

/** It files a session by folder, in a `.gemini` that is soon gone. So its record is copied out, and imported next time. */
async function runIn(folder: string, settings: AgentSettings, call: AgentCall): Promise<AgentOutcome> {
  const { keep } = call;
  const file = keep?.resume && transcriptFile(keep.dir, keep.resume.id);
  const earlier = file ? textAt(file) : '';
  if (earlier === undefined) return { ending: lostConversation, text: '', usage: noUsage };
  // An import gets a new id, but replaces the record that it came from.
  let id = keep?.resume?.id;
  const tools = new ToolCalls(call.onSign);
  const takeStock = (): Usage => {
    const record = recordIn(folder);
    if (id && record) keepTranscript(call, id, () => record);
    return recordedUsage(record, earlier);
  };
  const supervisor = allowing(call.supervisor, { read: file ? [file] : [] });
  const outcome = await runProgram(
    settings,
    { ...call, supervisor },
    {
      args: [
        ...['--output-format', 'stream-json', '--approval-mode', 'yolo'],
        ...['--include-directories', call.scratch, '--allowed-mcp-server-names', SERVER_NAME],
        ...(file ? ['--session-file', file] : []),
        ...modelArgs(settings),
        ...settings.args,
      ],
      env: { GEMINI_CLI_TRUST_WORKSPACE: 'true', NO_BROWSER: 'true' },
      events,
      read(event, progress) {
        if (event.type === 'init') {
          id ??= event.session_id;
          keep?.onId(id);
        } else {
          if (event.type === 'tool_use') tools.began(event.tool_id, event.tool_name, event.parameters);
          if (event.type === 'tool_result') {
            progress.usage = takeStock();
            tools.ended(event.tool_id, [event.output, event.error]);
          }
          read(event, progress, call);
        }
      },
      retrying: (line) => (/^Attempt \d+ failed.*Retrying/.test(line) ? passingFault(line) : undefined),
      explain,
    },
  );
  const recorded = takeStock();
  return tokensOf(recorded) > tokensOf(outcome.usage) ? { ...outcome, usage: recorded } : outcome;
}

function forCall(user: GeminiSettings, url: string, isWatched: boolean): GeminiSettings {
  const headers = { Authorization: `Bearer $${TOKEN_VARIABLE}` };
  const redaction = user.security?.environmentVariableRedaction;
  return {
    ...user,
    general: { maxAttempts: 2, ...user.general },
    // Its own rule ends the call as a success at the fifth like call of a tool, whatever their results.
    model: { disableLoopDetection: isWatched, ...user.model },
    experimental: { ...user.experimental, enableAgents: false },
    tools: {
      ...user.tools,
      exclude: [...(user.tools?.exclude ?? []), 'invoke_agent', 'enter_plan_mode'],
      // On a terminal of its own, a command that reads its input would wait for ever.
      shell: { ...user.tools?.shell, enableInteractiveShell: false },
    },
    // Otherwise each "@word" in a prompt pulls in some file with that word in its name.
    context: { ...user.context, fileFiltering: { ...user.context?.fileFiltering, enableRecursiveFileSearch: false } },
    // Under GitHub Actions its commands get only the variables that are listed.
    security: {
      ...user.security,
      environmentVariableRedaction: { ...redaction, allowed: [...(redaction?.allowed ?? []), ...WORKER_VARIABLES] },
    },
    mcpServers: { [SERVER_NAME]: { httpUrl: url, headers, trust: true, timeout: TOOL_TIMEOUT_MS } },
  };
}

function read(event: z.infer<typeof events>, progress: Progress, { onActivity }: AgentCall): void {
  if (event.type !== 'result') {
    // A message comes in pieces, and only the one after the last tool is kept.
    progress.text = event.type === 'message' ? progress.text + event.content : '';
    if (event.type === 'message') onActivity?.(saidSoFar(progress.text));
    if (event.type === 'tool_use') onActivity?.(toolActivity(event.tool_name, event.parameters));
    return;
  }
  const { stats, error, status } = event;
  if (stats) {
    // Thinking is paid for as output, and counted in the total alone.
    const outputTokens = Math.max(stats.output_tokens, stats.total_tokens - stats.input_tokens);
    progress.usage = { inputTokens: stats.input_tokens, outputTokens, usd: null };
  }
  progress.ending =
    status === 'success' ? { kind: 'finished' } : faultOf(error ? `${error.type}: ${error.message}` : status);
}

function explain({ exitCode, output }: ProcessResult, told: Ending | undefined): Ending | undefined {
  if (exitCode === NO_LOGIN_EXIT_CODE) return faultOf(output.slice(-LONGEST.sentence), 401);
  // The result leaves out the HTTP status, which is in the error that is printed before it.
  const status = [...output.matchAll(/^ {2}status: (\d{3})/gm)].at(-1)?.[1];
  return status && told && 'message' in told ? faultOf(told.message, Number(status)) : undefined;
}

/** Gemini CLI has no command that tells, so this looks in each place that could choose a way to log in. */
async function isLoggedOut(env: Environment): Promise<boolean> {
  if (Object.keys(env).some((name) => env[name] && LOGIN_VARIABLE.test(name))) return false;
  const files = ['.env', '.gemini/.env'].map((path) => join(userHome(env), path));
  if ([...files, ...SYSTEM_FOLDERS].some((path) => existsSync(path))) return false;
  return !(await userSettings(env)).security?.auth?.selectedType;
}
